/* What a heap holds and what its collector has done. */
#ifndef TENURE_C_INSPECTION_H
#define TENURE_C_INSPECTION_H

#include <stdint.h>
#include <tenure/c/heap.h>
#include <tenure/c/objects.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Totals since the heap was created, and its present size. Later releases add members at the end.
 */
typedef struct tenure_statistics {
  uint64_t collections;         /**< All that have finished; the sum of the next four. */
  uint64_t young_collections;   /**< Of the young generation. */
  uint64_t mixed_collections;   /**< Of the young generation and some old pages. */
  uint64_t old_collections;     /**< The concurrent markings of `regional`. */
  uint64_t full_collections;    /**< Of the whole heap. */
  uint64_t pause_count;         /**< Each pause is timed from its request. */
  uint64_t total_pause_ns;      /**< Their sum. */
  uint64_t p99_pause_ns;        /**< Rounded up, by less than 1%. */
  uint64_t max_pause_ns;        /**< The longest. */
  uint64_t stall_count;         /**< Waits for the collector or finalizers, other than pauses. */
  uint64_t total_stall_ns;      /**< How long threads waited in those. */
  uint64_t gc_cpu_ns;           /**< Measured on every thread that collected. */
  uint64_t allocated_bytes;     /**< Taken by threads, in areas and outside them. */
  uint64_t copied_bytes;        /**< Moved by any collection. */
  uint64_t promoted_bytes;      /**< Entered the old generation in a young collection. */
  uint64_t remembered_slots;    /**< Old slots that young collections had to visit. */
  uint64_t ephemeron_steps;     /**< Times that marking examined an ephemeron. */
  uint64_t area_refills;        /**< Thread-local areas handed out. */
  uint64_t area_wasted_bytes;   /**< Dropped from the ends of areas. */
  uint64_t outside_allocations; /**< Objects allocated outside an area. */
  uint64_t outside_bytes;       /**< Their size. */
  uint64_t used_bytes;          /**< In pages that hold objects. */
  uint64_t committed_bytes;     /**< Taken from the system for pages. */
  uint64_t capacity_bytes;      /**< How far the heap will fill before it collects or grows. */
  uint64_t max_heap_bytes;      /**< How far it may grow. */
  uint64_t external_bytes;      /**< As reported by tenure_adjust_external_bytes(). */
  uint64_t pending_finalizers;  /**< Due, and not yet run. */
  uint64_t attached_threads;    /**< Threads now in the heap. */
  uint64_t numa_nodes;          /**< Nodes that the heap keeps pages for; 1 with the policy off. */
  uint64_t p99_delay_ns;        /**< The larger of `p99_pause_ns` and that of all other delays. */
  uint64_t max_delay_ns;        /**< The longest that a thread was held up, whatever the cause. */
  uint64_t live_bytes;          /**< As the latest old or full collection found, and 0 before it. */
} tenure_statistics;

/** Fills the first `size` bytes of `statistics`; pass its sizeof. Any thread may call this. */
TENURE_API void tenure_get_statistics(const tenure_heap* heap, tenure_statistics* statistics,
                                      size_t size);

/** Writes the statistics in the text format of Prometheus, as snprintf() would: it returns their
    whole length, and writes at most `size` bytes. Returns 0 if it fails. Any thread may call it. */
TENURE_API size_t tenure_metrics(const tenure_heap* heap, char* text, size_t size);

/** Stands for every NUMA node in tenure_relocated_bytes(). */
enum { TENURE_ANY_NODE = -1 };

/** Bytes that `concurrent` has moved from one node to another, by threads running on a third. */
TENURE_API uint64_t tenure_relocated_bytes(const tenure_heap* heap, int source_node,
                                           int target_node, int worker_node);

/** The reachable objects of one type. */
typedef struct tenure_census_row {
  const char* type_name;
  uint64_t objects;
  uint64_t bytes;
} tenure_census_row;

/** Counts reachable objects in a pause, then reports each type, the most bytes first. */
TENURE_API tenure_status tenure_census(tenure_heap* heap,
                                       void (*report)(const tenure_census_row* row, void* context),
                                       void* context);

/** One object on a path from a root. */
typedef struct tenure_path_step {
  const char* type_name;
  /** For the first step, what holds it: "root", "root callback", "pin", "finalizer queue",
      "root range", "global" (also for a static or a thread-local variable), "scanned memory" or
      "stack". Null for the others. */
  const char* root_kind;
  size_t slot_offset; /**< Where the previous object points at this one; 0 for the first. */
} tenure_path_step;

/** Answers "why is this alive?" by reporting a shortest path from a root to `object`. Stacks are
    tried last, since the caller's own holds the object. */
TENURE_API tenure_status tenure_path_to(tenure_heap* heap, const void* object,
                                        void (*report)(const tenure_path_step* step, void* context),
                                        void* context);

/** Checks the heap in a pause, as `--verify` does. Returns TENURE_INVALID_ARGUMENT, with the fault
    in tenure_last_error(), if the program has broken one of the heap's rules. */
TENURE_API tenure_status tenure_verify(tenure_heap* heap);

#ifdef __cplusplus
}
#endif

#endif
