#include <fmt/format.h>
#include <tenure/c/objects.h>

#include "api/errors.hpp"
#include "base/report.hpp"
#include "runtime/attachment.hpp"
#include "runtime/barriers.hpp"
#include "runtime/bulk_slots.hpp"
#include "runtime/clone.hpp"
#include "runtime/runtime.hpp"

using namespace tenure;
using namespace tenure::gc;

namespace {

[[noreturn]] void refuse_to_clone(const Type& type) {
  const char* const reason = type.is_ephemeron ? "it is a weak reference"
                             : type.immovable  ? "it has a destructor, or may not move"
                                               : "its type forbids copies, as a container's does";
  throw Failure{TENURE_INVALID_ARGUMENT, fmt::format("cannot clone {}: {}", type.name, reason)};
}

void* clone_object(const void* object, std::optional<std::size_t> length) {
  return guarded([&] {
    const Object original = object_argument(object);
    const Type& type = original.type();
    if (!type.can_be_cloned) refuse_to_clone(type);
    const bool has_array = type.element_bytes != 0;
    const std::size_t distance = address_of(object) - original.payload();
    require(!length || has_array, "only an object with a trailing array can be resized");
    require(!length || distance == 0, "resizing needs a pointer to the object's start");
    void* const copy = has_array ? tenure_make_array(&type, length.value_or(original.length(type)))
                                 : tenure_make(&type);
    if (copy == nullptr) return copy;
    copy_contents(Object::with_payload(copy), original);
    return pointer_at(address_of(copy) + distance);
  });
}

// For the calls that report no errors. A thread that cannot be attached can look nothing up.
Object object_behind(const void* pointer) {
  const Object place = Object::with_payload(pointer);
  if (place.apparent_header().is_stamped()) return place;
  const InLibrary inside;
  Mutator* mutator = Mutator::running();
  if (mutator == nullptr) mutator = guarded(attach_by_use);
  if (mutator == nullptr) return place;
  PageHeap& heap = mutator->runtime().heap();
  return heap.range().contains(place.start()) ? heap.holder_of_argument(place) : place;
}

bool exchange_in(tenure_slot* slot, tenure_value& expected, tenure_value desired, bool is_pointer) {
  const InLibrary inside;
  Mutator* mutator = Mutator::running();
  if (mutator == nullptr) mutator = attach_for_barrier();
  TENURE_CHECK(mutator != nullptr, "a thread that is not attached to a heap used compare_exchange");
  return compare_exchange(*mutator, gc::Slot{slot}, expected, desired, is_pointer);
}

}  // namespace

void* tenure_detail_allocate_slow(const tenure_type* type, std::size_t length) {
  return guarded([&] {
    Mutator& mutator = running_mutator();
    const Object object =
        mutator.runtime().allocator().allocate(mutator, static_cast<const Type&>(*type), length);
    return pointer_at(object.payload());
  });
}

std::uintptr_t tenure_detail_load_slow(const std::uintptr_t* slot) {
  const InLibrary inside;
  return load_slow(gc::Slot{slot});
}

void tenure_detail_store_slow(std::uintptr_t* slot) {
  const InLibrary inside;
  store_slow(gc::Slot{slot});
}

void tenure_detail_store_whole(std::uintptr_t* slot, std::uintptr_t address) {
  tenure_detail_store(slot, address);
}

void tenure_detail_store_value_whole(std::uintptr_t* slot, std::uintptr_t value) {
  tenure_detail_store_value(slot, value);
}

void tenure_detail_poll_slow() {
  const InLibrary inside;
  if (Mutator* mutator = Mutator::running()) mutator->poll();
}

const tenure_type* tenure_define_type(const tenure_type_spec* spec) {
  return guarded([&]() -> const tenure_type* {
    require(spec != nullptr, "cannot define a type from a null specification");
    return &TypeTable::define(*spec);
  });
}

const tenure_type* tenure_type_of(const void* object) { return &object_behind(object).type(); }

const char* tenure_type_name(const tenure_type* type) {
  return static_cast<const Type*>(type)->name;
}

std::uintptr_t tenure_tag_of(const void* object) { return object_behind(object).type().tag; }

bool tenure_compare_exchange(tenure_slot* slot, tenure_value* expected, tenure_value desired) {
  return exchange_in(slot, *expected, desired, false);
}

bool tenure_compare_exchange_pointer(tenure_slot* slot, void** expected, const void* desired) {
  tenure_value seen = address_of(*expected);
  const bool is_written = exchange_in(slot, seen, address_of(desired), true);
  *expected = pointer_at(seen);
  return is_written;
}

void tenure_detail_refuse_odd_value() {
  fail(
      "an odd pointer was made a Value, where it would read as an immediate; hold it in a Ref or "
      "a Root");
}

void tenure_detail_refuse_bits(std::uintptr_t bits) { fail(complaint_about(bits)); }

void tenure_copy_slots(tenure_slot* to, const tenure_slot* from, std::size_t count) {
  const InLibrary inside;
  gc::copy_slots(to, from, count);
}

void tenure_fill_slots(tenure_slot* to, std::size_t count, tenure_value value) {
  const InLibrary inside;
  if (!tenure_detail_is_value(value)) tenure_detail_refuse_bits(value);
  gc::fill_slots(to, count, value);
}

void* tenure_clone(const void* object) { return clone_object(object, std::nullopt); }

void* tenure_clone_resized(const void* object, std::size_t length) {
  return clone_object(object, length);
}

std::uint32_t tenure_identity_hash(const void* object) {
  return identity_hash(object_behind(object));
}
