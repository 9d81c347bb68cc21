/* The allocation and barrier fast paths, shared by the C and C++ headers. Not for direct use.

   A pause may stop a thread between any two of their instructions. The accesses whose order makes
   that safe are volatile, since a compiler keeps those in order without holding back others. */
#ifndef TENURE_DETAIL_FAST_PATHS_H
#define TENURE_DETAIL_FAST_PATHS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tenure/detail/export.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TENURE_INLINE static inline __attribute__((always_inline, unused))
#define TENURE_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

enum {
  TENURE_DETAIL_IMMEDIATE_BIT = 1,
  TENURE_DETAIL_SIGNATURE_BIT = 0x100, /* In a mask only while the thread must not store. */
  TENURE_DETAIL_COLOUR_BITS = 16,
  TENURE_DETAIL_HEADER_BYTES = 8,
  TENURE_DETAIL_MIN_OBJECT_BYTES = 16,
  TENURE_DETAIL_MAX_SMALL_BYTES = 32 * 1024,
  TENURE_DETAIL_ZEROING_BYTES = 8 * 1024
};

/* What the fast paths need to know of a type. */
struct tenure_type {
  uint64_t header;      /* Of a new object, less its size. */
  size_t inline_bytes;  /* Header and fixed part, or too many if it never goes in an area. */
  size_t element_bytes; /* 0 without a trailing array. */
};

/* A store over an armed slot: the slot for the remembered set, and its word for the marker. */
struct tenure_detail_overwrite {
  uintptr_t slot;
  uintptr_t old;
};

/* To stop a thread, another poisons its `limit` and `load_bad`, so those are read atomically. The
   other masks are too, which keeps the compiler from carrying them across a safepoint. */
struct tenure_detail_thread {
  uintptr_t top;
  uintptr_t limit;
  uintptr_t load_bad;
  uintptr_t store_bad;
  uintptr_t store_good;
  struct tenure_detail_overwrite* log_top;
  struct tenure_detail_overwrite* log_end;
  uintptr_t* storing; /* The slot of the latest store, which may not have landed. */
};

/* A program reaches its thread-local variables directly, and a shared object through a call. The
   initial-exec model saves that call, but all such variables of the object that defines ours must
   then fit in the little space that dlopen() has for them. Those of a shared libtenure do. */
#ifdef TENURE_INITIAL_EXEC_TLS
#define TENURE_DETAIL_TLS_MODEL __attribute__((tls_model("initial-exec")))
#else
#define TENURE_DETAIL_TLS_MODEL
#endif

TENURE_API TENURE_DETAIL_TLS_MODEL extern __thread struct tenure_detail_thread tenure_detail_self;

TENURE_API void* tenure_detail_allocate_slow(const struct tenure_type* type, size_t length);
TENURE_API __attribute__((cold)) uintptr_t tenure_detail_load_slow(const uintptr_t* slot);
TENURE_API __attribute__((cold)) void tenure_detail_store_slow(uintptr_t* slot);
TENURE_API __attribute__((cold)) void tenure_detail_poll_slow(void);

#define TENURE_DETAIL_IN_ORDER(place) (*(volatile __typeof__(place)*)&(place))
#define TENURE_DETAIL_SELF(field) \
  __atomic_load_n(&TENURE_DETAIL_IN_ORDER(tenure_detail_self.field), __ATOMIC_RELAXED)
#define TENURE_DETAIL_SET(field, value) \
  __atomic_store_n(&TENURE_DETAIL_IN_ORDER(tenure_detail_self.field), value, __ATOMIC_RELAXED)

/* Whether a word has any bit of one of the thread's masks. GCC would not fold an atomic load into
   the test, which costs every barrier an instruction. */
TENURE_INLINE bool tenure_detail_has_any(uintptr_t word, const uintptr_t* mask) {
#if defined(__x86_64__) && !defined(__clang__)
  bool has_any;
  __asm__ volatile("test {%2, %1|%1, %2}" : "=@ccnz"(has_any) : "r"(word), "m"(*mask));
  return has_any;
#else
  return (word & __atomic_load_n(&TENURE_DETAIL_IN_ORDER(*mask), __ATOMIC_RELAXED)) != 0;
#endif
}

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
TENURE_INLINE void* tenure_detail_complete(uintptr_t start, uint64_t header) {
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
  return tenure_detail_complete(start, type->header | bytes);
}

TENURE_INLINE void* tenure_detail_allocate_array(const struct tenure_type* type, size_t fixed_bytes,
                                                 size_t element_bytes, size_t length) {
  const size_t bytes = tenure_detail_object_bytes(fixed_bytes + length * element_bytes);
  uintptr_t start = 0;
  /* The bound on the length shows that the product did not overflow. */
  if (TENURE_UNLIKELY(length > TENURE_DETAIL_MAX_SMALL_BYTES || element_bytes == 0) ||
      !tenure_detail_claim(bytes, &start)) {
    return tenure_detail_allocate_slow(type, length);
  }
  *(volatile size_t*)(start + TENURE_DETAIL_HEADER_BYTES) = length;
  return tenure_detail_complete(start, type->header | bytes);
}

/* Invariant publication: loads acquire and stores release, so a reader sees a fully built object.
 */
TENURE_INLINE uintptr_t tenure_detail_decode(const uintptr_t* slot, uintptr_t word) {
  if (TENURE_UNLIKELY(tenure_detail_has_any(word, &tenure_detail_self.load_bad)))
    return tenure_detail_load_slow(slot);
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
  return address << TENURE_DETAIL_COLOUR_BITS | TENURE_DETAIL_SELF(store_good);
}

TENURE_INLINE uintptr_t tenure_detail_encode_value(uintptr_t value) {
  return value & TENURE_DETAIL_IMMEDIATE_BIT ? value : tenure_detail_encode(value);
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
  if (TENURE_UNLIKELY(tenure_detail_has_any(old | TENURE_DETAIL_SIGNATURE_BIT,
                                            &tenure_detail_self.store_bad))) {
    tenure_detail_log(slot, old);
  }
}

TENURE_INLINE void tenure_detail_store(uintptr_t* slot, uintptr_t address) {
  tenure_detail_before_store(slot, tenure_detail_announce(slot));
  __atomic_store_n(slot, tenure_detail_encode(address), __ATOMIC_RELEASE);
}

TENURE_INLINE void tenure_detail_store_value(uintptr_t* slot, uintptr_t value) {
  const uintptr_t old = tenure_detail_announce(slot);
  if (!(old & value & TENURE_DETAIL_IMMEDIATE_BIT)) tenure_detail_before_store(slot, old);
  __atomic_store_n(slot, tenure_detail_encode_value(value), __ATOMIC_RELEASE);
}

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
