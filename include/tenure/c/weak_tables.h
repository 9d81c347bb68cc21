/* Hash tables that do not keep their keys alive, with the rules of <tenure/c/containers.h>. An
   entry goes when a collection of the old generation finds its key dead. */
#ifndef TENURE_C_WEAK_TABLES_H
#define TENURE_C_WEAK_TABLES_H

#include <tenure/c/containers.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Holds at most one object for each key, for as long as something else keeps the object alive. */
typedef struct tenure_intern_table tenure_intern_table;

/** What a key means. Keys are the program's own, such as a name in any form, and are not kept. */
typedef struct tenure_intern_spec {
  size_t (*hash)(const void* key);
  bool (*matches)(const void* object, const void* key); /**< Whether it stands for the key. */
  void* (*create)(const void* key); /**< A new object, or null. It may intern other keys. */
} tenure_intern_spec;

/** A new empty table with a copy of `spec`, or null on failure. */
TENURE_API tenure_intern_table* tenure_intern_table_make(const tenure_intern_spec* spec);

/** The object for `key`, which is created if there is none. Null if that fails. */
TENURE_API void* tenure_intern(tenure_intern_table* table, const void* key);

/** The object for `key`, or null. */
TENURE_API void* tenure_intern_table_find(const tenure_intern_table* table, const void* key);

/** Counts the objects that have not been found dead, in linear time. */
TENURE_API size_t tenure_intern_table_size(const tenure_intern_table* table);

/** Maps objects, by identity, to values. An entry keeps its value alive for as long as something
    else keeps its key alive, so a value may point back at its key. */
typedef struct tenure_weak_map tenure_weak_map;

/** A new empty weak map, or null on failure. */
TENURE_API tenure_weak_map* tenure_weak_map_make(void);

/** Counts the entries whose keys have not been found dead, in linear time. */
TENURE_API size_t tenure_weak_map_size(const tenure_weak_map* map);

/** Says whether `key` has a value, and if so writes it to `*value`, unless that is null. */
TENURE_API bool tenure_weak_map_get(const tenure_weak_map* map, const void* key,
                                    tenure_value* value);

/** Gives `key`, which is an object, a value in place of any that it had. */
TENURE_API tenure_status tenure_weak_map_set(tenure_weak_map* map, const void* key,
                                             tenure_value value);

/** Drops the entry for `key`, and says whether there was one. */
TENURE_API bool tenure_weak_map_remove(tenure_weak_map* map, const void* key);

/** Drops every entry. */
TENURE_API void tenure_weak_map_clear(tenure_weak_map* map);

/** As tenure_map_next(), over the entries whose keys are alive. */
TENURE_API bool tenure_weak_map_next(const tenure_weak_map* map, tenure_cursor* cursor);

#ifdef __cplusplus
}
#endif

#endif
