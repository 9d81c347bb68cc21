/* Gives Tenure a turn before any shared library is initialized. Only a program can ask for that,
   and the library may be linked into a plugin, so this is in a header. Not for direct use. */
#ifndef TENURE_DETAIL_EARLY_START_H
#define TENURE_DETAIL_EARLY_START_H

#include <tenure/detail/thread.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Only the first call does anything. */
TENURE_API void tenure_detail_start_early(void);

#if defined(TENURE_DETAIL_IN_PROGRAM) && !defined(TENURE_DETAIL_IN_LIBRARY)
/* Weak, for a program that loads Tenure later or never. */
static void tenure_detail_start_if_linked(void)
    __attribute__((weakref("tenure_detail_start_early")));

static void tenure_detail_preinitialize(void) {
  if (tenure_detail_start_if_linked) tenure_detail_start_if_linked();
}
__attribute__((section(".preinit_array"), used)) static void (*tenure_detail_preinitializer)(void) =
    tenure_detail_preinitialize;
#endif

#ifdef __cplusplus
}
#endif

#endif
