#include <CLI/CLI.hpp>
#include <memory>
#include <string>
#include <vector>

#include "commands/commands.hpp"
#include "report/report.hpp"

namespace tenure::tool {

void add_report(CLI::App& app) {
  struct Request {
    std::vector<std::string> files;
    std::string page = "report.html";
    bool is_json = false;
  };
  const auto request = std::make_shared<Request>();
  CLI::App& report = *app.add_subcommand("report", "Summarise and chart flight recordings");
  report.add_option("files", request->files, "Recordings from Tenure or a JVM, plain or gzipped")
      ->required();
  report.add_option("-o,--output", request->page, "The page to write; it works offline")
      ->type_name("FILE")
      ->capture_default_str();
  report.add_flag("--json", request->is_json, "Print the summary as JSON");
  report.callback([request] {
    const std::vector<std::filesystem::path> files{request->files.begin(), request->files.end()};
    write_report(files, request->page,
                 request->is_json ? SummaryFormat::json : SummaryFormat::text);
  });
}

}  // namespace tenure::tool
