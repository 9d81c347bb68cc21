#include "tracing/page_search.hpp"

#include <algorithm>

#include "base/report.hpp"

namespace tenure::gc {
namespace {

constexpr std::size_t prefetch_distance = 2 * KiB;
constexpr std::size_t sampled_pages = 16;

// Calls `visit(object, doubtful_words)`. Neighbours often have one header. The CPU predicts that,
// and so goes on to the next object without waiting for this one's size.
template <class Visit>
[[gnu::always_inline]] inline void for_each_doubtful(const PageHeap& heap, const Page& page,
                                                     Visit visit) {
  const auto visit_if_doubtful = [&](Object object, std::uint32_t words) {
    __builtin_prefetch(pointer_at(object.start() + prefetch_distance));
    if (words != 0) visit(object, words);
  };
  if (!page.is_walkable) {
    return heap.for_each_object(page.start_range(), [&](Object object) {
      visit_if_doubtful(object, object.type().doubtful_words);
    });
  }
  const Address end = page.range.end;
  for (Address at = page.range.begin; at < end;) {
    const Header header = Object::starting_at(at).header();
    const std::uint32_t words = header.type().doubtful_words;  // None for a filler.
    const std::size_t bytes = step_over(at) - at;
    TENURE_CHECK(bytes != 0, "a page cannot be walked: something overwrote an object's header");
    do {
      visit_if_doubtful(Object::starting_at(at), words);
      at += bytes;
    } while (at < end && header.small_bytes() != 0 && peek(at) == header.bits());
  }
}

}  // namespace

bool search_page(const PageHeap& heap, const Page& page, const UnlistedFinder& finder) {
  bool has_any = false;
  for_each_doubtful(heap, page, [&](Object object, std::uint32_t words) {
    has_any = true;
    finder.look_in(object, words);
  });
  return has_any;
}

const Type* commonest_doubtful_type(const PageHeap& heap, std::span<Page* const> pages) {
  Table<const Type*, std::size_t> bytes;
  for (std::size_t index = 0; index < pages.size(); index += pages.size() / sampled_pages + 1) {
    for_each_doubtful(heap, *pages[index], [&](Object object, std::uint32_t /*words*/) {
      bytes[&object.type()] += object.size();
    });
  }
  const auto most = std::ranges::max_element(bytes, {}, [](const auto& row) { return row.second; });
  return most != bytes.end() ? most->first : nullptr;
}

}  // namespace tenure::gc
