// The subcommands. Each adds itself to the command line, and runs from its callback.
#pragma once

#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace tenure::tool {

void add_bench(CLI::App& app);
void add_experiment(CLI::App& app);
void add_explain(CLI::App& app);
void add_inspect(CLI::App& app);
void add_query(CLI::App& app);
void add_report(CLI::App& app);
/// If the command line is for it, takes the words of the program that it is to run out of that.
void add_run(CLI::App& app, std::vector<std::string>& words);

}  // namespace tenure::tool
