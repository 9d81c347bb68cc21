// The subcommands. Each adds itself to the command line, and runs from its callback.
#pragma once

#include <stdexcept>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace tenure::tool {

/// Ends the command with status 2. Any other exception ends it with status 1.
class BadInput : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

void add_bench(CLI::App& app);
void add_experiment(CLI::App& app);
void add_explain(CLI::App& app);
void add_query(CLI::App& app);
void add_report(CLI::App& app);

}  // namespace tenure::tool
