#pragma once

#include <span>

#include "base/function_ref.hpp"
#include "heap/slot.hpp"

namespace tenure::gc {

/// Receives candidates, some at a time: addresses that a conservative root may stand for.
using CandidateSink = FunctionRef<void(std::span<const Address>)>;

/// A runtime may keep a tag in the others, as in NaN-boxing.
constexpr Address address_bits = UINTPTR_MAX >> colour::width;

/// Visits the addresses in `heap` that a word may stand for, which are at most three.
template <class Visit>
[[gnu::always_inline]] inline void for_each_candidate(Address word, Range heap, Visit visit) {
  // A compiler may keep only the end of an object, or only the word that it will store.
  const Address address = word & address_bits;
  if (heap.contains(address - 1)) visit(address - 1);
  if (heap.contains(address)) visit(address);
  const Address in_stored = (word >> colour::width) - 1;  // A slot too may point at the end.
  if (heap.contains(in_stored)) visit(in_stored);
}

/// What is left of `words`, from the first block on in which one may stand for any.
[[nodiscard]] Range skip_plain_data(Range words, Range heap);

}  // namespace tenure::gc
