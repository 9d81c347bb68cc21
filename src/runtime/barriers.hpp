// The slow paths of the barriers, and the accesses that have no fast path.
#pragma once

#include "heap/ephemeron.hpp"
#include "heap/slot.hpp"
#include "runtime/mutator.hpp"

namespace tenure::gc {

/// For a thread that uses a slot while it is not running. Warns if it cannot be attached.
[[nodiscard]] Mutator* attach_for_barrier();

/// Parks if a pause is wanted, and only then reads the slot and the masks.
[[nodiscard]] tenure_value load_slow(Slot slot);

/// Invariant no-park-in-store: a store is no safepoint, so this never waits for a collection,
/// unless to attach. It reads the slot itself, as the caller may have been preempted since it did.
void store_slow(Slot slot);

/// `is_pointer` says that `desired` is no immediate, even if it is odd.
[[nodiscard]] bool compare_exchange(Mutator& mutator, Slot slot, tenure_value& expected,
                                    tenure_value desired, bool is_pointer);

/// Reads a reference that the marker may not have reached, and keeps its object alive.
[[nodiscard]] Object load_and_shade(Mutator& mutator, StoredRef stored);

/// Null once the key has died.
[[nodiscard]] Object load_key(Mutator& mutator, EphemeronObject ephemeron);

[[nodiscard]] std::uint32_t identity_hash(Object object);

}  // namespace tenure::gc
