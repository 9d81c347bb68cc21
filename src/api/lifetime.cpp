#include <tenure/c/lifetime.h>

#include "api/errors.hpp"
#include "api/heap.hpp"
#include "runtime/attachment.hpp"
#include "runtime/barriers.hpp"

using namespace tenure;
using namespace tenure::gc;

namespace {

EphemeronObject ephemeron_at(const void* payload) {
  return EphemeronObject{Object::with_payload(payload)};
}

tenure_slot* as_slot(gc::Slot slot) { return pointer_at<tenure_slot>(slot.address()); }

void* make_ephemeron(const Type& type, const void* key, tenure_value value) {
  if (key != nullptr) static_cast<void>(object_argument(key));
  void* made = tenure_make(&type);
  if (made == nullptr) return nullptr;
  tenure_store(as_slot(ephemeron_at(made).key()), key);
  tenure_store_value(as_slot(ephemeron_at(made).value()), value);
  return made;
}

void* key_of(const void* ephemeron) {
  return guarded(
      [&] { return pointer_at(load_key(running_mutator(), ephemeron_at(ephemeron)).payload()); });
}

}  // namespace

tenure_weak* tenure_weak_make(const void* target) {
  return guarded([&] {
    static const Type& type = EphemeronObject::define_type("tenure::Weak");
    return static_cast<tenure_weak*>(make_ephemeron(type, target, 0));
  });
}

void* tenure_weak_get(const tenure_weak* weak) { return key_of(weak); }

tenure_ephemeron* tenure_ephemeron_make(const void* key, tenure_value value) {
  return guarded([&] {
    static const Type& type = EphemeronObject::define_type("tenure::Ephemeron");
    require(key != nullptr, "an ephemeron's key cannot be null");
    return static_cast<tenure_ephemeron*>(make_ephemeron(type, key, value));
  });
}

void* tenure_ephemeron_key(const tenure_ephemeron* ephemeron) { return key_of(ephemeron); }

bool tenure_ephemeron_is_empty(const tenure_ephemeron* ephemeron) {
  return !ephemeron_at(ephemeron).key().load().is_reference();
}

// While this thread holds the key, the value is alive and cannot be emptied.
tenure_value tenure_ephemeron_value(const tenure_ephemeron* ephemeron) {
  const void* key = key_of(ephemeron);
  const tenure_value value =
      key != nullptr ? tenure_load_value(as_slot(ephemeron_at(ephemeron).value())) : 0;
  tenure_keep_alive(key);
  return value;
}

void tenure_ephemeron_set_value(tenure_ephemeron* ephemeron, tenure_value value) {
  if (key_of(ephemeron) != nullptr)
    tenure_store_value(as_slot(ephemeron_at(ephemeron).value()), value);
}

tenure_detail_collections tenure_detail_count_collections() {
  const Mutator* mutator = Mutator::running();
  return mutator != nullptr ? mutator->runtime().collections() : tenure_detail_collections{};
}

tenure_status tenure_add_finalizer(void* object, tenure_finalizer finalizer, void* context) {
  return guarded([&] {
    require(finalizer != nullptr, "a finalizer cannot be null");
    const StoredRef stored{tenure_detail_encode(object_argument(object).payload())};
    running_mutator().runtime().finalizers().add({stored, finalizer, context});
  });
}

std::size_t tenure_run_finalizers(tenure_heap* heap) {
  if (heap->finalizers().due_count() == 0) return 0;
  return guarded([&] {
    const Attached attached{*heap};
    return heap->finalizer_runner().run_due();
  });
}

tenure_status tenure_start_finalizer_thread(tenure_heap* heap) {
  return guarded([&] {
    if (!heap->finalizer_runner().start_thread())
      throw Failure{TENURE_SYSTEM_ERROR, "cannot start the finalizer thread"};
  });
}
