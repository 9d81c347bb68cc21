/* What a compiler that emits machine code needs in place of the inline functions. It reads all of
   it at run time. docs/runtimes.md gives the sequences, and the rules for registers and pointers.
 */
#ifndef TENURE_C_JIT_H
#define TENURE_C_JIT_H

#include <tenure/c/objects.h>

#ifdef __cplusplus
extern "C" {
#endif

/** It rises when a sequence, a rule or these structs change. Offsets and constants may change in
   any release. */
enum { TENURE_JIT_VERSION = 1 };

/** Where the words of a thread's block are. Each is 8 bytes. */
typedef struct tenure_jit_offsets {
  int32_t top, limit;
  int32_t load_bad, store_bad, store_good, storing;
  int32_t log_top, log_end;
} tenure_jit_offsets;

typedef struct tenure_jit_description {
  /** This thread's block. Ask again after any call that may move a fiber to another thread. */
  void* (*thread_block)(void);
  tenure_jit_offsets thread;

  int32_t header_bytes;  /**< From the start of a claim to the object. */
  int32_t immediate_bit; /**< Set in an immediate, in a value and in a slot alike. */
  int32_t address_shift; /**< A slot holds an address this far to the left. */
  int32_t store_bit;     /**< Added to a slot's old word for the test of a store. */
  int32_t log_entry_bytes, log_slot_offset, log_old_offset;

  /* These follow the C calling convention. */
  void* (*allocate_slow)(const tenure_type* type, size_t length); /**< Null if it fails. */
  tenure_value (*load_slow)(const uintptr_t* slot);
  void (*store_slow)(uintptr_t* slot);
  void (*poll_slow)(void);
} tenure_jit_description;

/** Null, with an error, unless this library has that version. It lasts as long as the process. */
TENURE_API const tenure_jit_description* tenure_jit_describe(unsigned version);

/** How to make one object with no call. */
typedef struct tenure_jit_allocation {
  size_t bytes; /**< To claim. With 0, it always takes allocate_slow. */
  uint64_t header;
  /** Where the length goes, from the object, or -1 for a type with no trailing array. */
  int32_t length_offset;
} tenure_jit_allocation;

/** `length` is that of the trailing array, if the type has one. */
TENURE_API tenure_jit_allocation tenure_jit_describe_allocation(const tenure_type* type,
                                                                size_t length);

#ifdef __cplusplus
}
#endif

#endif
