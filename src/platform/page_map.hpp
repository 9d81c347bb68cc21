#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>

#include "base/address.hpp"
#include "base/function_ref.hpp"

namespace tenure::gc {

constexpr const char* own_page_map = "/proc/thread-self/pagemap";

/// Tells a process from its restored checkpoint, which keeps the id but not the start time.
struct ProcessLife {
  pid_t id = 0;
  std::uint64_t start_ticks = 0;  ///< 0 if it cannot be read.

  [[nodiscard]] static ProcessLife current();
};

/// Visits, in order, the start of every `unit` of private memory that may have been written since
/// it was mapped or released. Where the kernel will not say, that is all of them. So it is once the
/// process has been restored `since`, as a lazy restore leaves written pages absent. The range is
/// aligned to `unit`, a power of two. A pause may call it.
void for_each_touched(Range range, std::size_t unit, ProcessLife since,
                      FunctionRef<void(Address)> visit);

}  // namespace tenure::gc
