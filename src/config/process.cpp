// The part of planning that looks at the running process.
#include <cstdlib>
#include <ctime>

#include "config/jvm_syntax.hpp"
#include "config/parser.hpp"
#include "config/plan.hpp"
#include "config/stamps.hpp"
#include "config/values.hpp"
#include "platform/files.hpp"

namespace tenure {
namespace {

// The JVM writes the time in one way for its logs, and in another for its recordings.
void expand_file_names(Options& options) {
  const std::time_t now = std::time(nullptr);
  const auto expand = [now](std::string& path, const char* time_pattern) {
    if (path.find('%') != std::string::npos) {
      path = expand_name(path, format_time(now, time_pattern, Zone::local));
    }
  };
  constexpr const char* log_time = "%F_%H-%M-%S";
  if (options.log_file) expand(*options.log_file, log_time);
  for (LogTarget& target : options.more_logs) expand(target.file, log_time);
  if (!options.record) return;
  if (is_directory(*options.record)) options.record->append("/").append(jvm::default_recording);
  expand(*options.record, "%Y_%m_%d_%H_%M_%S");
}

}  // namespace

Plan plan_for_this_process(const Options& options) {
  // The variable can name files to write, so a set-user-ID program must not obey it.
  const char* variable = secure_getenv("TENURE_OPTIONS");
  Options merged = variable != nullptr ? merge_with_variable(options, variable) : options;
  expand_file_names(merged);
  if (merged.sysroot && !is_directory(*merged.sysroot)) {
    throw OptionError{"--sysroot: " + quote(*merged.sysroot) + " is not a directory"};
  }
  return plan(merged, detect_environment(merged.sysroot.value_or("")));
}

}  // namespace tenure
