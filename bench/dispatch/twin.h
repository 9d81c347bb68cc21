/* The few lines in which the interpreter on Tenure differs from its twin on raw pointers, which
   never frees anything. Both have the same values. */
#ifndef TENURE_BENCH_TWIN_H
#define TENURE_BENCH_TWIN_H

#include <stdlib.h>

#include <tenure/tenure.h>

/* Every object is a word for the interpreter's own use, a length, and slots or bytes. */
typedef struct Header {
  size_t kind;
  size_t length;
} Header;

#ifdef ON_RAW_POINTERS

typedef tenure_value Slot;
#define LOAD(slot) (slot)
#define LOAD_OBJECT(slot) tenure_to_object(slot)
#define STORE(slot, value) ((slot) = (value))
#define POLL() ((void)0)

static inline void start_heap(tenure_root_callback visit_roots) { (void)visit_roots; }

static inline void* allocate(size_t length, bool has_slots) {
  Header* object = calloc(1, sizeof(Header) + length * (has_slots ? sizeof(Slot) : 1));
  if (object) object->length = length;
  return object;
}

#else

typedef tenure_slot Slot;
#define LOAD(slot) tenure_load_value(&(slot))
#define LOAD_OBJECT(slot) tenure_load(&(slot))
#define STORE(slot, value) tenure_store_value(&(slot), value)
#define POLL() tenure_poll()

static const tenure_type* types[2];

static inline void start_heap(tenure_root_callback visit_roots) {
  for (int has_slots = 0; has_slots < 2; ++has_slots) {
    types[has_slots] =
        tenure_define_type(&(tenure_type_spec){.name = has_slots ? "slots" : "bytes",
                                               .size = sizeof(Header),
                                               .element_size = has_slots ? sizeof(Slot) : 1,
                                               .elements_are_slots = has_slots,
                                               .plain_data = true,
                                               .length_offset = offsetof(Header, length)});
  }
  tenure_heap* heap = tenure_heap_create(NULL);
  if (!heap || tenure_add_root_callback(heap, visit_roots, NULL) != TENURE_OK) abort();
}

static inline void* allocate(size_t length, bool has_slots) {
  return tenure_make_array(types[has_slots], length);
}

#endif
#endif
