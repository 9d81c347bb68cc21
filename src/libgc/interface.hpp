// The types and variables of libgc's binary interface, version 8.2. Clients may assign to the
// variables, so the library reads each one when it needs it.
#pragma once

#include <cstddef>
#include <cstdint>

#define LIBGC_API extern "C" __attribute__((visibility("default")))

namespace tenure::libgc {

using Word = unsigned long;
using Action = void (*)();
using Call = void* (*)(void* data);
using OutOfMemoryHandler = void* (*)(std::size_t bytes);
using WarningHandler = void (*)(char* format, Word argument);

struct StackBase {
  void* end;
};

enum Status : int { success = 0, duplicate = 1, no_memory = 2, not_found = 4 };

}  // namespace tenure::libgc

// NOLINTBEGIN(readability-identifier-naming)
LIBGC_API int GC_all_interior_pointers;
LIBGC_API int GC_dont_gc;
LIBGC_API int GC_finalize_on_demand;
LIBGC_API int GC_no_dls;
LIBGC_API int GC_parallel;
LIBGC_API tenure::libgc::Word GC_gc_no;
LIBGC_API char* GC_stackbottom;
LIBGC_API void* GC_least_plausible_heap_addr;
LIBGC_API void* GC_greatest_plausible_heap_addr;
LIBGC_API tenure::libgc::Action GC_finalizer_notifier;
LIBGC_API tenure::libgc::Action GC_push_other_roots;
LIBGC_API tenure::libgc::OutOfMemoryHandler GC_oom_fn;
// NOLINTEND(readability-identifier-naming)
