/* What the allocator of the standard containers tells the library. Not for direct use. */
#ifndef TENURE_DETAIL_SCANNED_BLOCKS_H
#define TENURE_DETAIL_SCANNED_BLOCKS_H

#include <stddef.h>
#include <stdint.h>

#include <tenure/detail/export.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A block's layout is one word. The block is an array of elements, whose size in words lies above
   this many bits. Each of these bits says that a word of every element is a slot or zero. Any other
   word may be anything, and so may every word of a block whose layout is 0. */
enum { TENURE_DETAIL_LAYOUT_SLOT_BITS = 48 };

/* How a container leads to its blocks. */
enum tenure_detail_shape {
  TENURE_DETAIL_SHAPE_ARRAY, /* A vector or a deque. */
  TENURE_DETAIL_SHAPE_LIST,
  TENURE_DETAIL_SHAPE_TREE,
  TENURE_DETAIL_SHAPE_HASH_TABLE,
  TENURE_DETAIL_SHAPE_UNKNOWN
};

/* While a container lives, one of its words holds this plus its shape, XORed with that word's own
   address. A copy of the word that lies anywhere else therefore means nothing. */
#define TENURE_DETAIL_CONTAINER_TAG UINT64_C(0xc0de5ca11ed00000)

/* As tenure_scanned_alloc(). The alignment is a power of two. */
TENURE_API void* tenure_detail_scanned_alloc(size_t bytes, size_t alignment, uint64_t layout);

/* Has collections look for tags around this one, if it lies in the heap. */
TENURE_API void tenure_detail_note_container(const void* tag);

/* For a container that has no room for a tag, at the start and the end of its life. */
TENURE_API void tenure_detail_add_outside_tag(void* container, enum tenure_detail_shape shape);
TENURE_API void tenure_detail_remove_outside_tag(void* container);

#ifdef __cplusplus
}
#endif

#endif
