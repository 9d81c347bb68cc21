#pragma once

#include <cstddef>

#include "platform/page_map.hpp"
#include "platform/page_set.hpp"
#include "platform/write_watch.hpp"
#include "runtime/global_search.hpp"

namespace tenure::gc {

/// Variables that are too many to read in every pause, and what one heap knows of their pages.
///
/// Invariant due-or-old: a page that holds a reference to a young object is due, or was written
/// since it was last read. What it leads to stays in place, so nothing else can change it.
class LargeSegment {
 public:
  /// Asking the kernel what was written takes about as long as reading this much.
  static constexpr std::size_t least_bytes = 256 * KiB;

  /// For whole system pages.
  LargeSegment(ForeignMemory pages, ProcessLife life)
      : pages_{pages}, life_{life}, watch_{pages.range}, due_{pages.range}, leading_{pages.range} {}

  [[nodiscard]] Range range() const { return pages_.range; }

  /// Reads the pages that may hold what the search needs.
  void search(GlobalSearch& search);
  /// Reads those that a young search would, if that spares the next one any work.
  void catch_up(GlobalSearch& search);

 private:
  void read_due(GlobalSearch& search);

  ForeignMemory pages_;
  ProcessLife life_;
  WriteWatch watch_;
  PageSet due_;      // The next search reads these.
  PageSet leading_;  // These led into the heap when they were last read.
};

}  // namespace tenure::gc
