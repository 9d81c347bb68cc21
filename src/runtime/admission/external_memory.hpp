#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>

#include "base/units.hpp"
#include "runtime/collector.hpp"

namespace tenure::gc {

/// Decides when memory that objects own outside the heap calls for a collection.
///
/// Dead owners give their memory back only when their finalizers run, some time after a collection.
/// So growth is measured from the lowest total since that collection, not from the total at its
/// end.
class ExternalMemory {
 public:
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  void shrink(std::size_t bytes) {
    bytes_ = saturating_subtract(bytes_, bytes);
    lowest_since_collection_ = std::min(lowest_since_collection_, bytes_);
    lowest_since_full_ = std::min(lowest_since_full_, bytes_);
  }

  /// Returns the collection that the caller must now run, if any. A heap with `live_bytes` of its
  /// own is dearer to collect, so it waits for more growth.
  [[nodiscard]] std::optional<Rung> grow(std::size_t bytes, std::size_t live_bytes) {
    bytes_ += std::min(bytes, SIZE_MAX / 2 - bytes_);
    if (bytes_ < lowest_since_collection_ + std::max(least_growth, lowest_since_collection_ / 4)) {
      return std::nullopt;
    }
    // What young collections could not free belongs to old objects.
    const bool owners_are_old = lowest_since_collection_ - lowest_since_full_ >=
                                std::max({least_growth, lowest_since_full_ / 2, live_bytes / 2});
    lowest_since_collection_ = bytes_;
    if (!owners_are_old) return Rung::young;
    lowest_since_full_ = bytes_;
    return Rung::old;
  }

 private:
  static constexpr std::size_t least_growth = 64 * MiB;

  std::size_t bytes_ = 0;
  std::size_t lowest_since_collection_ = 0;
  std::size_t lowest_since_full_ = 0;
};

}  // namespace tenure::gc
