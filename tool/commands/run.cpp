#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <memory>
#include <stdexcept>

#include <tenure/detail/spelling.hpp>
#include <tenure/explain.hpp>

#include "bad_input.hpp"
#include "commands/commands.hpp"
#include "commands/heap_flags.hpp"
#include "recording/describe.hpp"

namespace tenure::tool {
namespace {

namespace fs = std::filesystem;

// As a shell has them.
constexpr int cannot_execute = 126;
constexpr int not_found = 127;

struct RunRequest {
  Options options;
  std::vector<std::string> flags;
  std::vector<std::string> program;
};

// The program begins after `--`, or else at the first word that is no flag and no flag's value.
void split_off_program(const CLI::App& command, std::vector<std::string>& words,
                       RunRequest& request) {
  auto end = words.begin() + 1;
  while (end != words.end() && end->starts_with('-') && *end != "--") {
    const CLI::Option* flag = command.get_option_no_throw(*end++);
    const bool takes_value = flag != nullptr && flag->get_expected_min() != 0;
    if (takes_value && end != words.end() && *end != "--") ++end;
  }
  request.flags.assign(words.begin() + 1, end);
  request.program.assign(end + (end != words.end() && *end == "--" ? 1 : 0), words.end());
  words.erase(end, words.end());
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string library_folder() {
  const fs::path folder =
      (fs::read_symlink("/proc/self/exe").parent_path() / TENURE_LIBGC_FROM_BIN).lexically_normal();
  if (!fs::exists(folder / "libgc.so.1")) {
    throw std::runtime_error{
        fmt::format("{} has no libgc.so.1; build with TENURE_BUILD_LIBGC", folder.string())};
  }
  if (folder.string().find_first_of(":;") != std::string::npos) {
    throw std::runtime_error{fmt::format(
        "the loader cannot search {}, whose name has ':' or ';' in it", folder.string())};
  }
  return folder;
}

// The program may change its folder before it starts the heap. In a path, `%` begins a pattern.
std::string anchored(const std::string& path) {
  std::string folder;
  for (const char letter : fs::current_path().string())
    folder.append(letter == '%' ? 2 : 1, letter);
  return fs::path{folder} / path;
}

// A later word overrides an earlier one, but some options outrank others wherever they stand.
std::vector<std::string> words_to_pass_on(const RunRequest& request) {
  Options options = request.options;
  if (options.collector.value_or(CollectorKind::conservative) != CollectorKind::conservative) {
    throw BadInput{
        fmt::format("--collector: programs built for libgc have no barriers, so they run under "
                    "conservative, not {}",
                    collector_name(*options.collector))};
  }
  options.collector = CollectorKind::conservative;
  const Explanation plan = explain(options);  // A mistake is reported before the program starts.

  std::vector<std::string> words = request.flags;
  if (options.heap) words.push_back(fmt::format("--min-heap={}", plan.min_heap_bytes));
  if (options.heap || options.max_heap_percent)
    words.push_back(fmt::format("--max-heap={}", plan.max_heap_bytes));
  if (options.record) words.push_back("--record=" + anchored(*options.record));
  if (options.log_file && options.log_file != "stdout" && options.log_file != "stderr") {
    words.push_back("--log-file=" + anchored(*options.log_file));
  }
  return words;
}

[[noreturn]] void become_program(RunRequest& request) {
  if (request.program.empty())
    throw BadInput{"name the program to run, as in `tenure run -- guile script.scm`"};
  const std::vector<std::string> words = words_to_pass_on(request);
  if (!words.empty())
    setenv("TENURE_OPTIONS", detail::with_words(variable("TENURE_OPTIONS"), words).c_str(), 1);
  // An empty entry would stand for the current folder.
  const std::string path = variable("LD_LIBRARY_PATH");
  setenv("LD_LIBRARY_PATH", (library_folder() + (path.empty() ? "" : ":") + path).c_str(), 1);

  std::vector<char*> arguments;
  for (std::string& word : request.program) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
  const int error = errno;
  fmt::print(stderr, "tenure: cannot run '{}': {}\n", printable(request.program[0]),
             std::strerror(error));
  std::exit(error == ENOENT ? not_found : cannot_execute);
}

}  // namespace

void add_run(CLI::App& app, std::vector<std::string>& words) {
  const auto request = std::make_shared<RunRequest>();
  CLI::App& command =
      *app.add_subcommand("run", "Run a program that was built for Boehm's libgc on Tenure");
  command.footer(
      "The program and its arguments follow the flags, which override TENURE_OPTIONS. For "
      "example:\n"
      "  tenure run --record run.jfr --max-heap 1g -- guile script.scm");
  add_heap_flags(command, request->options);
  command.callback([request] { become_program(*request); });
  if (!words.empty() && words.front() == command.get_name())
    split_off_program(command, words, *request);
}

}  // namespace tenure::tool
