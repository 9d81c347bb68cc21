// Threads that keep no rule: they block anywhere, never poll, and never attach.
#include "support/collectors.hpp"
#include "support/heaps.hpp"
