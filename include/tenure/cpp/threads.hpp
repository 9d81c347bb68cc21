// Threads and fibers: how they enter a heap and let its collections proceed.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include <tenure/c/threads.h>
#include <tenure/cpp/heap.hpp>

namespace tenure {
namespace detail {
template <class Callable>
void call(void* callable) {
  (*static_cast<Callable*>(callable))();
}
}  // namespace detail

/// Lets this thread use a heap while the guard lives. Where the process has one heap, a thread
/// needs none. Guards nest. A thread is in one heap at a time: entering a second leaves the first
/// waiting, as in `blocking()`.
class Attach {
 public:
  explicit Attach(Heap& heap) : heap_{heap.handle()} { detail::check(tenure_attach(heap_)); }
  Attach(const Attach&) = delete;
  Attach& operator=(const Attach&) = delete;
  ~Attach() { tenure_detach(heap_); }

 private:
  tenure_heap* heap_;
};

/// Runs code that may wait but touches no slot and allocates nothing, and returns its result.
/// A collection then needs no signal to stop the thread. Objects that the caller's frames point at
/// stay alive and in place.
template <class Callable>
std::invoke_result_t<Callable&> blocking(Callable&& callable) {
  using Result = std::invoke_result_t<Callable&>;
  if constexpr (std::is_void_v<Result>) {
    auto run = [&] { std::invoke(callable); };
    tenure_blocking(&detail::call<decltype(run)>, &run);
  } else {
    struct Returned {  // Lets the optional hold a reference too.
      Result result;
    };
    std::optional<Returned> returned;
    auto run = [&] { returned.emplace(Returned{std::invoke(callable)}); };
    tenure_blocking(&detail::call<decltype(run)>, &run);
    return std::forward<Result>(returned->result);
  }
}

/// A safepoint, which spares a signal to a long loop that neither allocates nor loads pointers to
/// objects. Loading null or an immediate does not count.
inline void poll() noexcept { tenure_poll(); }

/// A lock whose waiters need no signal to stop them. It can be a member of a heap object.
class Mutex {
 public:
  Mutex() = default;
  Mutex(const Mutex&) = delete;
  Mutex& operator=(const Mutex&) = delete;
  ~Mutex() = default;

  void lock() noexcept { tenure_mutex_lock(&mutex_); }
  [[nodiscard]] bool try_lock() noexcept { return tenure_mutex_try_lock(&mutex_); }
  void unlock() noexcept { tenure_mutex_unlock(&mutex_); }

 private:
  tenure_mutex mutex_{};
};

/// Registers memory as a stack while it lives. Only the part in use is ever read. Any thread in the
/// heap may switch to it, while no other runs it.
class Fiber {
 public:
  Fiber(void* lowest, std::size_t bytes)
      : fiber_{detail::check(tenure_fiber_create(lowest, bytes)), &tenure_fiber_destroy} {}

  /// Leaves the current stack for this fiber. `swap` makes the real switch, with `swapcontext()`
  /// for example. Returns when the current stack is resumed.
  template <class Swap>
  void switch_to(Swap swap) {
    tenure_fiber_switch(fiber_.get(), &detail::call<Swap>, &swap);
  }
  /// The same, for the thread's own stack.
  template <class Swap>
  static void switch_to_thread(Swap swap) {
    tenure_fiber_switch(nullptr, &detail::call<Swap>, &swap);
  }

 private:
  std::unique_ptr<tenure_fiber, void (*)(tenure_fiber*)> fiber_;
};

}  // namespace tenure
