#include "libgc/environment.hpp"

#include "base/text.hpp"
#include "config/table.hpp"

namespace tenure::libgc {

Wishes read_wishes(const Options& given, gc::FunctionRef<const char*(const char*)> look_up) {
  Wishes wishes{.options = given, .complaints = {}};
  Options& options = wishes.options;
  // As in libgc, a bad value does not keep the program from running.
  const auto read = [&](const char* name, auto use) {
    const char* value = look_up(name);
    try {
      if (value != nullptr && !trim(value).empty()) use(trim(value));
    } catch (const OptionError& error) {
      wishes.complaints.push_back(std::string{name} + " is ignored: " + error.what());
    }
  };
  // libgc takes any size, however small, and 0 for none.
  read("GC_MAXIMUM_HEAP_SIZE", [&](std::string_view value) {
    const std::size_t bytes = parse_size(value);
    if (bytes == 0 || given.max_heap || given.heap || given.max_heap_percent) return;
    options.max_heap = std::max(std::clamp(bytes, smallest_heap_bytes, largest_heap_bytes),
                                given.min_heap.value_or(0));
  });
  read("GC_INITIAL_HEAP_SIZE", [&](std::string_view value) {
    const std::size_t bytes = parse_size(value);
    if (!given.min_heap && !given.heap) wishes.initial_heap_bytes = bytes;
  });
  for (const char* name : {"GC_NPROCS", "GC_MARKERS"}) {
    read(name, [&](std::string_view value) {
      Options workers;
      workers.set("parallel-workers", value);
      if (!given.parallel_workers) options.parallel_workers = workers.parallel_workers;
    });
  }
  // These count if they are set at all.
  wishes.never_collects = look_up("GC_DONT_GC") != nullptr;
  wishes.counts_inner_pointers = look_up("GC_ALL_INTERIOR_POINTERS") != nullptr;
  const bool is_verbose = look_up("GC_PRINT_VERBOSE_STATS") != nullptr;
  if (!given.log && (is_verbose || look_up("GC_PRINT_STATS") != nullptr)) {
    options.log = {.gc = true, .phases = is_verbose, .areas = is_verbose};
    read("GC_LOG_FILE", [&](std::string_view path) {
      if (!given.log_file) options.log_file = path;
    });
  }
  return wishes;
}

}  // namespace tenure::libgc
