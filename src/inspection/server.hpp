// Answers `tenure inspect`, one client at a time, on a thread that exists only while there are any.
#pragma once

#include "inspection/subject.hpp"

namespace tenure::inspection {

// No caller may be a running mutator.

/// Once the heap is fully made. Throws std::bad_alloc.
void offer(Subject& subject);
/// Before it is taken apart. Waits for any request that is being carried out, but for no client.
void withdraw(Subject& subject);

}  // namespace tenure::inspection
