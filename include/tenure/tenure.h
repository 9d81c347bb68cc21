/* Tenure's C API. docs/embedding.md gives the rules that a program must keep. */
#ifndef TENURE_TENURE_H
#define TENURE_TENURE_H

#include <tenure/c/containers.h>
#include <tenure/c/heap.h>
#include <tenure/c/inspection.h>
#include <tenure/c/jit.h>
#include <tenure/c/lifetime.h>
#include <tenure/c/numbers.h>
#include <tenure/c/objects.h>
#include <tenure/c/roots.h>
#include <tenure/c/status.h>
#include <tenure/c/threads.h>
#include <tenure/c/weak_tables.h>

#endif
