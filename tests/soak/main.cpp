// tenure-soak: plays rounds of the random program until the time is up or one fails.
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <optional>
#include <random>
#include <string>
#include <system_error>
#include <vector>

#include "soak/round.hpp"

namespace tenure::soak {
namespace {

constexpr int exit_failed = 1;
constexpr int exit_bad_usage = 2;

struct Settings {
  std::vector<std::string> collectors{"serial", "parallel", "regional", "concurrent"};
  double seconds = 60;
  std::optional<std::size_t> rounds;
  std::uint64_t seed = std::random_device{}();
  bool repeat = false;
  std::optional<std::string> options;
  std::optional<std::size_t> threads;
  std::optional<std::size_t> steps;
  unsigned patience = 120;
  bool keep_going = false;
  bool in_process = false;
};

void declare(CLI::App& app, Settings& settings) {
  app.add_option("--collector", settings.collectors, "The collectors to take in turn")
      ->transform(CLI::IsMember(std::vector{settings.collectors}, CLI::ignore_case))
      ->delimiter(',')
      ->capture_default_str();
  app.add_option("--seconds", settings.seconds, "Start no round after this long")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("--rounds", settings.rounds, "Play this many rounds, however long they take")
      ->check(CLI::PositiveNumber)
      ->excludes("--seconds");
  app.add_option("--seed", settings.seed, "The first round's seed; later rounds count up from it");
  app.add_flag("--repeat", settings.repeat,
               "Give every round the same seed, to catch a race again");
  app.add_option("--options", settings.options, "Heap options, in place of random ones");
  app.add_option("--threads", settings.threads, "Threads, in place of a random number")
      ->check(CLI::Range(1, 256));
  app.add_option("--steps", settings.steps, "Steps in a round, of all threads together")
      ->check(CLI::PositiveNumber);
  app.add_option("--patience", settings.patience, "Seconds after which a round counts as hung")
      ->capture_default_str();
  app.add_flag("--keep-going", settings.keep_going, "Go on after a round has failed");
  app.add_flag("--in-process", settings.in_process, "Do not fork for each round; for debuggers");
}

Round choose_round(const Settings& settings, std::uint64_t seed, const std::string& collector) {
  Round round = random_round(seed, collector);
  if (settings.options)
    round.options = fmt::format("--collector={} {}", collector, *settings.options);
  round.threads = settings.threads.value_or(round.threads);
  round.steps = settings.steps.value_or(round.steps);
  Options::parse(round.options);
  return round;
}

std::string replay_command(const Round& round, const std::string& collector) {
  return fmt::format(
      "tenure-soak --rounds 1 --collector {} --seed {} --threads {} --steps {} --options='{}'",
      collector, round.seed, round.threads, round.steps,
      round.options.substr(round.options.find(' ') + 1));
}

void play_and_log(const Round& round) {
  const Statistics done = play(round);
  fmt::print(
      stderr, "  {} young, {} mixed, {} old, {} full; MiB: {} allocated, {} copied, {} promoted\n",
      done.young_collections, done.mixed_collections, done.old_collections, done.full_collections,
      done.allocated_bytes >> 20, done.copied_bytes >> 20, done.promoted_bytes >> 20);
}

// A process of its own lets a round crash or hang and still be reported. Returns how it failed.
std::optional<std::string> play_in_child(const Round& round, unsigned patience) {
  std::fflush(stdout);
  const pid_t child = ::fork();
  if (child == 0) {
    alarm(patience);
    [&]() noexcept { play_and_log(round); }();
    std::exit(0);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0) {
    throw std::system_error{errno, std::generic_category(), "cannot run a round"};
  }
  if (status == 0) return std::nullopt;
  if (WIFEXITED(status)) return fmt::format("exit status {}", WEXITSTATUS(status));
  if (WTERMSIG(status) == SIGALRM) return fmt::format("no end after {} s", patience);
  return strsignal(WTERMSIG(status));
}

int soak(const Settings& settings) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::duration<double>{settings.seconds};
  std::size_t played = 0;
  std::size_t failed = 0;
  while (settings.rounds ? played < *settings.rounds : Clock::now() < deadline) {
    const std::string& collector = settings.collectors[played % settings.collectors.size()];
    const Round round =
        choose_round(settings, settings.seed + (settings.repeat ? 0 : played), collector);
    ++played;
    fmt::print(stderr, "seed {}, {} threads, {}\n", round.seed, round.threads, round.options);
    if (settings.in_process) {
      play_and_log(round);
    } else if (const auto failure = play_in_child(round, settings.patience)) {
      fmt::print("FAILED ({}): {}\n", *failure, replay_command(round, collector));
      ++failed;
      if (!settings.keep_going) break;
    }
  }
  fmt::print("{} of {} rounds passed\n", played - failed, played);
  return failed == 0 ? 0 : exit_failed;
}

}  // namespace
}  // namespace tenure::soak

int main(int argc, char** argv) try {
  using namespace tenure::soak;
  CLI::App app{
      "Runs a random program on small heaps, and checks it against a mirror of its objects",
      "tenure-soak"};
  Settings settings;
  declare(app, settings);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : exit_bad_usage;
  }
  return soak(settings);
} catch (const std::exception& error) {
  std::fprintf(stderr, "tenure-soak: %s\n", error.what());
  const bool is_usage = dynamic_cast<const tenure::OptionError*>(&error) != nullptr;
  return is_usage ? tenure::soak::exit_bad_usage : tenure::soak::exit_failed;
}
