// The subcommands. Each adds itself to the command line, and runs from its callback.
#pragma once

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace tenure::tool {

void add_bench(CLI::App& app);
void add_experiment(CLI::App& app);
void add_explain(CLI::App& app);
void add_query(CLI::App& app);
void add_report(CLI::App& app);

}  // namespace tenure::tool
