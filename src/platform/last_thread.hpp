// A process ends when its last thread leaves, which the library's own threads would prevent. So
// once every thread that used the library has left, a watcher looks for the program's other
// threads, and exits when there are none. It needs /proc for that.
#pragma once

namespace tenure::gc {

/// This thread uses the library. Does nothing on one of the library's own threads.
void note_program_thread();

/// Before a thread of the library's is created, and if that fails.
void note_own_thread_wanted();
void note_own_thread_refused();

[[nodiscard]] bool is_own_thread();

/// Lives on such a thread while it runs.
class OwnThread {
 public:
  OwnThread();
  OwnThread(const OwnThread&) = delete;
  OwnThread& operator=(const OwnThread&) = delete;
  ~OwnThread();
};

}  // namespace tenure::gc
