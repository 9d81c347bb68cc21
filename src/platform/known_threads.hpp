// The threads whose thread-local variables are roots: each one from its first attachment to any
// heap until it exits. So such a variable keeps its object between two attachments.
#pragma once

#include <pthread.h>

#include <array>

#include "base/address.hpp"
#include "base/function_ref.hpp"

namespace tenure::gc {

/// Thread-local variables of the library, which are no roots.
using OwnState = std::array<Range, 2>;

struct KnownThread {
  pthread_t handle{};
  OwnState own_state;
};

/// Only a thread's first call counts.
void remember_this_thread(const OwnState& own_state);
/// A thread that was remembered must call this as it exits.
void forget_this_thread();
/// For the child of a fork, before it starts any thread.
void remember_only_this_thread();

/// None of them exits meanwhile. A pause may call it.
void for_each_known_thread(FunctionRef<void(const KnownThread&)> visit);

}  // namespace tenure::gc
