// How a call from the client enters the library.
#pragma once

#include <cerrno>
#include <mutex>

#include "base/report.hpp"
#include "libgc/process.hpp"
#include "runtime/preemption.hpp"

namespace tenure::libgc {

/// A thread that has used the heap. It stays attached until it unregisters or ends.
struct Member : ClientThread {
  using ClientThread::ClientThread;
  ~Member() override;

  bool is_registered = false;  ///< By the client, and not only by its use of the heap.
};

inline constinit thread_local Member* own_member TENURE_DETAIL_TLS_MODEL = nullptr;
/// Null whenever an allocation must take the slow path.
inline constinit thread_local CellAreas* own_areas TENURE_DETAIL_TLS_MODEL = nullptr;

/// Makes this thread a member, and attaches it if need be. Throws std::bad_alloc.
Member& join(Process& process);

/// Runs the client's code, which must not touch the heap, such that it holds up no collection.
void while_blocked(FunctionRef<void()> body);
/// Undoes that for `body`, or attaches a thread that is new. Throws std::bad_alloc.
void while_active(FunctionRef<void()> body);

/// Runs `body` as a running mutator that is not stopped meanwhile, and keeps `errno`. Says whether
/// there was memory for that. None of the client's code may run inside, as it may leave by
/// longjmp().
template <class Body>
[[nodiscard]] bool try_in_library(Body body) {
  const InLibrary inside;
  const int programs_error = errno;
  const auto run = [&] {
    Mutator::running()->poll();  // A thread that is mostly in here declines nearly every signal.
    body(*Process::if_started());
  };
  const bool is_done =
      if_memory_allows([&] { Mutator::running() != nullptr ? run() : while_active(run); });
  errno = programs_error;
  return is_done;
}

/// The same, for a call that has no way to fail.
template <class Body>
void in_library(Body body) {
  TENURE_CHECK(try_in_library(body), "out of memory: the process has none left outside the heap");
}

/// Keeps collections out.
[[nodiscard]] inline std::unique_lock<std::mutex> take_allocation_lock() {
  return std::unique_lock{Process::get().mutex()};
}

/// Runs the finalizers that are due, or tells the client of them, whichever it has chosen.
/// Returns whether any ran.
bool attend_to_finalizers();

}  // namespace tenure::libgc
