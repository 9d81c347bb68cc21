/* Types, allocation, and the slots that hold references. */
#ifndef TENURE_C_OBJECTS_H
#define TENURE_C_OBJECTS_H

#include <tenure/c/status.h>
#include <tenure/detail/fast_paths.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Null, a pointer to an object, or a 63-bit immediate, which may stand for an integer or a double:
   see numbers.h. Like a pointer, it belongs on the stack or in a root; in an object, it goes in a
   slot. Equal values compare equal with `==`. */
typedef uintptr_t tenure_value;

/** A member of a heap object that holds a value. Use it only through the functions below. */
typedef struct tenure_slot {
  uintptr_t word;
} tenure_slot;

/** Wraps null, or an even pointer to or into an object. An odd one would be an immediate. */
TENURE_INLINE tenure_value tenure_from_object(const void* object) { return (uintptr_t)object; }

/** Wraps the low 63 bits of an integer. */
TENURE_INLINE tenure_value tenure_from_immediate(int64_t immediate) {
  return (uintptr_t)immediate << 1 | TENURE_DETAIL_IMMEDIATE_BIT;
}

/** Whether the value is an immediate, and so neither an object nor null. */
TENURE_INLINE bool tenure_is_immediate(tenure_value value) {
  return (value & TENURE_DETAIL_IMMEDIATE_BIT) != 0;
}

/** Unwraps a value that is not an immediate. */
TENURE_INLINE void* tenure_to_object(tenure_value value) { return (void*)value; }

/** Unwraps an immediate, extending its sign. */
TENURE_INLINE int64_t tenure_to_immediate(tenure_value value) { return (int64_t)value >> 1; }

/** Runs once, some time after `object` became unreachable. */
typedef void (*tenure_finalizer)(void* object, void* context);

/** The most alignment that a type can have. */
enum { TENURE_MAX_ALIGNMENT = 64 };

/** A member's name, by which `tenure inspect` and recordings say what holds an object. */
typedef struct tenure_member {
  const char* name;
  size_t offset;
  size_t size;
} tenure_member;

/** The layout of a kind of object. Members left zero mean "none". */
typedef struct tenure_type_spec {
  const char* name;           /**< Shown by the verifier, the census and recordings. */
  size_t size;                /**< Bytes, not counting a trailing array. */
  const size_t* slot_offsets; /**< The offsetof() of each slot in those bytes. */
  size_t slot_count;
  /** Bytes per element of a trailing array that starts at `size`. Such an object must have a
      size_t at `length_offset`, which the library sets to the array's length and the program never
     changes. */
  size_t element_size;
  bool elements_are_slots; /**< Each element is a tenure_slot. */
  bool immovable;          /**< Its objects keep their addresses. */
  uintptr_t tag;           /**< The program's own; tenure_tag_of() gives it back. */
  bool uncopyable;         /**< tenure_clone() refuses its objects, as they own something. */
  size_t alignment;        /**< A power of two, up to TENURE_MAX_ALIGNMENT. Never less than 8. */
  /** Slots will point into its objects. The collector finds that out for itself, unless the word
      before the first such place is a copy of a header. This rules out even that. */
  bool inner_pointers;
  /** Its only references to the heap are the slots that it lists. Otherwise pauses search its
      objects for forgotten slots and plain pointers, and hold in place what those point at. */
  bool plain_data;
  /** The offsetof() of the array's length, so that a header can come first. */
  size_t length_offset;
  /** For elements that are structs: the offsetof() of each slot in one. */
  const size_t* element_slot_offsets;
  size_t element_slot_count;
  const tenure_member* members; /**< One that is not named here is shown by its offset. */
  size_t member_count;
} tenure_type_spec;

/** A defined type. It serves every heap, and lasts as long as the process. */
typedef struct tenure_type tenure_type;

/** Checks and copies `spec`. Needs no heap. A process can define 65,535 types. */
TENURE_API const tenure_type* tenure_define_type(const tenure_type_spec* spec);

/** The type of an object. Here and below, a pointer into an object stands for all of it. */
TENURE_API const tenure_type* tenure_type_of(const void* object);

/** The name that a type was defined with. */
TENURE_API const char* tenure_type_name(const tenure_type* type);

/** Whether an object is of exactly this type. This one needs a pointer to its start. */
TENURE_INLINE bool tenure_has_type(const void* object, const tenure_type* type) {
  const uint64_t header = __atomic_load_n((const uint64_t*)object - 1, __ATOMIC_RELAXED);
  return (uint32_t)(header ^ type->header) >> 16 == 0;
}

/** The tag that an object's type was defined with. */
TENURE_API uintptr_t tenure_tag_of(const void* object);

/** As tenure_type_of(), with no call, for a pointer to an object's start. */
TENURE_INLINE const tenure_type* tenure_type_at(const void* start) {
  const uint32_t index =
      (uint32_t)__atomic_load_n((const uint64_t*)start - 1, __ATOMIC_RELAXED) >> 16;
  return (const tenure_type*)((uintptr_t)tenure_detail_types +
                              (uintptr_t)index * TENURE_DETAIL_TYPE_BYTES);
}

/** The same for tenure_tag_of(). */
TENURE_INLINE uintptr_t tenure_tag_at(const void* start) { return tenure_type_at(start)->tag; }

/** A zeroed object, aligned as its type asks, or null. A safepoint. */
TENURE_INLINE void* tenure_make(const tenure_type* type) {
  return tenure_detail_allocate(type, tenure_detail_object_bytes(type->inline_bytes));
}

/** As tenure_make(), for a type with a trailing array. */
TENURE_INLINE void* tenure_make_array(const tenure_type* type, size_t length) {
  return tenure_detail_allocate_array(type, type->inline_bytes, type->element_bytes,
                                      type->length_offset, length, type->doubtful_words != 0);
}

/** A new object with the type, bytes and slots of `object`, or null. It has an identity hash of its
    own, and no finalizer. The result points as far into it as `object` does. Refuses containers,
    weak references, and types that are immovable or uncopyable. A safepoint. */
TENURE_API void* tenure_clone(const void* object);

/** The same, but with a trailing array of `length` elements. Those past the old ones are zero. This
    is how an array of structs grows. */
TENURE_API void* tenure_clone_resized(const void* object, size_t length);

/** Reads a slot that holds no immediate. May stop at a safepoint. */
TENURE_INLINE void* tenure_load(const tenure_slot* slot) {
  return (void*)tenure_detail_load(&slot->word);
}

/** Reads any slot. May stop at a safepoint. */
TENURE_INLINE tenure_value tenure_load_value(const tenure_slot* slot) {
  return tenure_detail_load_value(&slot->word);
}

/** Writes null, or a pointer to any byte of an object or to its end. If that may be odd, read the
    slot only with tenure_load(). */
TENURE_INLINE void tenure_store(tenure_slot* slot, const void* object) {
  tenure_detail_store(&slot->word, (uintptr_t)object);
}

/** Writes any value. Bits that are none, such as a plain double's, end the process with a message.
 */
TENURE_INLINE void tenure_store_value(tenure_slot* slot, tenure_value value) {
  tenure_detail_store_value(&slot->word, value);
}

/** Atomically writes `desired` if the slot holds `*expected`, and says whether it did. If not,
    `*expected` becomes what the slot held. Never fails spuriously. A safepoint. */
TENURE_API bool tenure_compare_exchange(tenure_slot* slot, tenure_value* expected,
                                        tenure_value desired);

/** The same, for a slot that holds no immediate. The pointers may be odd. */
TENURE_API bool tenure_compare_exchange_pointer(tenure_slot* slot, void** expected,
                                                const void* desired);

/** Copies `count` slots. The ranges may overlap. A safepoint. */
TENURE_API void tenure_copy_slots(tenure_slot* to, const tenure_slot* from, size_t count);

/** Writes one value to `count` slots. A safepoint. */
TENURE_API void tenure_fill_slots(tenure_slot* to, size_t count, tenure_value value);

/** A well-mixed number, never 0, that stays the same when the object moves. */
TENURE_API uint32_t tenure_identity_hash(const void* object);

/** Keeps an object alive and in place up to this point, for code that reaches it only through a
    pointer that the compiler may have moved outside it. */
TENURE_INLINE void tenure_keep_alive(const void* object) { __asm__ volatile("" : : "r"(object)); }

/* Not for direct use. */
TENURE_API __attribute__((cold, noreturn)) void tenure_detail_refuse_odd_value(void);

#ifdef __cplusplus
}
#endif

#endif
