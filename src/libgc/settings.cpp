// The interface's variables, and the calls that only set or get something.
#include <csignal>

#include "libgc/entry.hpp"

using namespace tenure;
using namespace tenure::libgc;

// NOLINTBEGIN(readability-identifier-naming,bugprone-macro-parentheses)
int GC_all_interior_pointers = 1;
int GC_dont_gc = 0;
int GC_finalize_on_demand = 0;
int GC_no_dls = 0;
int GC_parallel = 0;
Word GC_gc_no = 0;
char* GC_stackbottom = nullptr;
void* GC_least_plausible_heap_addr = nullptr;
void* GC_greatest_plausible_heap_addr = nullptr;
Action GC_finalizer_notifier = nullptr;
// A client's callback calls the one that it has replaced.
Action GC_push_other_roots = [] { Process::get().push_stacks(); };
OutOfMemoryHandler GC_oom_fn = [](std::size_t) -> void* { return nullptr; };

#define LIBGC_ACCESSORS(name)                                                                  \
  LIBGC_API void GC_set_##name(decltype(GC_##name) value) { store_relaxed(GC_##name, value); } \
  LIBGC_API decltype(GC_##name) GC_get_##name() { return load_relaxed(GC_##name); }

LIBGC_ACCESSORS(all_interior_pointers)
LIBGC_ACCESSORS(finalize_on_demand)
LIBGC_ACCESSORS(finalizer_notifier)
LIBGC_ACCESSORS(no_dls)
LIBGC_ACCESSORS(oom_fn)
LIBGC_ACCESSORS(push_other_roots)

// A hint tunes a policy that Tenure does not have. Its value is kept, and has no effect.
#define LIBGC_HINT(type, name, initial) \
  LIBGC_API type GC_##name;             \
  type GC_##name = initial;             \
  LIBGC_ACCESSORS(name)

LIBGC_HINT(int, dont_expand, 0)
LIBGC_HINT(int, dont_precollect, 0)
LIBGC_HINT(Word, free_space_divisor, 3)
LIBGC_HINT(int, full_freq, 19)
LIBGC_HINT(Word, max_retries, 0)
LIBGC_HINT(Word, time_limit, 999'999)
// What a finalizer can reach is always kept, which is safe whichever way this is set.
LIBGC_HINT(int, java_finalization, 1)
// NOLINTEND(readability-identifier-naming,bugprone-macro-parentheses)

LIBGC_API void GC_set_allocd_bytes_per_finalizer(Word /*hint*/) {}
LIBGC_API void GC_set_force_unmap_on_gcollect(int /*hint*/) {}
LIBGC_API void GC_set_min_bytes_allocd(std::size_t /*hint*/) {}
LIBGC_API void GC_enable_incremental() {}
LIBGC_API int GC_is_incremental_mode() { return 0; }
// Only an incremental collection would need to hear of a store.
LIBGC_API void GC_end_stubborn_change(const void* /*object*/) {}
LIBGC_API void GC_ptr_store_and_dirty(void* place, const void* value) {
  *static_cast<const void**>(place) = value;
}

// Every fork is handled, so a client has nothing to ask for, and nothing to do around one.
LIBGC_API void GC_set_handle_fork(int /*mode*/) {}
LIBGC_API void GC_atfork_prepare() {}
LIBGC_API void GC_atfork_parent() {}
LIBGC_API void GC_atfork_child() {}

// Threads are stopped with another signal. Clients ask only to keep clear of these.
LIBGC_API int GC_get_suspend_signal() { return SIGPWR; }
LIBGC_API int GC_get_thr_restart_signal() { return SIGXCPU; }

LIBGC_API Word GC_get_gc_no() { return load_relaxed(GC_gc_no); }
LIBGC_API int GC_get_parallel() { return GC_parallel; }
LIBGC_API void GC_set_markers_count(unsigned count) { settings.markers.store(count); }

LIBGC_API void GC_set_start_callback(Action callback) { settings.on_start.store(callback); }
LIBGC_API Action GC_get_start_callback() { return settings.on_start.load(); }

using StepHandler = void (*)(Step);
LIBGC_API void GC_set_on_collection_event(StepHandler handler) { settings.on_step.store(handler); }
LIBGC_API StepHandler GC_get_on_collection_event() { return settings.on_step.load(); }

LIBGC_API void GC_set_warn_proc(WarningHandler handler) { settings.on_warning.store(handler); }
LIBGC_API WarningHandler GC_get_warn_proc() { return settings.on_warning.load(); }
LIBGC_API void GC_ignore_warn_proc(char* /*format*/, Word /*argument*/) {}

// A call that the client's compiler cannot see through, which keeps its argument alive.
LIBGC_API void GC_noop1(Word /*kept*/) {}

// Inkscape links these, and calls them only when asked to debug the collector.
#define LIBGC_REFUSED(name)                                                         \
  LIBGC_API void name() {                                                           \
    fail(#name "(): Tenure has no debugging allocator; try --poison and --verify"); \
  }

LIBGC_REFUSED(GC_debug_free)
LIBGC_REFUSED(GC_debug_malloc)
LIBGC_REFUSED(GC_debug_malloc_atomic)
LIBGC_REFUSED(GC_debug_malloc_uncollectable)
LIBGC_REFUSED(GC_debug_register_finalizer_ignore_self)
