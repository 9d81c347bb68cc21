/* Threads and fibers: how they enter a heap and let its collections proceed. */
#ifndef TENURE_C_THREADS_H
#define TENURE_C_THREADS_H

#include <tenure/c/heap.h>
#include <tenure/detail/fast_paths.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Lets this thread use `heap` until the matching tenure_detach(), or until it exits. Where the
    process has one heap, a thread's first use of it does the same. Calls nest. A thread is in one
    heap at a time: entering a second leaves the first waiting, as in tenure_blocking(), until the
    thread detaches from the second. */
TENURE_API tenure_status tenure_attach(tenure_heap* heap);

/** Undoes one tenure_attach(). */
TENURE_API tenure_status tenure_detach(tenure_heap* heap);

/** Runs `call`, which may wait but touches no slot and allocates nothing. A collection then needs
   no signal to stop the thread. Objects that the caller's frames point at stay alive and in place.
 */
TENURE_API void tenure_blocking(void (*call)(void* context), void* context);

/** A safepoint, which spares a signal to a long loop that neither allocates nor loads pointers to
    objects. Loading null or an immediate does not count. */
TENURE_INLINE void tenure_poll(void) { tenure_detail_poll(); }

/** A lock whose waiters need no signal to stop them. All zero bytes are an unlocked mutex, so one
    can be a member of a heap object. Not recursive. */
typedef struct tenure_mutex {
  uint32_t state;
} tenure_mutex;

/** Takes the mutex, waiting as in tenure_blocking() if it must. */
TENURE_API void tenure_mutex_lock(tenure_mutex* mutex);

/** Takes the mutex if it is free, and says whether it did. */
TENURE_API bool tenure_mutex_try_lock(tenure_mutex* mutex);

/** Releases the mutex. */
TENURE_API void tenure_mutex_unlock(tenure_mutex* mutex);

/** A stack other than a thread's own. Any thread in the heap may switch to it, while no other
    runs it. */
typedef struct tenure_fiber tenure_fiber;

/** Registers `bytes` of memory at `lowest` as a stack. Only the part in use is ever read. */
TENURE_API tenure_fiber* tenure_fiber_create(void* lowest, size_t bytes);

/** Forgets a fiber that is not running. */
TENURE_API void tenure_fiber_destroy(tenure_fiber* fiber);

/** Leaves the current stack for `target`, or for the thread's own if that is null. `swap` makes
    the real switch, with swapcontext() for example. Returns when this stack is resumed. */
TENURE_API void tenure_fiber_switch(tenure_fiber* target, void (*swap)(void* context),
                                    void* context);

#ifdef __cplusplus
}
#endif

#endif
