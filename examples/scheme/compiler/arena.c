#include "compiler/arena.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/errors.h"

enum { CHUNK_WORDS = 4096 };

typedef struct Chunk {
  struct Chunk* previous;
  size_t used;
  uintptr_t words[CHUNK_WORDS];
} Chunk;

static Chunk* newest_chunk;

void* copy_to_arena(const void* original, size_t bytes) {
  const size_t words = (bytes + sizeof(uintptr_t) - 1) / sizeof(uintptr_t);
  if (!newest_chunk || newest_chunk->used + words > CHUNK_WORDS) {
    Chunk* chunk = memset(reallocate(NULL, sizeof(Chunk)), 0, sizeof(Chunk));
    chunk->previous = newest_chunk;
    newest_chunk = chunk;
    check(tenure_add_root_range(tenure_current_heap(), chunk->words, sizeof chunk->words));
  }
  newest_chunk->used += words;
  return memcpy(&newest_chunk->words[newest_chunk->used - words], original, bytes);
}

void release_arena(void) {
  while (newest_chunk) {
    Chunk* chunk = newest_chunk;
    newest_chunk = chunk->previous;
    check(tenure_remove_root_range(tenure_current_heap(), chunk->words));
    free(chunk);
  }
}
