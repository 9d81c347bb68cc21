#include <tenure/c/lifetime.h>

#include <memory>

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

struct EphemeronTypes {
  const char* name;
  const Type& plain = EphemeronObject::define_type(name, false);
  const Type& with_inner_key = EphemeronObject::define_type(name, true);
};

void* make_ephemeron(const EphemeronTypes& types, const void* key, tenure_value value) {
  const Object holder = key != nullptr ? object_argument(key) : Object{};
  const std::size_t distance = address_of(key) - holder.payload();
  void* made = tenure_make(distance == 0 ? &types.plain : &types.with_inner_key);
  if (made == nullptr) return nullptr;
  if (distance != 0) ephemeron_at(made).set_key_distance(distance);
  tenure_store(as_slot(ephemeron_at(made).key()), pointer_at(holder.payload()));
  tenure_store_value(as_slot(ephemeron_at(made).value()), value);
  return made;
}

void* key_of(const void* ephemeron) {
  return guarded([&] {
    const Object key = load_key(running_mutator(), ephemeron_at(ephemeron));
    return pointer_at(key ? key.payload() + ephemeron_at(ephemeron).key_distance() : 0);
  });
}

// A finalizer that was added by a pointer into its object, and is called with the same.
struct InnerFinalizer {
  tenure_finalizer finalizer;
  void* context;
  std::size_t distance;

  static void run(void* object, void* self) {
    const std::unique_ptr<InnerFinalizer> inner{static_cast<InnerFinalizer*>(self)};
    inner->finalizer(pointer_at(address_of(object) + inner->distance), inner->context);
  }
};

}  // namespace

tenure_weak* tenure_weak_make(const void* target) {
  return guarded([&] {
    static const EphemeronTypes types{"tenure::Weak"};
    return static_cast<tenure_weak*>(make_ephemeron(types, target, 0));
  });
}

void* tenure_weak_get(const tenure_weak* weak) { return key_of(weak); }

tenure_ephemeron* tenure_ephemeron_make(const void* key, tenure_value value) {
  return guarded([&] {
    static const EphemeronTypes types{"tenure::Ephemeron"};
    require(key != nullptr, "an ephemeron's key cannot be null");
    return static_cast<tenure_ephemeron*>(make_ephemeron(types, key, value));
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
  const InLibrary inside;
  const Mutator* mutator = Mutator::running();
  return mutator != nullptr ? mutator->runtime().collections() : tenure_detail_collections{};
}

tenure_status tenure_add_finalizer(void* object, tenure_finalizer finalizer, void* context) {
  return guarded([&] {
    require(finalizer != nullptr, "a finalizer cannot be null");
    const Object holder = object_argument(object);
    Runtime& runtime = running_mutator().runtime();
    // First, since it may collect, and since nothing may fail once the finalizer is added.
    runtime.admission().before_owner(finalizer);
    std::unique_ptr<InnerFinalizer> inner;
    if (const std::size_t distance = address_of(object) - holder.payload(); distance != 0) {
      inner = std::make_unique<InnerFinalizer>(InnerFinalizer{finalizer, context, distance});
      finalizer = &InnerFinalizer::run;
      context = inner.get();
    }
    const StoredRef stored{tenure_detail_encode(holder.payload())};
    runtime.finalizers().add({stored, finalizer, context});
    static_cast<void>(inner.release());
    tenure_keep_alive(object);
  });
}

std::size_t tenure_run_finalizers(tenure_heap* heap) {
  const std::size_t ran_unasked = heap->finalizer_runner().leave_to_program();
  if (heap->finalizers().due_count() == 0) return ran_unasked;
  return ran_unasked + guarded([&] {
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
