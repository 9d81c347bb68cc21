// Recognizes the references that a type does not list.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "base/function_ref.hpp"
#include "platform/stack.hpp"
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

using UnlistedVisitor = FunctionRef<void(const Unlisted&)>;

/// Visits the unlisted references to `oldest` and what is younger, but for those that are safe as
/// they are. A RootScan must be alive, and every page walkable.
class UnlistedFinder {
 public:
  UnlistedFinder(HeapView view, Generation oldest, UnlistedVisitor visit)
      : view_{view}, heap_{view.heap.range()}, oldest_{oldest}, visit_{visit} {}

  /// `doubtful_words` are those of the holder's type.
  [[gnu::always_inline]] void look_in(Object holder, std::uint32_t doubtful_words) const {
    for (std::uint32_t rest = doubtful_words & ~Type::later_words; rest != 0; rest &= rest - 1) {
      look_at(holder,
              holder.payload() + static_cast<unsigned>(std::countr_zero(rest)) * word_bytes);
    }
    if ((doubtful_words & Type::later_words) != 0) look_in_later_words(holder);
  }

 private:
  // A pointer may be at the end of its object, and is never before the end of the header.
  [[gnu::always_inline]] void look_at(Object holder, Address at) const {
    const Address word = peek(at);
    if (heap_.contains(word - 1) || heap_.contains((word >> colour::width) - 1)) [[unlikely]]
      examine(holder, at);
  }
  void look_in_later_words(Object holder) const;
  void examine(Object holder, Address at) const;

  HeapView view_;
  Range heap_;
  Generation oldest_;
  UnlistedVisitor visit_;
};

}  // namespace tenure::gc
