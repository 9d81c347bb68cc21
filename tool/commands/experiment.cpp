#include <CLI/CLI.hpp>
#include <iostream>
#include <memory>
#include <sstream>

#include "bench/print.hpp"
#include "commands/commands.hpp"
#include "commands/number_flag.hpp"
#include "experiment/experiment.hpp"
#include "report/report.hpp"

namespace tenure::tool {

void add_experiment(CLI::App& app) {
  struct Request {
    double seconds = 60;
    std::string folder = "experiment";
    bool is_json = false;
  };
  const auto request = std::make_shared<Request>();
  CLI::App& command =
      *app.add_subcommand("experiment", "Record and chart HyperAlloc on one CPU and on two");
  add_number(command, "-d,--seconds", request->seconds, 0.001, max_seconds,
             "Run time of each case");
  command.add_option("-o,--output", request->folder, "Where the recordings and report.html go")
      ->type_name("FOLDER")
      ->capture_default_str();
  command.add_flag("--json", request->is_json, "Print an array with each case's results");
  command.callback([request] {
    const ExperimentResults results = run_experiment(request->seconds, request->folder);
    const std::filesystem::path page = std::filesystem::path{request->folder} / "report.html";
    std::ostringstream summary;
    write_report(results.recordings, page, SummaryFormat::text, summary);
    std::cout << (request->is_json ? as_json(results.cases)
                                   : as_table(results.cases) + '\n' + summary.str() +
                                         "\nThe charts are in " + page.string() + '\n');
  });
}

}  // namespace tenure::tool
