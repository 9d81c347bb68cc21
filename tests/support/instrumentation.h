/* Whether a sanitizer or an emulator hosts the tests. Each macro is 1 or 0. */
#ifndef TENURE_SUPPORT_INSTRUMENTATION_H
#define TENURE_SUPPORT_INSTRUMENTATION_H

#ifdef __has_feature
#define TENURE_HAS_FEATURE(feature) __has_feature(feature)
#else
#define TENURE_HAS_FEATURE(feature) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || TENURE_HAS_FEATURE(address_sanitizer)
#define TENURE_UNDER_ASAN 1
#else
#define TENURE_UNDER_ASAN 0
#endif

#if defined(__SANITIZE_THREAD__) || TENURE_HAS_FEATURE(thread_sanitizer)
#define TENURE_UNDER_TSAN 1
#else
#define TENURE_UNDER_TSAN 0
#endif

/* The build defines it when it runs its tests through an emulator. */
#ifndef TENURE_UNDER_EMULATOR
#define TENURE_UNDER_EMULATOR 0
#endif

#endif
