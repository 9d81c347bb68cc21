// Ranges of roots, and what the client's callback for other roots may do.
#include "libgc/allocation.hpp"
#include "libgc/entry.hpp"

namespace tenure::libgc {
namespace {

Range range_of(const void* begin, const void* end) {
  return {address_of(begin), std::max(address_of(begin), address_of(end))};
}

}  // namespace

LIBGC_API void GC_add_roots(void* begin, void* end) {
  in_library([&](Process& process) { process.static_roots().add(range_of(begin, end)); });
}

LIBGC_API void GC_remove_roots(void* begin, void* end) {
  in_library([&](Process& process) { process.static_roots().remove_within(range_of(begin, end)); });
}

// Globals are listed anew for each collection, so only GC_set_no_dls() takes those away.
LIBGC_API void GC_clear_roots() {
  in_library([](Process& process) { process.static_roots().remove_within({0, UINTPTR_MAX}); });
}

LIBGC_API void GC_exclude_static_roots(void* begin, void* end) {
  in_library([&](Process& process) { process.static_roots().exclude(range_of(begin, end)); });
}

LIBGC_API void GC_clear_exclusion_table() {
  in_library([](Process& process) { process.static_roots().clear_exclusions(); });
}

LIBGC_API void GC_push_all(void* begin, void* end) {
  Process::get().scanner().read_data(range_of(begin, end));
}

// Every collection is whole, so all of the range counts as changed.
LIBGC_API void GC_push_conditional(void* begin, void* end, int /*all*/) { GC_push_all(begin, end); }

LIBGC_API void GC_push_all_eager(void* begin, void* end) {
  Process::get().scanner().read_stack(range_of(begin, end));
}

LIBGC_API int GC_is_marked(const void* pointer) {
  const Cell object = object_at(pointer);
  return object && Process::get().heap().cells.is_marked(object) ? 1 : 0;
}

LIBGC_API void GC_set_mark_bit(const void* pointer) {
  if (const Cell object = object_at(pointer))
    Process::get().heap().cells.mark<Sharing::shared>(object);
}

LIBGC_API void GC_clear_mark_bit(const void* pointer) {
  if (const Cell object = object_at(pointer)) Process::get().heap().cells.unmark(object);
}

}  // namespace tenure::libgc
