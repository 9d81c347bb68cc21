#pragma once

#include <cstddef>
#include <cstdint>

#include "base/bitmap.hpp"
#include "base/list.hpp"

namespace tenure::gc {

/// Some of the pages of one range. Its pages are the smallest that any system has.
class PageSet {
 public:
  static constexpr std::size_t page_bytes = 4 * KiB;

  /// Starts empty. Throws std::bad_alloc.
  explicit PageSet(Range range)
      : range_{range},
        words_(range.size() / Bits::word_span + 2),
        bits_{address_of(words_.data()), round_down(range.begin, Bits::word_span)} {}
  PageSet(const PageSet&) = delete;
  PageSet& operator=(const PageSet&) = delete;
  ~PageSet() = default;

  // These take whole pages within the range.
  void add(Range pages) { bits_.set(pages); }
  void remove(Range pages) { bits_.clear(pages); }

  /// Visits the runs of adjacent pages, in order. `visit` may change the run that it is given.
  template <class Visit>
  void for_each_run(Visit visit) const {
    for (Address at = bits_.find(range_, true); at != range_.end;) {
      const Range run{at, bits_.find({at, range_.end}, false)};
      visit(run);
      at = bits_.find({run.end, range_.end}, true);
    }
  }

  void add_all(const PageSet& other) {
    other.for_each_run([&](Range run) { add(run); });
  }

 private:
  using Bits = Bitmap<page_bytes>;

  Range range_;
  List<std::uint64_t> words_;
  Bits bits_;
};

}  // namespace tenure::gc
