#ifndef TENURE_DETAIL_EXPORT_H
#define TENURE_DETAIL_EXPORT_H

/* Marks what a shared build of the library exports. */
#define TENURE_API __attribute__((visibility("default")))

#endif
