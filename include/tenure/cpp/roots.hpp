// References held outside the heap and the stacks.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <span>
#include <utility>

#include <tenure/c/roots.h>
#include <tenure/cpp/heap.hpp>
#include <tenure/cpp/slots.hpp>

namespace tenure {

/// Holds a `Value` from anywhere outside the heap. Any thread may move or destroy one, even after
/// its heap is gone; reading, writing and copying need an attached thread.
class ValueRoot {
 public:
  ValueRoot() = default;
  ValueRoot(Value value) { *this = value; }
  ValueRoot(const ValueRoot& other) : ValueRoot{other.get()} {}
  ValueRoot(ValueRoot&& other) noexcept : root_{std::exchange(other.root_, {})} {}
  ~ValueRoot() {
    if (root_.cell != nullptr) tenure_root_release(&root_);
  }

  ValueRoot& operator=(Value value) {
    detail::check(tenure_root_set(&root_, value.bits()));
    return *this;
  }
  ValueRoot& operator=(const ValueRoot& other) { return *this = other.get(); }
  ValueRoot& operator=(ValueRoot&& other) noexcept {
    ValueRoot taken{std::move(other)};
    std::swap(root_, taken.root_);
    return *this;
  }

  /// What the root holds. May stop at a safepoint.
  [[nodiscard]] Value get() const noexcept { return Value::from_bits(tenure_root_get(&root_)); }

 private:
  template <class T>
  friend class Root;

  tenure_root root_{};
};

/// Holds a `T*` from anywhere outside the heap, with the operations of a `Ref` and the rules of a
/// `ValueRoot`.
template <class T>
class Root {
 public:
  Root() = default;
  Root(std::nullptr_t) noexcept {}
  Root(T* object) { *this = object; }
  Root(const Root& other) : Root{other.get()} {}
  Root(Root&&) noexcept = default;
  Root(const Ref<T>& slot) : Root{slot.get()} {}
  template <class U>
  Root(const Ref<U>& slot) requires std::convertible_to<U*, T*> : Root{slot.get()} {}
  template <class U>
  Root(const Root<U>& other) requires std::convertible_to<U*, T*> : Root{other.get()} {}
  ~Root() = default;

  Root& operator=(T* object) {
    detail::check(tenure_root_set_pointer(&root_.root_, object));
    return *this;
  }
  Root& operator=(const Root& other) { return *this = other.get(); }
  Root& operator=(Root&&) noexcept = default;
  Root& operator=(std::nullptr_t) { return *this = static_cast<T*>(nullptr); }
  template <class U>
  Root& operator=(const Ref<U>& slot) requires std::convertible_to<U*, T*> {
    return *this = slot.get();
  }
  template <class U>
  Root& operator=(const Root<U>& other) requires std::convertible_to<U*, T*> {
    return *this = other.get();
  }

  /// The object. It stays alive and in place while the pointer is on this thread's stack.
  [[nodiscard]] T* get() const noexcept { return root_.get().template as<T>(); }
  operator T*() const noexcept { return get(); }
  T* operator->() const noexcept { return get(); }
  decltype(auto) operator*() const noexcept { return *get(); }
  explicit operator bool() const noexcept { return get() != nullptr; }

 private:
  ValueRoot root_;
};

/// Has memory scanned as a stack is while the guard lives: whatever it points at, or into, stays
/// alive and in place.
class RootRange {
 public:
  RootRange(Heap& heap, const void* start, std::size_t bytes)
      : heap_{heap.handle()}, start_{start} {
    detail::check(tenure_add_root_range(heap_, start, bytes));
  }
  RootRange(const RootRange&) = delete;
  RootRange& operator=(const RootRange&) = delete;
  ~RootRange() { tenure_remove_root_range(heap_, start_); }

 private:
  tenure_heap* heap_;
  const void* start_;
};

using Tagging = tenure_tagging;

/// What a `RootCallback` reports to. The collector rewrites the values whose objects move.
class RootVisitor {
 public:
  explicit RootVisitor(tenure_root_visitor* visitor) : visitor_{visitor} {}

  void visit(std::span<Value> values) const {
    tenure_visit_roots(visitor_, reinterpret_cast<tenure_value*>(values.data()), values.size());
  }
  template <class T>
  void visit(T*& object) const {
    tenure_visit_root_pointers(visitor_, static_cast<void**>(static_cast<void*>(&object)), 1);
  }
  template <class T>
  void visit(std::span<T*> objects) const {
    tenure_visit_root_pointers(visitor_, static_cast<void**>(static_cast<void*>(objects.data())),
                               objects.size());
  }
  void visit(Value& value) const { visit({&value, 1}); }
  /// For a runtime's own words, as in NaN-boxing. Only the address in each is rewritten.
  void visit(std::span<std::uint64_t> words, Tagging tagging) const {
    tenure_visit_tagged_roots(visitor_, words.data(), words.size(), tagging);
  }

 private:
  tenure_root_visitor* visitor_;
};

/// Has every collection ask a function for precise roots while the guard lives. The function runs
/// in a pause, on any thread, and must call nothing in this library but its visitor.
class RootCallback {
 public:
  RootCallback(Heap& heap, std::function<void(RootVisitor)> report)
      : heap_{heap.handle()}, report_{std::move(report)} {
    detail::check(tenure_add_root_callback(heap_, &call, this));
  }
  RootCallback(const RootCallback&) = delete;
  RootCallback& operator=(const RootCallback&) = delete;
  ~RootCallback() { tenure_remove_root_callback(heap_, &call, this); }

 private:
  static void call(tenure_root_visitor* visitor, void* self) noexcept {
    static_cast<RootCallback*>(self)->report_(RootVisitor{visitor});
  }

  tenure_heap* heap_;
  std::function<void(RootVisitor)> report_;
};

/// Keeps an object alive and in place until the matching `unpin()`. Calls nest.
inline void pin(const void* object) { detail::check(tenure_pin(object)); }

/// Undoes one `pin()`.
inline void unpin(const void* object) { detail::check(tenure_unpin(object)); }

}  // namespace tenure
