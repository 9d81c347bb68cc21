// Stores to many slots at once. Each is a safepoint, and does what the barriers would slot by slot.
#pragma once

#include <cstddef>

#include <tenure/c/objects.h>

#include "platform/word_vectors.hpp"

namespace tenure::gc {

/// Copies one slot. An odd value is an immediate or an odd pointer, which only the slot can tell.
[[gnu::always_inline]] inline void copy_slot(tenure_slot* to, const tenure_slot* from) {
  for (;;) {
    const tenure_value value = tenure_load_value(from);
    if (!tenure_is_immediate(value)) return tenure_store(to, tenure_to_object(value));
    const std::uintptr_t word = __atomic_load_n(&from->word, __ATOMIC_RELAXED);
    if (tenure_is_immediate(word)) return tenure_store_value(to, word);
    // A slot that holds odd pointers holds no immediates. Any other has changed meanwhile.
    if (tenure_is_immediate(word >> TENURE_DETAIL_COLOUR_BITS)) {
      return tenure_store(to, tenure_to_object(value));
    }
  }
}

/// The ranges may overlap.
void copy_slots(tenure_slot* to, const tenure_slot* from, std::size_t count,
                VectorWidth width = widest_vectors());

void fill_slots(tenure_slot* to, std::size_t count, tenure_value value,
                VectorWidth width = widest_vectors());

}  // namespace tenure::gc
