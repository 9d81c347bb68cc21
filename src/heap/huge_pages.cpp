#include "heap/huge_pages.hpp"

namespace tenure::gc {

HugePages::HugePages(Range heap, std::size_t most_runs)
    : heap_{heap},
      first_covered_{round_down(heap.begin, Bitmap<huge_page_bytes>::word_span)},
      bits_{Bitmap<huge_page_bytes>::storage_bytes(heap.end - first_covered_)},
      avoided_{bits_.begin(), first_covered_},
      most_runs_{most_runs} {
  // The first is left out, so that a heap that is barely used stays small.
  prefer_huge_pages({heap.begin + huge_page_bytes, heap.end});
}

void HugePages::avoid_at_ends_of(Range released) {
  if (released.begin % huge_page_bytes != 0) avoid_around(released.begin);
  if (released.end % huge_page_bytes != 0) avoid_around(released.end - system_page_bytes());
}

void HugePages::avoid_around(Address at) {
  if (avoided_.test(at)) return;
  Range range = Range::sized(round_down(at, huge_page_bytes), huge_page_bytes);
  if (runs_ >= most_runs_ && avoided_neighbours(range) == 0) {
    if (const std::optional<Address> below = avoided_.find_last(heap_.begin, at)) {
      range.begin = *below + huge_page_bytes;
    } else {
      range.end = avoided_.find({range.end, heap_.end}, true);
    }
  }
  runs_ = runs_ + 1 - avoided_neighbours(range);
  avoided_.set(range);
  prefer_small_pages(range);
  split_huge_page_at(at);
}

void HugePages::allow(Address huge_page) {
  if (huge_page == heap_.begin || !avoided_.test(huge_page)) return;
  const Range range = Range::sized(huge_page, huge_page_bytes);
  const std::size_t runs = runs_ + avoided_neighbours(range) - 1;
  if (runs > most_runs_) return;
  runs_ = runs;
  avoided_.clear(huge_page);
  prefer_huge_pages(range);
}

std::size_t HugePages::avoided_neighbours(Range range) const {
  return (is_avoided(range.begin - 1) ? 1U : 0U) + (is_avoided(range.end) ? 1U : 0U);
}

}  // namespace tenure::gc
