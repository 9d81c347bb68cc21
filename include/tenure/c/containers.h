/* Growable containers. Each is a heap object: a pointer to it belongs on the stack, in a root or in
   a slot. Every call is a safepoint. One that finds no room fails and changes nothing. Threads that
   share a container need a tenure_mutex to change it. */
#ifndef TENURE_C_CONTAINERS_H
#define TENURE_C_CONTAINERS_H

#include <tenure/c/objects.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A growable array of values. */
typedef struct tenure_vector tenure_vector;

/** A new empty vector, or null on failure. */
TENURE_API tenure_vector* tenure_vector_make(void);

/** The number of elements. */
TENURE_API size_t tenure_vector_size(const tenure_vector* vector);

/** An element. The index is not checked. */
TENURE_API tenure_value tenure_vector_get(const tenure_vector* vector, size_t index);

/** Replaces an element. The index is not checked. */
TENURE_API void tenure_vector_set(tenure_vector* vector, size_t index, tenure_value value);

/** The elements, for loops and bulk copies. Good until the vector grows. */
TENURE_API tenure_slot* tenure_vector_slots(tenure_vector* vector);

/** Adds an element at the end. */
TENURE_API tenure_status tenure_vector_push(tenure_vector* vector, tenure_value value);

/** Drops the last element and returns it, or returns null if there is none. */
TENURE_API tenure_value tenure_vector_pop(tenure_vector* vector);

/** Drops elements from the end, or adds copies of `value`. */
TENURE_API tenure_status tenure_vector_resize(tenure_vector* vector, size_t size,
                                              tenure_value value);

/** A growable string of bytes. */
typedef struct tenure_string tenure_string;

/** A new string with a copy of `size` bytes, or null on failure. */
TENURE_API tenure_string* tenure_string_make(const char* bytes, size_t size);

/** The number of bytes. */
TENURE_API size_t tenure_string_size(const tenure_string* string);

/** The bytes, followed by a null byte. They stay alive and in place while the pointer is on this
    thread's stack. Growth leaves it on the old bytes. */
TENURE_API const char* tenure_string_data(const tenure_string* string);

/** Adds `size` bytes, which may be the string's own, at the end. */
TENURE_API tenure_status tenure_string_append(tenure_string* string, const char* bytes,
                                              size_t size);

/** Drops all but the first `size` bytes, and keeps the room. */
TENURE_API void tenure_string_truncate(tenure_string* string, size_t size);

/** A hash table from values to values, which remembers the order of insertion. */
typedef struct tenure_map tenure_map;

/** Hashes a key. It may read and allocate objects, but must not change the table. */
typedef size_t (*tenure_hash_function)(tenure_value key);

/** Whether two keys are the same, under the same rules. */
typedef bool (*tenure_equal_function)(tenure_value held, tenure_value key);

/** A new empty map, or null on failure. With null functions, keys are compared by identity. */
TENURE_API tenure_map* tenure_map_make(tenure_hash_function hash, tenure_equal_function equal);

/** The number of entries. */
TENURE_API size_t tenure_map_size(const tenure_map* map);

/** Says whether `key` has a value, and if so writes it to `*value`, unless that is null. */
TENURE_API bool tenure_map_get(const tenure_map* map, tenure_value key, tenure_value* value);

/** Gives `key` a value, in place of any that it had. */
TENURE_API tenure_status tenure_map_set(tenure_map* map, tenure_value key, tenure_value value);

/** Drops the entry for `key`, and says whether there was one. */
TENURE_API bool tenure_map_remove(tenure_map* map, tenure_value key);

/** Drops every entry. */
TENURE_API void tenure_map_clear(tenure_map* map);

/** A place in a walk over a map or a weak map. It starts as all zeros, and belongs on the stack. */
typedef struct tenure_cursor {
  tenure_value key;
  tenure_value value;
  size_t position; /**< The library's own. */
} tenure_cursor;

/** Moves to the next entry, or returns false. A walk may remove keys and replace values. If it adds
    keys, it may miss entries. */
TENURE_API bool tenure_map_next(const tenure_map* map, tenure_cursor* cursor);

#ifdef __cplusplus
}
#endif

#endif
