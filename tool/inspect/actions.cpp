#include "inspect/actions.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <stdexcept>
#include <thread>
#include <utility>

#include "bad_input.hpp"
#include "inspect/print.hpp"
#include "inspect/snapshot.hpp"
#include "report/figures.hpp"

namespace tenure::tool {
namespace {

using namespace std::chrono_literals;

// A look at more than this could pause a service for longer than its operator expects.
constexpr std::uint64_t most_bytes_for_a_short_look = std::uint64_t{256} << 20;

constexpr std::chrono::nanoseconds between_reminders = 500ms;

/// It is removed again unless it is kept.
class NewFile {
 public:
  NewFile(std::string path, mode_t mode)
      : path_{std::move(path)},
        descriptor_{open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, mode)} {
    if (!descriptor_.is_open())
      throw BadInput{fmt::format("cannot create {}: {}", path_, std::strerror(errno))};
  }
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  ~NewFile() {
    if (!is_kept_) unlink(path_.c_str());
  }

  [[nodiscard]] const Descriptor& descriptor() const { return descriptor_; }
  void keep() { is_kept_ = true; }

 private:
  std::string path_;
  Descriptor descriptor_;
  bool is_kept_ = false;
};

void survey_without_looks(const Target& target, const HeapSummary& first,
                          std::chrono::nanoseconds interval, std::ostream& out) {
  std::this_thread::sleep_for(interval);
  print_heap(target, first, target.summarize(), std::nullopt, out);
}

// The rates leave out the looks' own pauses, and the graphs are read only once both are over.
void survey_with_looks(const Target& target, std::chrono::nanoseconds interval,
                       std::size_t most_types, std::ostream& out) {
  Reply first_look = target.ask(wire::Verb::look);
  target.ask(wire::Verb::watch, interval);
  const HeapSummary before = target.summarize();
  for (auto left = interval; left > 0s; left -= between_reminders) {
    std::this_thread::sleep_for(std::min(left, between_reminders));
    target.ask(wire::Verb::keep_watching);
  }
  const HeapSummary after = target.summarize();
  Reply second_look = target.ask(wire::Verb::look);

  const Holdings earlier = Holdings::of(HeapGraph::read(std::move(first_look)));
  const Holdings later = Holdings::of(HeapGraph::read(std::move(second_look)));
  print_heap(target, before, after, later.all.bytes, out);
  print_holdings(earlier, later, interval, most_types, out);
}

}  // namespace

void survey_heap(const Target& target, const Survey& survey, std::ostream& out) {
  const HeapSummary first = target.summarize();
  const bool is_large = first.statistics.used_bytes > most_bytes_for_a_short_look;
  if (survey.looks == Survey::Looks::always ||
      (survey.looks == Survey::Looks::if_short && !is_large)) {
    return survey_with_looks(target, survey.interval.value_or(3s), survey.most_types, out);
  }
  survey_without_looks(target, first, survey.interval.value_or(1s), out);
  out << "\nThis did not pause the process.";
  if (survey.looks == Survey::Looks::if_short) {
    out << " To see what grows and who holds it, add --types. That pauses\n"
           "it twice, for about 0.1 s for each million references, so it is not done unasked to a "
           "large heap.";
  }
  out << '\n';
}

void print_metrics(const Target& target, std::ostream& out) {
  for (const Message& message : target.ask(wire::Verb::metrics)) out << message.data;
}

void collect_heap(const Target& target, wire::Verb verb, std::ostream& out) {
  const tenure_statistics before = target.summarize().statistics;
  target.ask(verb);
  const tenure_statistics after = target.summarize().statistics;
  if (after.old_collections + after.full_collections ==
      before.old_collections + before.full_collections) {
    throw std::runtime_error{"nothing was collected, as the program has turned collection off"};
  }
  const auto size = [](std::uint64_t bytes) { return format_bytes(static_cast<double>(bytes)); };
  out << fmt::format(
      "Live data is {}. The heap had taken {} from the system, and now has {}.\n"
      "The process was paused for {} in all.\n",
      size(after.live_bytes), size(before.committed_bytes), size(after.committed_bytes),
      format_time(static_cast<double>(after.total_pause_ns - before.total_pause_ns)));
}

void save_snapshot(const Target& target, const std::string& path, bool with_contents,
                   std::ostream& out) {
  NewFile file{path, with_contents ? 0600U : 0666U};  // Contents may be secrets.
  const HeapGraph graph =
      HeapGraph::read(target.ask(with_contents ? wire::Verb::look_at_contents : wire::Verb::look));
  std::ofstream stream{fmt::format("/proc/self/fd/{}", file.descriptor().number())};
  write_snapshot(graph, stream);
  if (!stream.flush())
    throw std::runtime_error{fmt::format("cannot write {}: {}", path, std::strerror(errno))};
  file.keep();
  out << fmt::format(
      "The look paused the process for {}. It found {} objects.\n"
      "Load this in the Memory panel of Chrome's developer tools: {}\n",
      format_time(static_cast<double>(graph.pause.count())),
      graph.nodes.size() - graph.first_object, path);
}

void start_recording(const Target& target, const std::string& path,
                     std::chrono::nanoseconds duration, std::ostream& out) {
  NewFile file{path, 0666};
  flock(file.descriptor().number(),
        LOCK_EX | LOCK_NB);  // Invariant own-file. It goes with the descriptor.
  target.ask(wire::Verb::start_recording, duration, file.descriptor());
  file.keep();
  out << fmt::format("Recording {}. At any time, see it with: tenure report {}\n",
                     duration > 0s ? "for " + format_time(static_cast<double>(duration.count()))
                                   : "until --stop-recording",
                     path);
}

void stop_recording(const Target& target, std::ostream& out) {
  target.ask(wire::Verb::stop_recording);
  out << "The recording has ended, and its file is complete.\n";
}

}  // namespace tenure::tool
