#include "tracing/unlisted.hpp"

#include "runtime/candidates.hpp"

namespace tenure::gc {
namespace {

// Whether a store or a repair could have given it those colours. A thread that has never been
// attached gives only the signature.
constexpr bool has_colours_of_a_slot(Address word) {
  const auto has_both = [&](Address pair) { return (word & pair) == pair; };
  return StoredRef{word}.has_signature() && !has_both(colour::major_pair) &&
         !has_both(colour::minor_pair);
}

}  // namespace

void UnlistedFinder::look_in_later_words(Object holder) const {
  constexpr std::size_t bytes_between_skips = KiB;
  for (Range rest = holder.later_doubtful_words(); !rest.empty();) {
    rest = skip_plain_data(rest, heap_);
    const Range part = rest.take_front(bytes_between_skips);
    for (Address at = part.begin; at != part.end; at += word_bytes) look_at(holder, at);
  }
}

void UnlistedFinder::examine(Object holder, Address at) const {
  const Address word = peek(at);
  const bool is_slot = !heap_.contains(word - 1);
  if (is_slot && !has_colours_of_a_slot(word)) return;
  const Address inside = (is_slot ? word >> colour::width : word) - 1;
  const Page* page = view_.heap.page_at(inside);
  if (page == nullptr || page->generation() > oldest_ || is_listed(holder, at)) return;

  const bool is_own = holder.extent().contains(inside);
  if (is_own && !page->can_move_objects()) return;
  const Object target = is_own ? holder : view_.heap.object_in(*page, inside);
  if (!target || (!is_slot && view_.roots.is_pinned(target))) return;
  visit_({holder, at - holder.payload(), target, is_slot});
}

}  // namespace tenure::gc
