/* The compiler's working memory. It is registered as root ranges, so its structs can hold plain
   values, as local variables do. */
#ifndef SCHEME_ARENA_H
#define SCHEME_ARENA_H

#include <stddef.h>

/* A copy of a struct, which lasts until release_arena(). */
#define NEW(Type, ...) ((Type*)copy_to_arena(&(Type){__VA_ARGS__}, sizeof(Type)))

void* copy_to_arena(const void* original, size_t bytes);
void release_arena(void);

#endif
