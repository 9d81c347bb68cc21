#include <CLI/CLI.hpp>
#include <iostream>
#include <memory>

#include "commands/commands.hpp"
#include "commands/heap_flags.hpp"
#include "explain/print.hpp"

namespace tenure::tool {
namespace {

struct ExplainRequest {
  Options options;
  bool is_json = false;
};

}  // namespace

void add_explain(CLI::App& app) {
  const auto request = std::make_shared<ExplainRequest>();
  CLI::App& command =
      *app.add_subcommand("explain", "Show the collector and heap chosen here, and why");
  command.footer(
      "Flags override TENURE_OPTIONS. --print-flags adds every option's value. For example:\n"
      "  tenure explain --cpus 1500m --memory 1536Mi");
  command.add_flag("--json", request->is_json, "Print the results as JSON");
  add_heap_flags(command, request->options);
  command.callback([request] {
    const Explanation explanation = explain(request->options);
    std::cout << (request->is_json ? explanation_as_json(explanation)
                                   : explanation_as_text(explanation));
  });
}

}  // namespace tenure::tool
