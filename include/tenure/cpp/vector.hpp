// A growable array in the heap.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <new>
#include <span>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include <tenure/c/threads.h>
#include <tenure/cpp/array.hpp>

namespace tenure {
namespace detail {
template <class T>
struct Loading {
  using type = T;
};
template <AnySlot S>
struct Loading<S> {
  using type = decltype(std::declval<S>().get());
};

// Calls `work(first, count)` for the parts of a run of `T`, with safepoints between them, so that
// bulk work holds up no pause.
template <class T, class Work>
void in_parts(std::size_t count, bool runs_backwards, Work work) noexcept {
  constexpr std::size_t most = std::max<std::size_t>(64 * 1024 / sizeof(T), 1);
  std::size_t done = 0;
  for (; count - done > most; done += most) {
    work(runs_backwards ? count - done - most : done, most);
    tenure_poll();
  }
  work(runs_backwards ? 0 : done, count - done);
}
}  // namespace detail

/// How a container's `T` is passed: `U*` for a `Ref<U>`, `Value` for a `Slot`, or else `T` itself.
template <class T>
using Loaded = typename detail::Loading<T>::type;

/// A growable array of whatever an `Array` holds, with the operations of `std::vector`.
///
/// Like every container here, it comes from `make()`, or is a local variable, or is a member that
/// a heap object lists in its `references`. Any call is a safepoint. One that finds no room throws
/// `OutOfMemory` and changes nothing. Threads that share a container need a `Mutex` to change it.
template <class T>
class Vector {
  static_assert(!std::is_pointer_v<T> || !std::is_class_v<std::remove_pointer_t<T>>,
                "a plain pointer in a container is not traced: use Ref<T>, or wrap a pointer to "
                "memory outside the heap in a struct");

  // Invariant spare-is-zero: elements past the size are zero, so they keep nothing alive.
  Ref<Array<T>> storage_;
  std::size_t size_ = 0;

 public:
  using value_type = T;
  using size_type = std::size_t;
  /// An iterator keeps the elements that it points into alive and in place. Growth invalidates it.
  using iterator = T*;
  using const_iterator = const T*;

  static constexpr auto references = fields(&Vector::storage_);

  /// An empty vector. Allocates nothing.
  Vector() = default;
  /// `count` copies of `value`.
  explicit Vector(std::size_t count, Loaded<T> value = {}) { resize(count, value); }
  /// The listed elements.
  Vector(std::initializer_list<Loaded<T>> values) {
    reserve(values.size());
    for (const Loaded<T>& value : values) push_back(value);
  }
  /// Copying is spelled `append()`.
  Vector(const Vector&) = delete;
  Vector& operator=(const Vector&) = delete;
  ~Vector() = default;

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  /// How many elements fit before it next grows.
  [[nodiscard]] std::size_t capacity() const noexcept { return storage_ ? storage_->size() : 0; }

  /// The first element, or null if the capacity is 0.
  [[nodiscard]] T* data() noexcept { return storage_ ? storage_->data() : nullptr; }
  [[nodiscard]] const T* data() const noexcept { return storage_ ? storage_->data() : nullptr; }
  [[nodiscard]] T* begin() noexcept { return data(); }
  [[nodiscard]] const T* begin() const noexcept { return data(); }
  [[nodiscard]] T* end() noexcept { return data() + size_; }
  [[nodiscard]] const T* end() const noexcept { return data() + size_; }
  [[nodiscard]] auto rbegin() noexcept { return std::reverse_iterator{end()}; }
  [[nodiscard]] auto rbegin() const noexcept { return std::reverse_iterator{end()}; }
  [[nodiscard]] auto rend() noexcept { return std::reverse_iterator{begin()}; }
  [[nodiscard]] auto rend() const noexcept { return std::reverse_iterator{begin()}; }

  /// An element. The index is not checked.
  T& operator[](std::size_t index) noexcept { return (*storage_)[index]; }
  const T& operator[](std::size_t index) const noexcept { return (*storage_)[index]; }
  /// An element. Throws `std::out_of_range`.
  [[nodiscard]] T& at(std::size_t index) { return (*this)[checked(index)]; }
  [[nodiscard]] const T& at(std::size_t index) const { return (*this)[checked(index)]; }
  /// The first and last elements of a vector that is not empty.
  [[nodiscard]] T& front() noexcept { return (*this)[0]; }
  [[nodiscard]] const T& front() const noexcept { return (*this)[0]; }
  [[nodiscard]] T& back() noexcept { return (*this)[size_ - 1]; }
  [[nodiscard]] const T& back() const noexcept { return (*this)[size_ - 1]; }

  /// Makes room for `count` elements. Growth at least doubles the capacity.
  void reserve(std::size_t count) {
    if (count > capacity()) reallocate(std::max(count, 2 * capacity()));
  }
  /// Gives up the room that no element uses.
  void shrink_to_fit() {
    if (size_ < capacity()) reallocate(size_);
  }
  /// Drops elements from the end, or adds copies of `value`.
  void resize(std::size_t count, Loaded<T> value = {}) {
    reserve(count);
    if (count <= size_) return truncate(count);
    if (!is_null(value)) fill(end(), count - size_, value);  // Invariant spare-is-zero.
    size_ = count;
  }
  /// Drops every element, and keeps the capacity.
  void clear() noexcept { truncate(0); }

  /// Adds an element at the end.
  void push_back(Loaded<T> value) {
    reserve(size_ + 1);
    (*this)[size_] = value;
    ++size_;
  }
  /// Adds copies of `elements`, which may be this vector's own, at the end.
  void append(std::span<const T> elements) {
    reserve(size_ + elements.size());
    copy(end(), elements.data(), elements.size());
    size_ += elements.size();
  }
  /// Drops the last element of a vector that is not empty.
  void pop_back() noexcept { truncate(size_ - 1); }

  /// Adds an element before `position`, and returns where it is.
  T* insert(const T* position, Loaded<T> value) {
    const std::size_t index = index_of(position);
    push_back(value);
    T* const gap = begin() + std::min(index, size_ - 1);  // A destructor may have shortened it.
    copy(gap + 1, gap, size_ - 1 - index_of(gap));
    *gap = value;
    return gap;
  }
  /// Drops a range of elements, and returns where the next one now is.
  T* erase(const T* first, const T* last) noexcept {
    T* const gap = begin() + index_of(first);
    const std::size_t following = size_ - index_of(last);
    copy(gap, last, following);
    truncate(index_of(gap) + following);
    return gap;
  }
  /// The same, for one element.
  T* erase(const T* position) noexcept { return erase(position, position + 1); }

  /// Exchanges the contents of two vectors, in constant time.
  void swap(Vector& other) noexcept {
    std::swap(storage_, other.storage_);
    std::swap(size_, other.size_);
  }

 private:
  static void copy(T* to, const T* from, std::size_t count) noexcept {
    if (count == 0) return;
    if constexpr (AnySlot<T>) {
      copy_slots(to, from, count);
    } else if constexpr (!std::is_trivially_copyable_v<T>) {
      const bool runs_backwards = std::less<const T*>{}(from, to);
      detail::in_parts<T>(count, runs_backwards, [&](std::size_t first, std::size_t part) {
        const T* const end = from + first + part;
        runs_backwards ? std::copy_backward(from + first, end, to + first + part)
                       : std::copy(from + first, end, to + first);
      });
    } else {
      detail::in_parts<T>(count, std::less<const T*>{}(from, to),
                          [&](std::size_t first, std::size_t part) {
                            __builtin_memmove(to + first, from + first, part * sizeof(T));
                          });
    }
  }

  static bool is_null(const Loaded<T>& value) noexcept {
    if constexpr (AnySlot<T>) return value == nullptr;
    return false;
  }

  static void fill(T* to, std::size_t count, Loaded<T> value) noexcept {
    if constexpr (AnySlot<T>) {
      fill_slots(to, count, value);
    } else {
      detail::in_parts<T>(count, false, [&](std::size_t first, std::size_t part) {
        std::fill_n(to + first, part, value);
      });
    }
  }

  [[nodiscard]] std::size_t index_of(const T* position) const noexcept {
    return static_cast<std::size_t>(position - begin());
  }

  [[nodiscard]] std::size_t checked(std::size_t index) const {
    if (index >= size_) throw std::out_of_range{"tenure::Vector::at: the index is past the end"};
    return index;
  }

  void truncate(std::size_t count) noexcept {
    if (count == size_) return;
    if constexpr (AnySlot<T>) {
      fill(begin() + count, size_ - count, {});
    } else if constexpr (!std::is_trivially_copyable_v<T>) {
      alignas(T) static constexpr std::byte zeros[sizeof(T)]{};  // A new `T` might not be all null.
      fill(begin() + count, size_ - count, *std::launder(reinterpret_cast<const T*>(zeros)));
    } else {
      T* const rest = begin() + count;
      detail::in_parts<T>(size_ - count, false, [&](std::size_t first, std::size_t part) {
        __builtin_memset(static_cast<void*>(rest + first), 0, part * sizeof(T));
      });
    }
    size_ = count;
  }

  // A destructor that runs during the allocation may add elements.
  [[gnu::noinline]] void reallocate(std::size_t new_capacity) {
    const std::size_t old_size = size_;
    Array<T>* const storage = new_capacity == 0 ? nullptr : make_array<T>(new_capacity);
    if (size_ > old_size) return reallocate(new_capacity + (size_ - old_size));
    if (storage != nullptr) copy(storage->data(), data(), size_);
    storage_ = storage;
  }
};

}  // namespace tenure
