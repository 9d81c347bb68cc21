// HotSpot's `-Xlog`, as JDK 25 reads it, and the older flags that stand for it.
#pragma once

#include <string_view>

#include <tenure/options.hpp>

namespace tenure {

/// The output that `--log` and its neighbours describe.
[[nodiscard]] LogTarget first_log(const Options& options);

namespace jvm {

/// `-Xlog:`. Each output keeps its own topics, and a repeat changes only those that it selects.
void set_unified_log(Options& options, std::string_view text);
/// `-verbose:gc` and `-XX:+PrintGC`, which write to the log's file or else to standard output.
void print_gc(Options& options, std::string_view selections);
/// `-Xloggc:`
void set_gc_log_file(Options& options, std::string_view file);

}  // namespace jvm
}  // namespace tenure
