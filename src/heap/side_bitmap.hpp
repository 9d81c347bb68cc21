#pragma once

#include <utility>

#include "base/bitmap.hpp"
#include "platform/virtual_memory.hpp"

namespace tenure::gc {

/// A bitmap that owns its storage, which costs memory only where bits have been set.
template <std::size_t unit>
class SideBitmap : public Bitmap<unit> {
 public:
  explicit SideBitmap(Range covered)
      : SideBitmap{Mapping{Bitmap<unit>::storage_bytes(covered.size())}, covered.begin} {}

  /// Gives back the memory behind a range whose bits no longer matter.
  void release(Range range) {
    release_memory(
        {storage_.begin() + Bitmap<unit>::storage_bytes(range.begin - first_),
         storage_.begin() + (range.end - first_) / Bitmap<unit>::word_span * word_bytes});
  }

 private:
  SideBitmap(Mapping storage, Address first)
      : Bitmap<unit>{storage.begin(), first}, storage_{std::move(storage)}, first_{first} {}

  Mapping storage_;
  Address first_;
};

using HeapBitmap = SideBitmap<word_bytes>;

}  // namespace tenure::gc
