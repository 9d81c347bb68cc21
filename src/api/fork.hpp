#pragma once

namespace tenure::gc {

/// Has every fork() in the process leave the heaps usable in its child. Only the first call does
/// anything. False if the C library had no memory for that.
bool handle_forks();

}  // namespace tenure::gc
