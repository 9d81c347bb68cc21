// The members through which heap objects refer to each other. The barriers live here.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <tenure/c/numbers.h>
#include <tenure/c/objects.h>
#include <tenure/cpp/errors.hpp>
#include <tenure/detail/slot_marks.hpp>

namespace tenure {

template <class T>
class Root;

namespace detail {
// A null with no colour. Unlike 0, it shows where a constructor has made a slot.
inline constexpr std::uintptr_t unset_slot = 0xa500;
}  // namespace detail

/// A slot in a heap object that holds null, or a pointer to or into an object: to a base, a member,
/// an element or its end. Threads may race on one. Reading it may stop at a safepoint. It may also
/// be a local variable, though a `T*` is cheaper.
template <class T>
class Ref {
 public:
  Ref() noexcept { tenure_detail_initialize(&slot_.word, detail::unset_slot); }
  Ref(std::nullptr_t) noexcept : Ref{} {}
  [[gnu::always_inline]] Ref(T* object) noexcept {
    tenure_detail_initialize(&slot_.word, tenure_detail_encode(tenure_from_object(object)));
  }
  Ref(const Ref& other) noexcept : Ref{other.get()} {}
  template <class U>
  Ref(const Ref<U>& other) noexcept requires std::convertible_to<U*, T*> : Ref{other.get()} {}
  template <class U>
  Ref(const Root<U>& root) noexcept requires std::convertible_to<U*, T*> : Ref{root.get()} {}
  ~Ref() = default;

  [[gnu::always_inline]] Ref& operator=(T* object) noexcept {
    tenure_store(&slot_, object);
    return *this;
  }
  [[gnu::always_inline]] Ref& operator=(std::nullptr_t) noexcept {
    return *this = static_cast<T*>(nullptr);
  }
  [[gnu::always_inline]] Ref& operator=(const Ref& other) noexcept { return *this = other.get(); }
  template <class U>
  Ref& operator=(const Ref<U>& other) noexcept requires std::convertible_to<U*, T*> {
    return *this = other.get();
  }
  template <class U>
  Ref& operator=(const Root<U>& root) noexcept requires std::convertible_to<U*, T*> {
    return *this = root.get();
  }

  /// The object. It stays alive and in place while the pointer is on this thread's stack.
  [[nodiscard, gnu::always_inline]] T* get() const noexcept {
    return static_cast<T*>(tenure_load(&slot_));
  }
  [[gnu::always_inline]] operator T*() const noexcept { return get(); }
  [[gnu::always_inline]] T* operator->() const noexcept { return get(); }
  decltype(auto) operator*() const noexcept { return *get(); }
  [[gnu::always_inline]] explicit operator bool() const noexcept { return get() != nullptr; }

  /// Atomically writes `desired` if the slot holds `expected`. If not, updates `expected`.
  bool compare_exchange(T*& expected, T* desired) noexcept {
    void* seen = tenure_to_object(tenure_from_object(expected));
    const bool written = tenure_compare_exchange_pointer(&slot_, &seen, desired);
    expected = static_cast<T*>(seen);
    return written;
  }

 private:
  [[no_unique_address]] detail::SlotMark mark_;
  tenure_slot slot_;
};

/// A dynamic language's value: null, a pointer to an object, an integer or a double. In place of
/// the last two it may be a 63-bit immediate of the program's own. Like a pointer, it belongs on
/// the stack; in an object, it goes in a `Slot`.
class Value {
 public:
  Value() = default;
  Value(std::nullptr_t) noexcept {}
  /// Wraps a pointer to or into an object. An odd one, which only a `Ref` or a `Root` can hold,
  /// ends the process.
  template <class T>
  Value(T* object) noexcept : bits_{tenure_from_object(object)} {
    if constexpr (std::is_void_v<T> || requires { requires alignof(T) == 1; }) {
      if (is_immediate()) tenure_detail_refuse_odd_value();
    }
  }

  /// Wraps the low 63 bits of an integer.
  [[nodiscard]] static Value immediate(std::int64_t number) noexcept {
    return from_bits(tenure_from_immediate(number));
  }
  /// Wraps the low 62 bits of an integer.
  [[nodiscard]] static Value integer(std::int64_t number) noexcept {
    return from_bits(tenure_from_integer(number));
  }
  /// Wraps any double, bit for bit. One that is under 1e-38 or over 1e38 in size may need a box in
  /// the heap. That is a safepoint, and throws as `make()` does.
  [[nodiscard, gnu::always_inline]] static Value real(double number) {
    const tenure_value bits = tenure_from_double(number);
    if (TENURE_UNLIKELY(bits == 0)) detail::throw_last_error();
    return from_bits(bits);
  }
  /// Wraps a value of the C API.
  [[nodiscard]] static Value from_bits(tenure_value bits) noexcept {
    Value value;
    value.bits_ = bits;
    return value;
  }

  [[nodiscard]] bool is_null() const noexcept { return bits_ == 0; }
  [[nodiscard]] bool is_immediate() const noexcept { return tenure_is_immediate(bits_); }
  /// A double's box counts. `kind()` tells that apart.
  [[nodiscard]] bool is_object() const noexcept { return !is_null() && !is_immediate(); }
  [[nodiscard]] bool is_integer() const noexcept { return tenure_is_integer(bits_); }
  [[nodiscard]] bool is_real() const noexcept { return tenure_is_double(bits_); }
  [[nodiscard]] tenure_kind kind() const noexcept { return tenure_kind_of(bits_); }
  /// As `==`, but two boxes are the same if their doubles are.
  [[nodiscard]] bool is_same(Value other) const noexcept {
    return tenure_is_same(bits_, other.bits_);
  }

  [[nodiscard]] std::int64_t as_integer() const noexcept { return tenure_to_integer(bits_); }
  [[nodiscard]] double as_real() const noexcept { return tenure_to_double(bits_); }

  /// Unwraps an immediate, extending its sign.
  [[nodiscard]] std::int64_t as_immediate() const noexcept { return tenure_to_immediate(bits_); }
  /// Unwraps a value that is null or a `T`.
  template <class T>
  [[nodiscard]] T* as() const noexcept {
    return static_cast<T*>(tenure_to_object(bits_));
  }
  /// The same value for the C API.
  [[nodiscard]] tenure_value bits() const noexcept { return bits_; }

  friend bool operator==(Value, Value) = default;

 private:
  tenure_value bits_ = 0;
};

/// A slot in a heap object that holds a `Value`. Otherwise as `Ref`.
class Slot {
 public:
  Slot() noexcept { tenure_detail_initialize(&slot_.word, detail::unset_slot); }
  [[gnu::always_inline]] Slot(Value value) noexcept {
    tenure_detail_initialize(&slot_.word, tenure_detail_encode_value(value.bits()));
  }
  Slot(const Slot& other) noexcept : Slot{other.get()} {}
  ~Slot() = default;

  [[gnu::always_inline]] Slot& operator=(Value value) noexcept {
    tenure_store_value(&slot_, value.bits());
    return *this;
  }
  [[gnu::always_inline]] Slot& operator=(const Slot& other) noexcept { return *this = other.get(); }

  /// What the slot holds.
  [[nodiscard, gnu::always_inline]] Value get() const noexcept {
    return Value::from_bits(tenure_load_value(&slot_));
  }
  [[gnu::always_inline]] operator Value() const noexcept { return get(); }

  /// Atomically writes `desired` if the slot holds `expected`. If not, updates `expected`.
  bool compare_exchange(Value& expected, Value desired) noexcept {
    tenure_value seen = expected.bits();
    const bool written = tenure_compare_exchange(&slot_, &seen, desired.bits());
    expected = Value::from_bits(seen);
    return written;
  }

 private:
  [[no_unique_address]] detail::SlotMark mark_;
  tenure_slot slot_;
};

namespace detail {
template <class T>
inline constexpr bool is_slot = std::same_as<T, Slot>;
template <class T>
inline constexpr bool is_slot<Ref<T>> = true;
}  // namespace detail

/// A `Ref` or a `Slot`.
template <class T>
concept AnySlot = detail::is_slot<T>;

/// Copies `count` slots. The ranges may overlap. A safepoint.
template <AnySlot S>
void copy_slots(S* to, const S* from, std::size_t count) noexcept {
  tenure_copy_slots(reinterpret_cast<tenure_slot*>(to), reinterpret_cast<const tenure_slot*>(from),
                    count);
}

/// Writes one value to `count` slots. A safepoint.
template <AnySlot S>
void fill_slots(S* to, std::size_t count, decltype(to->get()) value) noexcept {
  if constexpr (!std::same_as<S, Slot>) {
    if (tenure_is_immediate(tenure_from_object(value))) {  // An odd pointer is no `Value`.
      for (std::size_t index = 0; index < count; ++index) to[index] = value;
      return;
    }
  }
  tenure_fill_slots(reinterpret_cast<tenure_slot*>(to), count, Value{value}.bits());
}

/// A well-mixed number, never 0, that stays the same when the object moves. Every pointer into
/// the object gives the same one.
[[nodiscard]] inline std::uint32_t identity_hash(const void* object) noexcept {
  return tenure_identity_hash(object);
}

/// Keeps an object alive and in place up to this point, for code that reaches it only through a
/// pointer that the compiler may have moved outside it.
inline void keep_alive(const void* object) noexcept { tenure_keep_alive(object); }

}  // namespace tenure
