/* References held outside the heap and the stacks. */
#ifndef TENURE_C_ROOTS_H
#define TENURE_C_ROOTS_H

#include <tenure/c/heap.h>
#include <tenure/c/objects.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Holds one value from anywhere outside the heap. All zero bytes are an empty root. It may be
    moved with memcpy(), but not duplicated. */
typedef struct tenure_root {
  tenure_slot* cell;
} tenure_root;

/** Makes the root hold `value`. */
TENURE_API tenure_status tenure_root_set(tenure_root* root, tenure_value value);

/** The same, for a pointer that may be odd. tenure_root_get() gives its bits back. */
TENURE_API tenure_status tenure_root_set_pointer(tenure_root* root, const void* pointer);

/** What the root holds. May stop at a safepoint. */
TENURE_INLINE tenure_value tenure_root_get(const tenure_root* root) {
  const tenure_slot* cell = __atomic_load_n(&root->cell, __ATOMIC_ACQUIRE);
  return cell ? tenure_load_value(cell) : 0;
}

/** Empties the root and frees its cell. Any thread may call this, even after the heap is gone. */
TENURE_API void tenure_root_release(tenure_root* root);

/** Has `bytes` of memory at `start` scanned as a stack is: whatever it points at, or into, stays
    alive and in place. */
TENURE_API tenure_status tenure_add_root_range(tenure_heap* heap, const void* start, size_t bytes);

/** Undoes the tenure_add_root_range() with this `start`. */
TENURE_API tenure_status tenure_remove_root_range(tenure_heap* heap, const void* start);

/** As calloc(), but the memory is scanned as a stack is: whatever it points at, or into, in any
    heap, stays alive and in place. Any thread may call this, also while there is no heap. Gives
    null if there is no memory. */
TENURE_API void* tenure_scanned_alloc(size_t bytes);

/** As realloc(), for such memory. */
TENURE_API void* tenure_scanned_realloc(void* memory, size_t bytes);

/** As free(), for such memory. */
TENURE_API void tenure_scanned_free(void* memory);

/** What a root callback reports to. */
typedef struct tenure_root_visitor tenure_root_visitor;

/** Calls tenure_visit_roots() on the values that the program keeps in its own memory. It runs in a
    pause, on any thread, and must call nothing else in this library. */
typedef void (*tenure_root_callback)(tenure_root_visitor* visitor, void* context);

/** Reports `count` values. The collector rewrites those whose objects move. */
TENURE_API void tenure_visit_roots(tenure_root_visitor* visitor, tenure_value* values,
                                   size_t count);

/** The same, for pointers that may be odd. */
TENURE_API void tenure_visit_root_pointers(tenure_root_visitor* visitor, void** pointers,
                                           size_t count);

/** The same for one pointer of any type, such as `&frame->next_instruction`. */
#define TENURE_VISIT_ROOT(visitor, place) \
  tenure_detail_visit_root(visitor, place, true ? NULL : *(place))

/* Not for direct use. The last argument has the compiler check that the place holds a pointer. */
TENURE_INLINE void tenure_detail_visit_root(tenure_root_visitor* visitor, void* place,
                                            const void* unread) {
  (void)unread;
  tenure_visit_root_pointers(visitor, (void**)place, 1);
}

/** How a runtime's own words hold pointers. NaN-boxing may have `{.tag_mask = 0xffff000000000000,
    .tag = 0xfffc000000000000, .address_mask = 0x0000ffffffffffff}`. */
typedef struct tenure_tagging {
  uint64_t tag_mask;     /**< A word holds a pointer if these of its bits */
  uint64_t tag;          /**< are these. */
  uint64_t address_mask; /**< The bits of the address. Its other bits are zero. */
} tenure_tagging;

/** Reports `count` such words. The collector rewrites only the address in each. One that leads
   outside the heap is left alone. A run may be reported once for each of several tags. */
TENURE_API void tenure_visit_tagged_roots(tenure_root_visitor* visitor, uint64_t* words,
                                          size_t count, tenure_tagging tagging);

/** Has every collection ask `callback` for precise roots, such as a VM's own stack. */
TENURE_API tenure_status tenure_add_root_callback(tenure_heap* heap, tenure_root_callback callback,
                                                  void* context);

/** Undoes the tenure_add_root_callback() with these arguments. */
TENURE_API tenure_status tenure_remove_root_callback(tenure_heap* heap,
                                                     tenure_root_callback callback, void* context);

/** Keeps an object alive and in place until the matching tenure_unpin(). Calls nest. */
TENURE_API tenure_status tenure_pin(const void* object);

/** Undoes one tenure_pin(). */
TENURE_API tenure_status tenure_unpin(const void* object);

#ifdef __cplusplus
}
#endif

#endif
