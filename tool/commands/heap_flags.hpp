#pragma once

#include <tenure/options.hpp>

#include "commands/commands.hpp"

namespace tenure::tool {

/// Gives `command` a flag for every heap option, JVM aliases included, and answers an unknown flag
/// with the nearest known one. `options` must outlive the parse.
void add_heap_flags(CLI::App& command, Options& options);

}  // namespace tenure::tool
