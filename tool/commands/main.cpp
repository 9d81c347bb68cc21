#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <exception>
#include <string>
#include <vector>

#include "commands/command_words.hpp"
#include "commands/commands.hpp"

namespace {

constexpr int failed = 1;
constexpr int bad_usage = 2;

int run(int count, char** arguments) {
  CLI::App app{"Runs, explains, inspects and charts Tenure's garbage collectors.", "tenure"};
  app.set_version_flag("--version", "tenure " TENURE_VERSION);
  app.require_subcommand(1);
  std::vector<std::string> words{arguments + 1, arguments + count};
  tenure::tool::add_bench(app);
  tenure::tool::add_explain(app);
  tenure::tool::add_report(app);
  tenure::tool::add_query(app);
  tenure::tool::add_experiment(app);
  tenure::tool::add_inspect(app);
  tenure::tool::add_run(app, words);
  try {
    if (!tenure::tool::resolve_command(app, words)) return bad_usage;
    std::ranges::reverse(words);  // As CLI11 takes them.
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : bad_usage;
  }
  return 0;
}

int report(const std::exception& error, int status) {
  std::fprintf(stderr, "tenure: %s\n", error.what());
  return status;
}

}  // namespace

int main(int count, char** arguments) {
  try {
    return run(count, arguments);
  } catch (const std::invalid_argument& error) {
    return report(error, bad_usage);
  } catch (const std::exception& error) {
    return report(error, failed);
  }
}
