// The part of planning that looks at the running process.
#include <unistd.h>

#include <cstdlib>

#include "config/parser.hpp"
#include "config/plan.hpp"
#include "config/values.hpp"
#include "platform/files.hpp"

namespace tenure {
namespace {

void insert_process_id(std::optional<std::string>& path) {
  if (!path) return;
  for (std::size_t at = path->find("%p"); at != std::string::npos; at = path->find("%p", at)) {
    path->replace(at, 2, std::to_string(getpid()));
  }
}

}  // namespace

Plan plan_for_this_process(const Options& options) {
  // The variable can name files to write, so a set-user-ID program must not obey it.
  const char* variable = secure_getenv("TENURE_OPTIONS");
  Options merged = variable != nullptr ? merge_with_variable(options, variable) : options;
  insert_process_id(merged.log_file);
  insert_process_id(merged.record);
  if (merged.sysroot && !is_directory(*merged.sysroot)) {
    throw OptionError{"--sysroot: " + quote(*merged.sysroot) + " is not a directory"};
  }
  return plan(merged, detect_environment(merged.sysroot.value_or("")));
}

}  // namespace tenure
