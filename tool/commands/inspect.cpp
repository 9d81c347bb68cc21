#include <CLI/CLI.hpp>
#include <chrono>
#include <iostream>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <tenure/options.hpp>

#include "commands/commands.hpp"
#include "commands/number_flag.hpp"
#include "inspect/actions.hpp"

namespace tenure::tool {
namespace {

struct InspectRequest {
  std::optional<pid_t> process;
  std::uint32_t heap = 1;
  Survey survey;
  std::optional<std::string> snapshot;
  bool with_contents = false;
  std::optional<std::string> recording;
  std::optional<std::chrono::nanoseconds> duration;
  bool stops_recording = false;
  bool collects = false;
  bool trims = false;
  bool prints_metrics = false;
};

void run_inspect(const InspectRequest& request) {
  const Target target{request.process.value_or(0), request.heap - 1};
  if (request.snapshot) {
    save_snapshot(target, *request.snapshot, request.with_contents, std::cout);
  } else if (request.recording) {
    start_recording(target, *request.recording, request.duration.value_or(std::chrono::seconds{0}),
                    std::cout);
  } else if (request.stops_recording) {
    stop_recording(target, std::cout);
  } else if (request.collects || request.trims) {
    collect_heap(target, request.trims ? wire::Verb::trim : wire::Verb::collect, std::cout);
  } else if (request.prints_metrics) {
    print_metrics(target, std::cout);
  } else {
    survey_heap(target, request.survey, std::cout);
  }
  if (!std::cout.flush()) throw std::runtime_error{"cannot write the result"};
}

CLI::Option* add_time(CLI::App& command, const std::string& flag,
                      std::optional<std::chrono::nanoseconds>& target, const std::string& help) {
  const auto set = [flag, &target](const std::string& text) {
    try {
      target = parse_duration(text);
    } catch (const OptionError& error) {
      throw CLI::ValidationError{flag, error.what()};
    }
    if (target < std::chrono::milliseconds{1} ||
        target > std::chrono::duration<double>{max_seconds}) {
      throw CLI::ValidationError{flag,
                                 fmt::format("\"{}\" is not from 1 ms to {} s", text, max_seconds)};
    }
  };
  return command.add_option_function<std::string>(flag, set, help)->type_name("TIME");
}

}  // namespace

void add_inspect(CLI::App& app) {
  const auto request = std::make_shared<InspectRequest>();
  Survey& survey = request->survey;
  CLI::App& inspect = *app.add_subcommand("inspect", "Look into the heap of a running process");
  inspect.footer(
      "With no flag, it says how full the heap is, what grows, who holds it, and which line made "
      "it.");
  add_number(inspect, "pid", request->process, 1, std::numeric_limits<pid_t>::max(),
             "The process, as ps shows it here")
      ->type_name("PID")
      ->required();
  add_number(inspect, "--heap", request->heap, 1, 1'000'000,
             "Which heap of several, the oldest first");

  auto* summary = inspect.add_flag_callback(
      "--summary", [&survey] { survey.looks = Survey::Looks::never; },
      "Print only the figures that take no pause");
  auto* types = inspect.add_flag_callback(
      "--types", [&survey] { survey.looks = Survey::Looks::always; },
      "Look at the objects even in a heap of over 256 MiB");
  auto* interval =
      add_time(inspect, "--interval", survey.interval,
               "The time over which growth and rates are measured; 3 s, or 1 s for a summary");
  auto* top = add_number(inspect, "--top", survey.most_types, 1, 65'535, "How many types to list")
                  ->excludes(summary);

  auto* snapshot = inspect
                       .add_option("--snapshot", request->snapshot,
                                   "Write all objects to a new .heapsnapshot file")
                       ->type_name("FILE");
  inspect
      .add_flag("--contents", request->with_contents,
                "Put up to 1 KiB of each object's data in it too")
      ->needs(snapshot);
  auto* record =
      inspect
          .add_option("--record", request->recording, "Start a flight recording into a new file")
          ->type_name("FILE");
  add_time(inspect, "--duration", request->duration, "End it after this long")->needs(record);
  const std::vector actions{
      snapshot,
      record,
      inspect.add_flag("--stop-recording", request->stops_recording, "End the flight recording"),
      inspect.add_flag("--collect", request->collects, "Collect the whole heap"),
      inspect.add_flag("--trim", request->trims,
                       "Collect it, and give free memory back to the system"),
      inspect.add_flag("--metrics", request->prints_metrics,
                       "Print the statistics for Prometheus")};
  summary->excludes(types);
  for (auto action = actions.begin(); action != actions.end(); ++action) {
    (*action)->excludes(summary, types, interval, top);
    for (auto earlier = actions.begin(); earlier != action; ++earlier)
      (*action)->excludes(*earlier);
  }
  inspect.callback([request] { run_inspect(*request); });
}

}  // namespace tenure::tool
