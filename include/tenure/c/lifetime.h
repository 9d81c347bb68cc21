/* Weak references, ephemerons and finalizers. */
#ifndef TENURE_C_LIFETIME_H
#define TENURE_C_LIFETIME_H

#include <tenure/c/heap.h>
#include <tenure/c/objects.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A heap object that points at a target without keeping it alive. The collection that finds
    the target dead empties it, for good, before any finalizer of the target starts. */
typedef struct tenure_weak tenure_weak;

/** A new weak reference to `target`, or null on failure. A safepoint. */
TENURE_API tenure_weak* tenure_weak_make(const void* target);

/** The target, or null once it has died. */
TENURE_API void* tenure_weak_get(const tenure_weak* weak);

/** A heap object that holds a key weakly, and keeps a value alive for as long as something else
    keeps the key alive. It is emptied as a weak reference is. */
typedef struct tenure_ephemeron tenure_ephemeron;

/** A new ephemeron, or null on failure. `key` is an object. A safepoint. */
TENURE_API tenure_ephemeron* tenure_ephemeron_make(const void* key, tenure_value value);

/** The key, or null once it has died. */
TENURE_API void* tenure_ephemeron_key(const tenure_ephemeron* ephemeron);

/** Whether the key has died. Unlike tenure_ephemeron_key(), it never keeps the key alive. */
TENURE_API bool tenure_ephemeron_is_empty(const tenure_ephemeron* ephemeron);

/** The value, or null once the key has died. */
TENURE_API tenure_value tenure_ephemeron_value(const tenure_ephemeron* ephemeron);

/** Replaces the value. Does nothing once the key has died. */
TENURE_API void tenure_ephemeron_set_value(tenure_ephemeron* ephemeron, tenure_value value);

/* Not for direct use: the collections of this thread's heap that have ended. The counts wrap. */
struct tenure_detail_collections {
  uint32_t all;
  uint32_t old;
};
TENURE_API struct tenure_detail_collections tenure_detail_count_collections(void);

/** Has `finalizer` run once after `object` becomes unreachable. Until then the object and all
    that it reaches stay intact. A finalizer may allocate, and may revive them. A safepoint.

    Finalizers run in no set order, on a thread of the library's, while one of the program's waits
    in an allocation, in a collection that it asked for, or in this call. */
TENURE_API tenure_status tenure_add_finalizer(void* object, tenure_finalizer finalizer,
                                              void* context);

/** Runs the finalizers that are due on this thread, and returns how many ran, with those that ran
    unasked since the last call. From the first call on, they run unasked only if they pile up. */
TENURE_API size_t tenure_run_finalizers(tenure_heap* heap);

/** From now on, a thread runs finalizers as they fall due, beside the program. */
TENURE_API tenure_status tenure_start_finalizer_thread(tenure_heap* heap);

#ifdef __cplusplus
}
#endif

#endif
