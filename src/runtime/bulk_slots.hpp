// Stores to many slots at once. Each is a safepoint, and does what the barriers would slot by slot.
#pragma once

#include <cstddef>

#include <tenure/c/objects.h>

#include "platform/word_vectors.hpp"

namespace tenure::gc {

/// The ranges may overlap.
void copy_slots(tenure_slot* to, const tenure_slot* from, std::size_t count,
                VectorWidth width = widest_vectors());

void fill_slots(tenure_slot* to, std::size_t count, tenure_value value,
                VectorWidth width = widest_vectors());

}  // namespace tenure::gc
