// Which heaps this thread is in. It runs in the one that it entered last, and the others wait.
#pragma once

namespace tenure::gc {

class Runtime;

/// Calls nest. A thread that exits is detached from everything. Throws std::bad_alloc.
void attach(Runtime& runtime);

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

/// Undoes all of this thread's attach() calls for a heap that is going away.
void detach_for_good(Runtime& runtime);

/// The heap that this thread entered last, even inside blocking().
[[nodiscard]] Runtime* current_runtime();

}  // namespace tenure::gc
