#pragma once

#include <pthread.h>

namespace tenure {

/// While this lives, pthread_cancel() waits for the program's own next cancellation point. Reading
/// a file, writing a log and joining a thread are such points, and a collection cannot be unwound.
class CancellationDeferred {
 public:
  CancellationDeferred() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
  CancellationDeferred(const CancellationDeferred&) = delete;
  CancellationDeferred& operator=(const CancellationDeferred&) = delete;
  ~CancellationDeferred() { pthread_setcancelstate(before_, nullptr); }

 private:
  int before_ = PTHREAD_CANCEL_ENABLE;
};

}  // namespace tenure
