// Invariant whole-in-child: a fork finds every heap between collections, with its world stopped and
// its locks held by the forking thread. So the child inherits nothing that is half done.
#pragma once

namespace tenure::gc {

/// On any thread. Throws std::bad_alloc only if the reserve has run out, and cannot be undone then.
void before_fork();

/// On the same thread, also if the fork failed. It starts no thread, as most children only exec.
void after_fork(bool in_child);

}  // namespace tenure::gc
