#pragma once

#include <string>
#include <vector>

#include "commands/commands.hpp"

namespace tenure::tool {

/// Reads the words that name a subcommand, and turns `help` among them into `--help`. Throws
/// `BadInput` for a word that names none. If the words end too soon, prints the help on standard
/// error and returns false.
[[nodiscard]] bool resolve_command(const CLI::App& app, std::vector<std::string>& words);

}  // namespace tenure::tool
