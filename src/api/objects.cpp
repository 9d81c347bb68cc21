#include <tenure/c/objects.h>
#include <tenure/c/threads.h>

#include "api/errors.hpp"
#include "base/report.hpp"
#include "runtime/barriers.hpp"
#include "runtime/runtime.hpp"

using namespace tenure;
using namespace tenure::gc;

void* tenure_detail_allocate_slow(const tenure_type* type, std::size_t length) {
  return guarded([&] {
    Mutator& mutator = running_mutator();
    const Object object =
        mutator.runtime().allocator().allocate(mutator, static_cast<const Type&>(*type), length);
    return pointer_at(object.payload());
  });
}

std::uintptr_t tenure_detail_load_slow(const std::uintptr_t* slot) {
  return load_slow(gc::Slot{slot});
}

void tenure_detail_store_slow(std::uintptr_t* slot, std::uintptr_t old) {
  store_slow(gc::Slot{slot}, StoredRef{old});
}

void tenure_detail_poll_slow() {
  if (Mutator* mutator = Mutator::running()) mutator->poll();
}

const tenure_type* tenure_define_type(const tenure_type_spec* spec) {
  return guarded([&]() -> const tenure_type* {
    require(spec != nullptr, "cannot define a type from a null specification");
    return &TypeTable::define(*spec);
  });
}

const tenure_type* tenure_type_of(const void* object) {
  return &Object::with_payload(object).type();
}

const char* tenure_type_name(const tenure_type* type) {
  return static_cast<const Type*>(type)->name;
}

std::uintptr_t tenure_tag_of(const void* object) { return Object::with_payload(object).type().tag; }

bool tenure_compare_exchange(tenure_slot* slot, tenure_value* expected, tenure_value desired) {
  Mutator* mutator = Mutator::running();
  TENURE_CHECK(mutator != nullptr, "a thread that is not attached to a heap used compare_exchange");
  return compare_exchange(*mutator, gc::Slot{slot}, *expected, desired);
}

// Colour belongs to the slot, so each word goes through both barriers.
void tenure_copy_slots(tenure_slot* to, const tenure_slot* from, std::size_t count) {
  const bool runs_backwards =
      Range::sized(address_of(from), count * sizeof *from).contains(address_of(to));
  for (std::size_t done = 0; done < count; ++done) {
    const std::size_t index = runs_backwards ? count - 1 - done : done;
    tenure_poll();
    tenure_store_value(to + index, tenure_load_value(from + index));
  }
  tenure_keep_alive(to);
  tenure_keep_alive(from);
}

void tenure_fill_slots(tenure_slot* to, std::size_t count, tenure_value value) {
  for (std::size_t index = 0; index < count; ++index) {
    tenure_poll();
    tenure_store_value(to + index, value);
  }
  tenure_keep_alive(to);
}

std::uint32_t tenure_identity_hash(const void* object) {
  return identity_hash(Object::with_payload(object));
}
