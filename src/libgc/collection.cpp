// Starting the heap, collecting, and the heap's size.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "libgc/entry.hpp"

namespace tenure::libgc {
namespace {

[[gnu::noinline]] void await_collection(Effort effort) {
  in_library(
      [&](Process& process) { blocking([&] { process.runtime().admission().collect(effort); }); });
  attend_to_finalizers();
}

// The frames that wait are scanned, and their padding would show what earlier calls left there.
void collect(Effort effort) {
  wipe_returned_frames();
  await_collection(effort);
}

// Clients take the heap's size for what they can fill before it has to grow.
struct Usage {
  std::size_t heap_bytes = 0;
  std::size_t free_bytes = 0;
  std::size_t recent_bytes = 0;  // Allocated since the last collection.
  std::size_t total_bytes = 0;
};

// It takes no lock, as clients ask from their callbacks.
Usage usage() {
  const Process* process = Process::if_started();
  if (process == nullptr) return {};
  const std::size_t before = process->taken_before_last_collection();
  const std::size_t total = process->runtime().spaces().taken_bytes();
  const std::size_t heap_bytes =
      std::max(process->allowance().capacity(), process->runtime().heap().used_bytes());
  return {heap_bytes, std::min(process->allowance().room(), heap_bytes), total - before, total};
}

}  // namespace

LIBGC_API void GC_init() { static_cast<void>(Process::get()); }

LIBGC_API int GC_is_init_called() { return Process::if_started() != nullptr ? 1 : 0; }

LIBGC_API unsigned GC_get_version() { return 8 << 16 | 2 << 8 | 2; }

LIBGC_API void GC_gcollect() { collect(Effort::full); }

LIBGC_API void GC_gcollect_and_unmap() { collect(Effort::trim); }

// A collection has no steps, so none is ever left half done.
LIBGC_API int GC_collect_a_little() {
  if (!Process::get().allowance().has_any_left()) collect(Effort::full);
  return 0;
}

// Under the lock, so that no collection is under way when it returns.
LIBGC_API void GC_disable() {
  const std::unique_lock lock = take_allocation_lock();
  store_relaxed(GC_dont_gc, GC_dont_gc + 1);
}

LIBGC_API void GC_enable() {
  const std::unique_lock lock = take_allocation_lock();
  store_relaxed(GC_dont_gc, GC_dont_gc - 1);
}

LIBGC_API int GC_is_disabled() { return load_relaxed(GC_dont_gc) != 0 ? 1 : 0; }

LIBGC_API int GC_expand_hp(std::size_t bytes) {
  bool has_grown = false;
  in_library([&](Process& process) { has_grown = process.allowance().expand(bytes); });
  return has_grown ? 1 : 0;
}

LIBGC_API void GC_set_max_heap_size(Word bytes) {
  settings.max_heap_bytes.store(bytes);
  if (Process::if_started() != nullptr)
    in_library([](Process& process) { process.follow_maximum(); });
}

LIBGC_API void GC_abort_on_oom() {
  warn("out of memory");
  std::exit(EXIT_FAILURE);
}

LIBGC_API std::size_t GC_get_heap_size() { return usage().heap_bytes; }

LIBGC_API std::size_t GC_get_free_bytes() { return usage().free_bytes; }

LIBGC_API std::size_t GC_get_bytes_since_gc() { return usage().recent_bytes; }

LIBGC_API std::size_t GC_get_total_bytes() { return usage().total_bytes; }

// Memory that goes back to the system leaves the heap's size, so none of that is unmapped.
LIBGC_API std::size_t GC_get_unmapped_bytes() { return 0; }

LIBGC_API std::size_t GC_get_memory_use() {
  const Usage now = usage();
  return now.heap_bytes - now.free_bytes;
}

LIBGC_API void GC_get_heap_usage_safe(Word* heap_bytes, Word* free_bytes, Word* unmapped_bytes,
                                      Word* recent_bytes, Word* total_bytes) {
  const Usage now = usage();
  const auto give = [](Word* place, std::size_t value) {
    if (place != nullptr) *place = value;
  };
  give(heap_bytes, now.heap_bytes);
  give(free_bytes, now.free_bytes);
  give(unmapped_bytes, GC_get_unmapped_bytes());
  give(recent_bytes, now.recent_bytes);
  give(total_bytes, now.total_bytes);
}

// The interface has all bits set in a figure that the library does not keep.
LIBGC_API std::size_t GC_get_prof_stats(void* figures, std::size_t bytes) {
  const Usage now = usage();
  constexpr Word not_kept = ~Word{0};
  const std::array<Word, 8> known{now.heap_bytes,
                                  now.free_bytes,
                                  GC_get_unmapped_bytes(),
                                  now.recent_bytes,
                                  now.total_bytes - now.recent_bytes,
                                  /*uncollectable=*/not_kept,
                                  load_relaxed(GC_gc_no),
                                  static_cast<Word>(GC_parallel)};
  const std::size_t filled = std::min(bytes, sizeof known);
  std::memset(figures, 0xff, bytes);
  std::memcpy(figures, known.data(), filled);
  return filled;
}

LIBGC_API void GC_dump() {
  std::size_t finalizers = 0;
  std::size_t links = 0;
  in_library([&](Process& process) {
    finalizers = process.heap().finalization.size();
    links = process.heap().short_links.size() + process.heap().long_links.size();
  });
  const Usage now = usage();
  std::fprintf(stderr,
               "tenure: %lu collections; a heap of %zu bytes, %zu of them free; %zu finalizers; "
               "%zu disappearing links\n",
               load_relaxed(GC_gc_no), now.heap_bytes, now.free_bytes, finalizers, links);
}

}  // namespace tenure::libgc
