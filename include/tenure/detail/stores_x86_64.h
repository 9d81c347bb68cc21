/* The two stores of fast_paths.h, step for step, as one statement each. Not for direct use.

   A compiler counts the log's rare path against any function that has a store in it, and so stops
   inlining an interpreter's helpers. Here that path lies out of line, and keeps every register but
   the two that the store uses anyway. When the log is full, the library makes the whole store anew.
 */
#ifndef TENURE_DETAIL_STORES_X86_64_H
#define TENURE_DETAIL_STORES_X86_64_H

/* clang-format off */
#define TENURE_DETAIL_DO(att, intel) "{" att "|" intel "}\n\t"

/* Leaves the slot's word in r10. */
#define TENURE_DETAIL_ANNOUNCE \
  TENURE_DETAIL_DO("movq %[slot], " TENURE_DETAIL_ATT(storing), "mov " TENURE_DETAIL_INTEL(storing) ", %[slot]") \
  TENURE_DETAIL_DO("movq (%[slot]), %%r10", "mov r10, qword ptr [%[slot]]")

/* The log gets the added bit too. A reference has it already, and a null or an immediate stays one. */
#define TENURE_DETAIL_LOG_IF_ARMED \
  TENURE_DETAIL_DO("orq %[signature], %%r10", "or r10, %[signature]") \
  TENURE_DETAIL_DO("testq %%r10, " TENURE_DETAIL_ATT(store_bad), "test " TENURE_DETAIL_INTEL(store_bad) ", r10") \
  "jnz .Ltenure_log%=\n\t" \
  ".subsection 1\n" \
  ".Ltenure_log%=:\n\t" \
  TENURE_DETAIL_DO("movq " TENURE_DETAIL_ATT(log_top) ", %%r11", "mov r11, " TENURE_DETAIL_INTEL(log_top)) \
  TENURE_DETAIL_DO("cmpq " TENURE_DETAIL_ATT(log_end) ", %%r11", "cmp r11, " TENURE_DETAIL_INTEL(log_end)) \
  "jae %l[slow]\n\t" \
  TENURE_DETAIL_DO("movq %[slot], (%%r11)", "mov qword ptr [r11], %[slot]") \
  TENURE_DETAIL_DO("movq %%r10, 8(%%r11)", "mov qword ptr [r11+8], r10") \
  TENURE_DETAIL_DO("addq $16, %%r11", "add r11, 16") \
  TENURE_DETAIL_DO("movq %%r11, " TENURE_DETAIL_ATT(log_top), "mov " TENURE_DETAIL_INTEL(log_top) ", r11") \
  "jmp .Ltenure_logged%=\n\t" \
  ".previous\n" \
  ".Ltenure_logged%=:\n\t"

#define TENURE_DETAIL_COLOUR_R11 \
  TENURE_DETAIL_DO("orq " TENURE_DETAIL_ATT(store_good) ", %%r11", "or r11, " TENURE_DETAIL_INTEL(store_good))
#define TENURE_DETAIL_LAND_R11 TENURE_DETAIL_DO("movq %%r11, (%[slot])", "mov qword ptr [%[slot]], r11")
#define TENURE_DETAIL_VALUE_TO_R11 TENURE_DETAIL_DO("movq %[value], %%r11", "mov r11, %[value]")
#define TENURE_DETAIL_TEST_R11_TAG TENURE_DETAIL_DO("testb %[tag], %%r11b", "test r11b, %[tag]")

#define TENURE_DETAIL_OFFSET(field) [field] "i"(offsetof(struct tenure_detail_thread, field))
#define TENURE_DETAIL_STORE_OPERANDS \
  : : [slot] "r"(slot), [value] "r"(value), TENURE_DETAIL_BASE, \
      TENURE_DETAIL_OFFSET(storing), TENURE_DETAIL_OFFSET(store_bad), TENURE_DETAIL_OFFSET(store_good), \
      TENURE_DETAIL_OFFSET(log_top), TENURE_DETAIL_OFFSET(log_end), \
      [signature] "i"(TENURE_DETAIL_SIGNATURE_BIT), [tag] "i"(TENURE_DETAIL_IMMEDIATE_BIT), \
      [shift] "i"(TENURE_DETAIL_COLOUR_BITS) \
  : "r10", "r11", "cc", "memory" : slow

TENURE_INLINE void tenure_detail_store(uintptr_t* slot, uintptr_t value) {
  __asm__ __inline__ goto(
      TENURE_DETAIL_ANNOUNCE
      TENURE_DETAIL_LOG_IF_ARMED
      TENURE_DETAIL_VALUE_TO_R11
      TENURE_DETAIL_DO("shlq %[shift], %%r11", "shl r11, %[shift]")
      TENURE_DETAIL_COLOUR_R11
      TENURE_DETAIL_LAND_R11
      TENURE_DETAIL_STORE_OPERANDS);
  return;
slow:
  tenure_detail_store_whole(slot, value);
}

/* The rotation brings the bits that no address has into the low 16. */
TENURE_INLINE void tenure_detail_store_value(uintptr_t* slot, uintptr_t value) {
  __asm__ __inline__ goto(
      TENURE_DETAIL_ANNOUNCE
      TENURE_DETAIL_DO("movq %%r10, %%r11", "mov r11, r10")
      TENURE_DETAIL_DO("andq %[value], %%r11", "and r11, %[value]")
      TENURE_DETAIL_TEST_R11_TAG
      TENURE_DETAIL_VALUE_TO_R11
      "jnz .Ltenure_land%=\n\t"
      TENURE_DETAIL_LOG_IF_ARMED
      TENURE_DETAIL_VALUE_TO_R11
      TENURE_DETAIL_TEST_R11_TAG
      "jnz .Ltenure_land%=\n\t"
      TENURE_DETAIL_DO("rolq %[shift], %%r11", "rol r11, %[shift]")
      TENURE_DETAIL_DO("testw %%r11w, %%r11w", "test r11w, r11w")
      "jnz %l[slow]\n\t"
      TENURE_DETAIL_COLOUR_R11
      ".Ltenure_land%=:\n\t"
      TENURE_DETAIL_LAND_R11
      TENURE_DETAIL_STORE_OPERANDS);
  return;
slow:
  tenure_detail_store_value_whole(slot, value);
}
/* clang-format on */

#endif
