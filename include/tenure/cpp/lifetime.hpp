// Weak references, ephemerons and finalizers.
#pragma once

#include <concepts>
#include <memory>
#include <utility>

#include <tenure/c/lifetime.h>
#include <tenure/cpp/errors.hpp>
#include <tenure/cpp/slots.hpp>

namespace tenure {

/// A heap object that points at a `T` without keeping it alive, made by `make_weak()`. The
/// collection that finds the target dead empties it, for good, before any finalizer of the target
/// starts.
template <class T>
class Weak {
 public:
  Weak() = delete;
  Weak(const Weak&) = delete;

  /// The target, or null once it has died.
  [[nodiscard]] T* get() const noexcept {
    return static_cast<T*>(tenure_weak_get(reinterpret_cast<const tenure_weak*>(this)));
  }
};

/// A new weak reference. A safepoint.
template <class T>
[[nodiscard]] Weak<T>* make_weak(T* target) {
  return reinterpret_cast<Weak<T>*>(detail::check(tenure_weak_make(target)));
}

/// A heap object that holds a key weakly, and keeps a value alive for as long as something else
/// keeps the key alive. It is made by `make_ephemeron()`, and emptied as a `Weak` is.
template <class Key>
class Ephemeron {
 public:
  Ephemeron() = delete;
  Ephemeron(const Ephemeron&) = delete;

  /// The key, or null once it has died.
  [[nodiscard]] Key* key() const noexcept {
    return static_cast<Key*>(tenure_ephemeron_key(handle()));
  }
  /// Whether the key has died. Unlike `key()`, it never keeps the key alive.
  [[nodiscard]] bool empty() const noexcept { return tenure_ephemeron_is_empty(handle()); }
  /// The value, or null once the key has died.
  [[nodiscard]] Value value() const noexcept {
    return Value::from_bits(tenure_ephemeron_value(handle()));
  }
  /// Replaces the value. Does nothing once the key has died.
  void set_value(Value value) noexcept {
    tenure_ephemeron_set_value(reinterpret_cast<tenure_ephemeron*>(this), value.bits());
  }

 private:
  [[nodiscard]] const tenure_ephemeron* handle() const noexcept {
    return reinterpret_cast<const tenure_ephemeron*>(this);
  }
};

/// A new ephemeron. A safepoint.
template <class Key>
[[nodiscard]] Ephemeron<Key>* make_ephemeron(Key* key, Value value) {
  return reinterpret_cast<Ephemeron<Key>*>(detail::check(tenure_ephemeron_make(key, value.bits())));
}

/// Has `finalizer(object)` run once after the object becomes unreachable. Finalizers run as
/// destructors do, in no set order. One may allocate and may revive its object, but must not throw.
/// It is kept outside the heap, so it must capture no plain pointer to a heap object. A safepoint.
template <class T, std::invocable<T*> Finalizer>
void add_finalizer(T* object, Finalizer finalizer) {
  auto owned = std::make_unique<Finalizer>(std::move(finalizer));
  const tenure_finalizer run = [](void* dead, void* context) noexcept {
    const std::unique_ptr<Finalizer> callable{static_cast<Finalizer*>(context)};
    (*callable)(static_cast<T*>(dead));
  };
  detail::check(tenure_add_finalizer(object, run, owned.get()));
  static_cast<void>(owned.release());
}

}  // namespace tenure
