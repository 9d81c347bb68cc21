// Any text must give a plan that a heap can start from, or be refused with an OptionError.
#include <cstddef>
#include <cstdint>

#include "base/report.hpp"
#include "config/settings.hpp"
#include "config/table.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tenure;
  Environment machine;
  machine.affinity.amount = 4;
  machine.machine_memory.amount = 8 * GiB;
  try {
    const Plan made = plan(Options::parse({reinterpret_cast<const char*>(data), size}), machine);
    TENURE_CHECK(smallest_heap_bytes <= made.min_heap_bytes &&
                     made.min_heap_bytes <= made.max_heap_bytes &&
                     made.max_heap_bytes <= made.reserve_heap_bytes &&
                     made.reserve_heap_bytes <= largest_heap_bytes,
                 "the heap's sizes are out of order");
    TENURE_CHECK(made.areas.waste_limit <= made.areas.min && made.areas.min <= made.areas.preferred,
                 "the areas' sizes are out of order");
    TENURE_CHECK(made.parallel_workers >= 1 && made.parallel_workers <= most_workers,
                 "the worker count is out of range");
    TENURE_CHECK(settings_of(made).size() == option_table().size(), "a setting is missing");
  } catch (const OptionError&) {
  }
  return 0;
}
