// Recognizes the references that a type does not list.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>

#include "heap/doubtful_types.hpp"
#include "tracing/heap_walk.hpp"

namespace tenure::gc {

/// A word that points into an object, though no collector would trace or update it. It may be a
/// number or a leftover that only looks so.
struct Unlisted {
  Object holder;
  std::size_t offset;
  Object target;
  bool is_slot;
};

/// Whether a word has colours that a store or a repair could have given it. One random word in
/// 3,600 has.
[[nodiscard]] constexpr bool has_colours_of_a_slot(Address word) {
  const auto has_both = [&](Address pair) { return (word & pair) == pair; };
  return (word & colour::signature_mask) == colour::signature && (word & colour::store_pair) != 0 &&
         (word & colour::major_pair) != 0 && !has_both(colour::major_pair) &&
         !has_both(colour::minor_pair);
}

/// Visits the unlisted references among some of an object's doubtful words, but for those that are
/// safe as they are. A RootScan must be alive, and every page walkable.
template <class Visit>
void for_each_unlisted(HeapView view, Object holder, Range words, Visit visit) {
  const Range heap = view.heap.range();
  for (Address at = words.begin; at < words.end; at += word_bytes) {
    const Address word = peek(at);
    const bool is_slot = !heap.contains(word - 1);
    if (is_slot && (!has_colours_of_a_slot(word) || is_listed(holder, at))) continue;

    // A pointer may be at the end of its object, and is never before the end of the header.
    const Address inside = (is_slot ? word >> colour::width : word) - 1;
    const bool is_own = holder.extent().contains(inside);
    if (is_own && !view.heap.page_at(holder.start())->can_move_objects()) continue;
    const Object target = is_own ? holder : view.heap.object_at(inside);
    if (!target || (!is_slot && (view.roots.is_pinned(target) || is_listed(holder, at)))) continue;
    visit(Unlisted{holder, at - holder.payload(), target, is_slot});
  }
}

}  // namespace tenure::gc
