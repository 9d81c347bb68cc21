#pragma once

#include <cstddef>

#include "base/bitmap.hpp"
#include "platform/virtual_memory.hpp"

namespace tenure::gc {

/// Which parts of the heap the kernel may back with huge pages. They make first touches and cache
/// misses cheaper, but the kernel fills in the rest of one of which any part is in use. So they are
/// avoided from when a part is given back until the whole is committed again. Not thread-safe.
class HugePages {
 public:
  /// Each run is a mapping of its own, and Linux allows a process 65530 by default.
  static constexpr std::size_t default_most_runs = 2048;

  /// Throws std::bad_alloc.
  explicit HugePages(Range heap, std::size_t most_runs = default_most_runs);

  /// Before a range is given back. It may avoid more than it has to.
  void avoid_at_ends_of(Range released);
  /// For one that is wholly committed. It may stay avoided.
  void allow(Address huge_page);
  [[nodiscard]] bool is_avoided(Address at) const {
    return heap_.contains(at) && avoided_.test(at);
  }

 private:
  void avoid_around(Address at);
  [[nodiscard]] std::size_t avoided_neighbours(Range range) const;

  Range heap_;
  Address first_covered_;
  Mapping bits_;
  Bitmap<huge_page_bytes> avoided_;
  std::size_t most_runs_;
  std::size_t runs_ = 0;
};

}  // namespace tenure::gc
