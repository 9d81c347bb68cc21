/* The allocation and barrier fast paths, shared by the C and C++ headers. Not for direct use.

   A pause may stop a thread between any two of their instructions. The accesses whose order makes
   that safe are volatile, since a compiler keeps those in order without holding back others. */
#ifndef TENURE_DETAIL_FAST_PATHS_H
#define TENURE_DETAIL_FAST_PATHS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tenure/detail/thread.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
  TENURE_DETAIL_IMMEDIATE_BIT = 1,
  TENURE_DETAIL_SIGNATURE_BIT = 0x100, /* In a mask only while the thread must not store. */
  TENURE_DETAIL_COLOUR_BITS = 16,
  TENURE_DETAIL_HEADER_BYTES = 8,
  TENURE_DETAIL_MIN_OBJECT_BYTES = 16,
  TENURE_DETAIL_MAX_SMALL_BYTES = 32 * 1024,
  TENURE_DETAIL_ZEROING_BYTES = 8 * 1024,
  TENURE_DETAIL_TYPE_BYTES = 64
};

/* What the fast paths need to know of a type. */
struct tenure_type {
  uint64_t header;         /* Of a new object, less its size. */
  uint32_t inline_bytes;   /* Header and fixed part, or too many if it never goes in an area. */
  uint32_t doubtful_words; /* A bit for each that may be a reference, and is no listed slot. */
  uintptr_t tag;
  uint32_t element_bytes; /* 0 without a trailing array. */
  uint32_t length_offset;
};

/* The table of all types, by the index in a header. */
TENURE_API extern const void* const tenure_detail_types;

TENURE_API void* tenure_detail_allocate_slow(const struct tenure_type* type, size_t length);
TENURE_API __attribute__((cold)) uintptr_t tenure_detail_load_slow(const uintptr_t* slot);
TENURE_API __attribute__((cold)) void tenure_detail_store_slow(uintptr_t* slot);
TENURE_API __attribute__((cold)) void tenure_detail_store_whole(uintptr_t* slot, uintptr_t address);
TENURE_API __attribute__((cold)) void tenure_detail_store_value_whole(uintptr_t* slot,
                                                                      uintptr_t value);
TENURE_API __attribute__((cold)) void tenure_detail_poll_slow(void);
TENURE_API __attribute__((cold, noreturn)) void tenure_detail_refuse_bits(uintptr_t bits);

/* The size of an object whose header and payload take `bytes`. */
TENURE_INLINE size_t tenure_detail_object_bytes(size_t bytes) {
  return bytes < TENURE_DETAIL_MIN_OBJECT_BYTES ? (size_t)TENURE_DETAIL_MIN_OBJECT_BYTES
                                                : (bytes + 7) & ~(size_t)7;
}

/* Takes `bytes` of the area, which is already zeroed, unless they do not fit.

   Invariant claim-then-header: the top moves before the limit is read, and the header is written
   last. So a thread that may yet write to its area shows a claim with no header, and is not stopped
   until it has one. */
TENURE_INLINE bool tenure_detail_claim(size_t bytes, uintptr_t* start) {
  if (TENURE_UNLIKELY(bytes > TENURE_DETAIL_MAX_SMALL_BYTES)) return false;
  *start = TENURE_DETAIL_SELF(top);
  TENURE_DETAIL_SET(top, *start + bytes);
  if (TENURE_UNLIKELY(*start + bytes > TENURE_DETAIL_SELF(limit))) {
    TENURE_DETAIL_SET(top, *start);
    return false;
  }
  return true;
}

/* Makes an object of a claim. `header` includes its size. */
TENURE_INLINE void* tenure_detail_complete(uintptr_t start, uint64_t header, bool is_doubtful) {
  if (is_doubtful) TENURE_DETAIL_SET(doubtful, start); /* Invariant doubt-is-flagged. */
  /* Has the memory in the cache by the time that it is zeroed. */
  __builtin_prefetch((const void*)(start + TENURE_DETAIL_ZEROING_BYTES + 1024), 1);
  *(volatile uint64_t*)start = header;
  void* object = (void*)(start + TENURE_DETAIL_HEADER_BYTES);
  if (!object) __builtin_unreachable();
  return object;
}

TENURE_INLINE void* tenure_detail_allocate(const struct tenure_type* type, size_t bytes) {
  uintptr_t start = 0;
  if (!tenure_detail_claim(bytes, &start)) return tenure_detail_allocate_slow(type, 0);
  return tenure_detail_complete(start, type->header | bytes, type->doubtful_words != 0);
}

TENURE_INLINE void* tenure_detail_allocate_array(const struct tenure_type* type, size_t fixed_bytes,
                                                 size_t element_bytes, size_t length_offset,
                                                 size_t length, bool is_doubtful) {
  const size_t bytes = tenure_detail_object_bytes(fixed_bytes + length * element_bytes);
  uintptr_t start = 0;
  /* The bound on the length shows that the product did not overflow. */
  if (TENURE_UNLIKELY(length > TENURE_DETAIL_MAX_SMALL_BYTES || element_bytes == 0) ||
      !tenure_detail_claim(bytes, &start)) {
    return tenure_detail_allocate_slow(type, length);
  }
  *(volatile size_t*)(start + TENURE_DETAIL_HEADER_BYTES + length_offset) = length;
  return tenure_detail_complete(start, type->header | bytes, is_doubtful);
}

/* Invariant publication: loads acquire and stores release, so a reader sees a fully built object.
 */
TENURE_INLINE uintptr_t tenure_detail_decode(const uintptr_t* slot, uintptr_t word) {
  if (TENURE_UNLIKELY(TENURE_DETAIL_HAS_ANY(word, load_bad))) return tenure_detail_load_slow(slot);
  return word >> TENURE_DETAIL_COLOUR_BITS;
}

TENURE_INLINE uintptr_t tenure_detail_load(const uintptr_t* slot) {
  return tenure_detail_decode(slot, __atomic_load_n(slot, __ATOMIC_ACQUIRE));
}

/* Invariant immediates: the tag is tested before any mask. */
TENURE_INLINE uintptr_t tenure_detail_load_value(const uintptr_t* slot) {
  const uintptr_t word = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
  return word & TENURE_DETAIL_IMMEDIATE_BIT ? word : tenure_detail_decode(slot, word);
}

TENURE_INLINE uintptr_t tenure_detail_encode(uintptr_t address) {
  uintptr_t word = address << TENURE_DETAIL_COLOUR_BITS;
  TENURE_DETAIL_ADD_BITS(word, store_good);
  return word;
}

/* No address has the bits that a slot has no room for. Those of a plain double do. */
TENURE_INLINE bool tenure_detail_is_value(uintptr_t bits) {
  return (bits & TENURE_DETAIL_IMMEDIATE_BIT) != 0 || bits >> (64 - TENURE_DETAIL_COLOUR_BITS) == 0;
}

TENURE_INLINE uintptr_t tenure_detail_encode_value(uintptr_t value) {
  if (value & TENURE_DETAIL_IMMEDIATE_BIT) return value;
  if (TENURE_UNLIKELY(!tenure_detail_is_value(value))) tenure_detail_refuse_bits(value);
  return tenure_detail_encode(value);
}

/* Inline, and with nothing sorted out yet: where most stores meet an armed slot, a call would halve
   the number of cache misses that the CPU can overlap. */
TENURE_INLINE void tenure_detail_log(uintptr_t* slot, uintptr_t old) {
  struct tenure_detail_overwrite* const entry = TENURE_DETAIL_SELF(log_top);
  if (TENURE_UNLIKELY((uintptr_t)entry >= (uintptr_t)TENURE_DETAIL_SELF(log_end))) {
    tenure_detail_store_slow(slot);
    return;
  }
  TENURE_DETAIL_IN_ORDER(entry->slot) = (uintptr_t)slot;
  TENURE_DETAIL_IN_ORDER(entry->old) = old;
  TENURE_DETAIL_SET(log_top, entry + 1);
}

/* Returns what the slot holds.

   Invariant store-is-announced: a store names its slot before it looks at it. A pause that stops
   the thread before the store lands keeps that slot's object in place, and logs the slot anew. */
TENURE_INLINE uintptr_t tenure_detail_announce(uintptr_t* slot) {
  TENURE_DETAIL_SET(storing, slot);
  return __atomic_load_n((volatile uintptr_t*)slot, __ATOMIC_RELAXED);
}

/* With the added bit, even a slot that is zero fails the test of a thread that is not attached. */
TENURE_INLINE void tenure_detail_before_store(uintptr_t* slot, uintptr_t old) {
  if (TENURE_UNLIKELY(TENURE_DETAIL_HAS_ANY(old | TENURE_DETAIL_SIGNATURE_BIT, store_bad))) {
    tenure_detail_log(slot, old);
  }
}

/* A sanitizer must see the store, and what it publishes. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define TENURE_DETAIL_SANITIZED
#endif
#endif
#if defined(TENURE_DETAIL_BY_SEGMENT) && !defined(TENURE_DETAIL_SANITIZED) && \
    !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#include <tenure/detail/stores_x86_64.h>
#else

TENURE_INLINE void tenure_detail_store(uintptr_t* slot, uintptr_t address) {
  tenure_detail_before_store(slot, tenure_detail_announce(slot));
  __atomic_store_n(slot, tenure_detail_encode(address), __ATOMIC_RELEASE);
}

TENURE_INLINE void tenure_detail_store_value(uintptr_t* slot, uintptr_t value) {
  const uintptr_t old = tenure_detail_announce(slot);
  if (!(old & value & TENURE_DETAIL_IMMEDIATE_BIT)) tenure_detail_before_store(slot, old);
  __atomic_store_n(slot, tenure_detail_encode_value(value), __ATOMIC_RELEASE);
}

#endif

/* A constructor's store, with no barrier. Sound by invariant held-is-remembered. */
TENURE_INLINE void tenure_detail_initialize(uintptr_t* slot, uintptr_t word) {
  __atomic_store_n(slot, word, __ATOMIC_RELEASE);
}

TENURE_INLINE void tenure_detail_poll(void) {
  if (TENURE_UNLIKELY(TENURE_DETAIL_SELF(load_bad) == UINTPTR_MAX)) tenure_detail_poll_slow();
}

#ifdef __cplusplus
}
#endif

#endif
