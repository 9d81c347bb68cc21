// Which heaps this thread is in. It runs in the one that it entered last, and the others wait.
#pragma once

namespace tenure::gc {

class Mutator;
class Runtime;

/// Calls nest. A thread that exits is detached from everything. Throws std::bad_alloc.
void attach(Runtime& runtime);

/// Attaches a thread that is in no heap to the process's only one, until either ends. Returns null
/// if there is no such heap, or the thread is inside blocking(). Throws std::bad_alloc.
[[nodiscard]] Mutator* attach_by_use();

/// Returns false if the thread was not attached.
bool detach(Runtime& runtime);

/// Attaches this thread while it lives.
class Attached {
 public:
  explicit Attached(Runtime& runtime) : runtime_{runtime} { attach(runtime); }
  Attached(const Attached&) = delete;
  Attached& operator=(const Attached&) = delete;
  ~Attached() { detach(runtime_); }

 private:
  Runtime& runtime_;
};

/// Undoes all of this thread's attach() calls for a heap that is going away, and drops the threads
/// that were attached by use.
void detach_for_good(Runtime& runtime);

/// The heap that this thread entered last, even inside blocking().
[[nodiscard]] Runtime* current_runtime();

}  // namespace tenure::gc
