// Making, resizing and freeing objects.
#include "libgc/allocation.hpp"

#include <bit>
#include <cerrno>
#include <cstring>
#include <string>

#include "libgc/entry.hpp"

namespace tenure::libgc {
namespace {

// Finalizers may let go of memory, but may also go on doing so for ever.
constexpr int most_tries_after_finalizers = 3;

// While inner pointers count, a pointer just past an object's end keeps it too.
std::size_t with_slack(std::size_t bytes) {
  return bytes + (bytes != SIZE_MAX && GC_all_interior_pointers != 0 ? 1 : 0);
}

// Finalizers run first, so that they cannot take from a list that is on its way to the client.
template <class Attempt>
bool try_to_allocate(KindId kind, Attempt attempt) {
  attend_to_finalizers();
  for (int tries = 0;; ++tries) {
    bool is_done = false;
    static_cast<void>(try_in_library([&](Process& process) {
      TENURE_CHECK(kind < process.heap().layouts.kind_count(),
                   "an allocation names a kind that was never added");
      own_areas = &own_member->areas;
      is_done = attempt(process.heap().allocator) != nullptr;
    }));
    if (is_done || tries == most_tries_after_finalizers || !attend_to_finalizers()) return is_done;
  }
}

[[gnu::cold]] void* report_exhaustion(std::size_t bytes) {
  char format[] = "tenure: out of memory: the heap has no room for %lu bytes\n";
  settings.on_warning.load()(format, bytes);
  errno = ENOMEM;
  return GC_oom_fn(bytes);
}

[[gnu::noinline]] void* allocate_slowly(KindId kind, std::size_t bytes) {
  void* object = nullptr;
  const auto attempt = [&](CellAllocator& allocator) {
    return object = allocator.allocate(*own_member, kind, with_slack(bytes));
  };
  return try_to_allocate(kind, attempt) ? object : report_exhaustion(bytes);
}

template <KindId kind>
[[gnu::always_inline]] inline void* allocate_common(std::size_t bytes) {
  CellAreas* const areas = own_areas;
  if (areas != nullptr && bytes < largest_tabled_bytes) [[likely]] {
    CellArea& area = areas->common(kind, tabled_class_for(with_slack(bytes)));
    if (load_relaxed(area.free) != 0) [[likely]]
      return area.take();
  }
  return allocate_slowly(kind, bytes);
}

// The first object of an atomic kind does not keep the rest. So the list is stored inside the
// library, and no collection comes before the client can mark it.
void allocate_list(KindId kind, std::size_t bytes, void*& list) {
  const auto attempt = [&](CellAllocator& allocator) {
    return list = allocator.allocate_list(*own_member, kind, bytes);
  };
  if (try_to_allocate(kind, attempt)) return;
  list = report_exhaustion(bytes);
  if (list != nullptr) *static_cast<void**>(list) = nullptr;
}

Cell object_starting_at(void* pointer, const char* complaint) {
  const Cell object = object_at(pointer);
  TENURE_CHECK(object.start == address_of(pointer), complaint);
  return object;
}

void free_object(const Cell& object) {
  in_library([&](Process& process) { process.heap().space.free(object); });
}

// Cells whose size is a power of two are aligned to it, as far as their page is.
void* allocate_aligned(std::size_t alignment, std::size_t bytes) {
  if (alignment <= cell_alignment) return allocate(kind::normal, bytes);
  if (alignment > granule_bytes) return report_exhaustion(bytes);
  if (bytes >= largest_cell_bytes) return allocate(kind::normal, bytes);
  return allocate(kind::normal, std::bit_ceil(std::max(bytes + 1, alignment)) - 1);
}

char* copy_text(const char* text, std::size_t length) {
  auto* copy = static_cast<char*>(allocate(kind::atomic, length + 1));
  if (copy == nullptr) return nullptr;
  std::memcpy(copy, text, length);
  copy[length] = '\0';
  return copy;
}

}  // namespace

void* allocate(KindId kind, std::size_t bytes) {
  if (kind == kind::normal) return allocate_common<kind::normal>(bytes);
  return kind == kind::atomic ? allocate_common<kind::atomic>(bytes) : allocate_slowly(kind, bytes);
}

Cell object_at(const void* pointer) {
  const Process* process = Process::if_started();
  return process != nullptr ? process->heap().cells.object_at(address_of(pointer)) : Cell{};
}

LIBGC_API void* GC_malloc(std::size_t bytes) { return allocate_common<kind::normal>(bytes); }

LIBGC_API void* GC_malloc_atomic(std::size_t bytes) { return allocate_common<kind::atomic>(bytes); }

LIBGC_API void* GC_malloc_uncollectable(std::size_t bytes) {
  return allocate_slowly(kind::uncollectable, bytes);
}

LIBGC_API void* GC_malloc_atomic_uncollectable(std::size_t bytes) {
  return allocate_slowly(kind::atomic_uncollectable, bytes);
}

LIBGC_API void* GC_generic_malloc(std::size_t bytes, int kind) {
  return allocate(static_cast<KindId>(kind), bytes);
}

// Those that may ignore pointers far into the object are the same, as nothing is gained by that.
LIBGC_API void* GC_malloc_ignore_off_page(std::size_t) __attribute__((alias("GC_malloc")));
LIBGC_API void* GC_malloc_atomic_ignore_off_page(std::size_t)
    __attribute__((alias("GC_malloc_atomic")));
LIBGC_API void* GC_generic_malloc_ignore_off_page(std::size_t, int)
    __attribute__((alias("GC_generic_malloc")));
LIBGC_API void* GC_generic_or_special_malloc(std::size_t, int)
    __attribute__((alias("GC_generic_malloc")));
LIBGC_API void* GC_malloc_kind(std::size_t, int) __attribute__((alias("GC_generic_malloc")));

LIBGC_API void* GC_malloc_many(std::size_t bytes) {
  void* list = nullptr;
  allocate_list(kind::normal, with_slack(bytes), list);
  return list;
}

// Here the client has added any slack.
LIBGC_API void GC_generic_malloc_many(std::size_t bytes, int kind, void** list) {
  allocate_list(static_cast<KindId>(kind), bytes, *list);
}

LIBGC_API void* GC_memalign(std::size_t alignment, std::size_t bytes) {
  return allocate_aligned(alignment, bytes);
}

LIBGC_API int GC_posix_memalign(void** result, std::size_t alignment, std::size_t bytes) {
  if (alignment < word_bytes || !std::has_single_bit(alignment)) return EINVAL;
  void* object = allocate_aligned(alignment, bytes);
  if (object == nullptr) return ENOMEM;
  *result = object;
  return 0;
}

LIBGC_API char* GC_strdup(const char* text) {
  return text != nullptr ? copy_text(text, std::strlen(text)) : nullptr;
}

LIBGC_API char* GC_strndup(const char* text, std::size_t most) {
  return copy_text(text, strnlen(text, most));
}

LIBGC_API void GC_free(void* pointer) {
  if (pointer != nullptr)
    free_object(object_starting_at(pointer, "GC_free() was not given the start of an object"));
}

LIBGC_API void* GC_realloc(void* pointer, std::size_t bytes) {
  if (pointer == nullptr) return allocate(kind::normal, bytes);
  const Cell old = object_starting_at(pointer, "GC_realloc() was not given the start of an object");
  if (bytes == 0) return free_object(old), nullptr;
  if (with_slack(bytes) <= old.bytes &&
      (with_slack(bytes) > old.bytes / 2 || old.bytes == cell_alignment)) {
    // The rest may hold pointers, and must be zero if the object grows again.
    if (Process::get().heap().layouts.kind(old.kind).is_zeroed) {
      std::memset(pointer_at(old.start + bytes), 0, old.bytes - bytes);
    }
    return pointer;
  }
  void* copy = allocate(old.kind, bytes);
  if (copy == nullptr) return nullptr;
  std::memcpy(copy, pointer, std::min(bytes, old.bytes));
  free_object(old);
  return copy;
}

LIBGC_API void* GC_base(void* pointer) { return pointer_at(object_at(pointer).start); }

LIBGC_API std::size_t GC_size(const void* pointer) { return object_at(pointer).bytes; }

LIBGC_API int GC_get_kind_and_size(const void* pointer, std::size_t* bytes) {
  const Cell object = object_at(pointer);
  if (bytes != nullptr) *bytes = object.bytes;
  return static_cast<int>(object.kind);
}

LIBGC_API int GC_is_heap_ptr(const void* pointer) {
  const Process* process = Process::if_started();
  return process != nullptr && process->runtime().heap().page_at(address_of(pointer)) != nullptr
             ? 1
             : 0;
}

}  // namespace tenure::libgc
