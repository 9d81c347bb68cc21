/* Heaps: creating them, collecting them and sizing them. */
#ifndef TENURE_C_HEAP_H
#define TENURE_C_HEAP_H

#include <stddef.h>
#include <sys/types.h>
#include <tenure/c/status.h>
#include <tenure/detail/early_start.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A garbage-collected heap. A process may hold several. */
typedef struct tenure_heap tenure_heap;

/** Creates a heap and attaches this thread. `options` is text such as "--heap=1g", or null; it
    overrides TENURE_OPTIONS. */
TENURE_API tenure_heap* tenure_heap_create(const char* options);

/** Runs every finalizer that has not yet run, then frees the heap. Other threads must have
    detached or exited. Roots that outlive the heap read as null. */
TENURE_API void tenure_heap_destroy(tenure_heap* heap);

/** The heap that this thread is in, or null. */
TENURE_API tenure_heap* tenure_current_heap(void);

/** "serial", "parallel", "regional" or "concurrent". */
TENURE_API const char* tenure_collector_name(const tenure_heap* heap);

/** Returns after a collection of the whole heap that began after the call. */
TENURE_API tenure_status tenure_collect(tenure_heap* heap);

/** Returns after a collection of the young generation that began after the call. */
TENURE_API tenure_status tenure_collect_young(tenure_heap* heap);

/** Waits for the end of any collection that is running beside the program. */
TENURE_API tenure_status tenure_finish_collection(tenure_heap* heap);

/** Collects the whole heap and gives its free memory back to the system. */
TENURE_API tenure_status tenure_trim(tenure_heap* heap);

/** Reports memory outside the heap that objects have come to own (positive) or have released
    (negative). Growth brings collections forward. A safepoint when positive. */
TENURE_API tenure_status tenure_adjust_external_bytes(ptrdiff_t change);

/** Starts a flight recording into `path`, ending any earlier one. */
TENURE_API tenure_status tenure_start_recording(tenure_heap* heap, const char* path);

/** Ends the flight recording, if there is one, and completes its file. */
TENURE_API tenure_status tenure_stop_recording(tenure_heap* heap);

/** The same as fork(), whose child can go on using every heap. Returns -1 on failure. */
TENURE_API pid_t tenure_fork(void);

#ifdef __cplusplus
}
#endif

#endif
