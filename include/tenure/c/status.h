/* How calls report failure. */
#ifndef TENURE_C_STATUS_H
#define TENURE_C_STATUS_H

#include <tenure/detail/export.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A call that can fail returns a status, or null in place of a pointer. */
typedef enum tenure_status {
  TENURE_OK = 0,
  TENURE_OUT_OF_MEMORY = 1,    /**< The heap or the process has no room. The heap stays usable. */
  TENURE_NOT_ATTACHED = 2,     /**< The thread is in no heap, or is inside tenure_blocking(). */
  TENURE_INVALID_ARGUMENT = 3, /**< The call broke one of its stated rules. */
  TENURE_INVALID_OPTION = 4,   /**< An option is unknown, malformed or at odds with another. */
  TENURE_SYSTEM_ERROR = 5      /**< The operating system refused something. */
} tenure_status;

/** The status of this thread's latest failed call. */
TENURE_API tenure_status tenure_last_status(void);

/** What went wrong in this thread's latest failed call. Valid until its next one. */
TENURE_API const char* tenure_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
