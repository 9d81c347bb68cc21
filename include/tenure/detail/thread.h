/* What the fast paths keep for each thread, and how they reach it. Not for direct use.

   Invariant thread-is-asked-anew: a fiber may go on on another thread after any call. A compiler
   would keep the address of a thread-local variable across that, so no fast path lets it see one.
 */
#ifndef TENURE_DETAIL_THREAD_H
#define TENURE_DETAIL_THREAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tenure/detail/export.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TENURE_INLINE static inline __attribute__((always_inline, unused))
#define TENURE_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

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
  uintptr_t doubtful; /* The latest object of a doubtful type that the library has not heard of. */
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

#if !defined(__PIC__) || defined(__PIE__)
#define TENURE_DETAIL_IN_PROGRAM
#endif
#if defined(TENURE_DETAIL_IN_PROGRAM) || defined(TENURE_INITIAL_EXEC_TLS)
#define TENURE_DETAIL_AT_FIXED_OFFSET /* From each thread's pointer. */
#endif

#define TENURE_DETAIL_IN_ORDER(place) (*(volatile __typeof__(place)*)&(place))
#define TENURE_DETAIL_FIELD(field) __typeof__(((struct tenure_detail_thread*)0)->field)

#if defined(__x86_64__) && defined(TENURE_DETAIL_AT_FIXED_OFFSET) && \
    !defined(TENURE_DETAIL_IN_LIBRARY)

#define TENURE_DETAIL_BY_SEGMENT

/* Each access goes through the segment register. Its operand is the field at the offset `at`. */
#if defined(TENURE_DETAIL_IN_PROGRAM) && defined(TENURE_STATIC_LIBRARY)
#define TENURE_DETAIL_ATT(at) "%%fs:tenure_detail_self@tpoff+%c[" #at "]"
#define TENURE_DETAIL_INTEL(at) "qword ptr fs:[tenure_detail_self@tpoff+%c[" #at "]]"
#define TENURE_DETAIL_BASE [base] "i"(0)
#else
TENURE_INLINE uintptr_t tenure_detail_thread_offset(void) {
  uintptr_t offset;
  __asm__(
      "{movq tenure_detail_self@gottpoff(%%rip), %0"
      "|mov %0, qword ptr [rip+tenure_detail_self@gottpoff]}"
      : "=r"(offset));
  return offset;
}
#define TENURE_DETAIL_ATT(at) "%%fs:%c[" #at "](%[base])"
#define TENURE_DETAIL_INTEL(at) "qword ptr fs:[%[base]+%c[" #at "]]"
#define TENURE_DETAIL_BASE [base] "r"(tenure_detail_thread_offset())
#endif
#define TENURE_DETAIL_AT(field) \
  [at] "i"(offsetof(struct tenure_detail_thread, field)), TENURE_DETAIL_BASE
#define TENURE_DETAIL_FROM_FIELD(instruction)                          \
  "{" instruction "q " TENURE_DETAIL_ATT(at) ", %[other]|" instruction \
                                             " %[other], " TENURE_DETAIL_INTEL(at) "}"

#define TENURE_DETAIL_SELF(field)                    \
  __extension__({                                    \
    TENURE_DETAIL_FIELD(field) tenure_read;          \
    __asm__ volatile(TENURE_DETAIL_FROM_FIELD("mov") \
                     : [other] "=r"(tenure_read)     \
                     : TENURE_DETAIL_AT(field));     \
    tenure_read;                                     \
  })
#define TENURE_DETAIL_SET(field, value)                                                      \
  __asm__ volatile(                                                                          \
      "{movq %[other], " TENURE_DETAIL_ATT(at) "|mov " TENURE_DETAIL_INTEL(at) ", %[other]}" \
      :                                                                                      \
      : [other] "r"(value), TENURE_DETAIL_AT(field))
/* These two save an instruction each, as a compiler would not fold an atomic load into its use. */
#define TENURE_DETAIL_HAS_ANY(word, field)                          \
  __extension__({                                                   \
    bool tenure_has_any;                                            \
    __asm__ volatile(TENURE_DETAIL_FROM_FIELD("test")               \
                     : "=@ccnz"(tenure_has_any)                     \
                     : [other] "r"(word), TENURE_DETAIL_AT(field)); \
    tenure_has_any;                                                 \
  })
#define TENURE_DETAIL_ADD_BITS(word, field)       \
  __asm__ volatile(TENURE_DETAIL_FROM_FIELD("or") \
                   : [other] "+r"(word)           \
                   : TENURE_DETAIL_AT(field)      \
                   : "cc")

#else

#if defined(TENURE_DETAIL_IN_LIBRARY) /* Its own code switches no fibers. */
TENURE_INLINE struct tenure_detail_thread* tenure_detail_this_thread(void) {
  return &tenure_detail_self;
}
#elif defined(__aarch64__) && defined(TENURE_DETAIL_AT_FIXED_OFFSET)
TENURE_INLINE struct tenure_detail_thread* tenure_detail_this_thread(void) {
  uintptr_t offset, pointer;
  __asm__(
      "adrp %0, :gottprel:tenure_detail_self\n\tldr %0, [%0, #:gottprel_lo12:tenure_detail_self]"
      : "=r"(offset));
  __asm__ volatile("mrs %0, tpidr_el0" : "=r"(pointer));
  return (struct tenure_detail_thread*)(pointer + offset);
}
#else
/* The compiler may reuse its answer only while no memory changes. GCC must not look inside, where
   it would see that the answer depends on no memory at all. */
#if __has_attribute(noipa)
__attribute__((noipa))
#endif
static __attribute__((noinline, pure, unused)) struct tenure_detail_thread*
tenure_detail_this_thread(void) {
  struct tenure_detail_thread* self = &tenure_detail_self;
  __asm__ volatile("" : "+r"(self));
  return self;
}
#endif

#define TENURE_DETAIL_SELF(field) \
  __atomic_load_n(&TENURE_DETAIL_IN_ORDER(tenure_detail_this_thread()->field), __ATOMIC_RELAXED)
#define TENURE_DETAIL_SET(field, value)                                                \
  __atomic_store_n(&TENURE_DETAIL_IN_ORDER(tenure_detail_this_thread()->field), value, \
                   __ATOMIC_RELAXED)
#define TENURE_DETAIL_HAS_ANY(word, field) (((word)&TENURE_DETAIL_SELF(field)) != 0)
#define TENURE_DETAIL_ADD_BITS(word, field) ((word) |= TENURE_DETAIL_SELF(field))

#endif

#ifdef __cplusplus
}
#endif

#endif
