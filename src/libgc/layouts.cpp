// Kinds, descriptors and mark procedures.
#include <mutex>
#include <vector>

#include "libgc/allocation.hpp"
#include "libgc/entry.hpp"
#include "platform/sanitizer.hpp"

namespace tenure::libgc {
namespace {

using Form = Descriptor::Form;

constexpr std::size_t word_bits = 8 * word_bytes;
constexpr std::size_t long_bitmap_procedure = 1;

// Its argument is the address of the offsets of the words that may be pointers.
using Offsets = std::vector<std::size_t>;

Scanner* scan_by_offsets(void* object, Scanner* scanner, Scanner* /*limit*/,
                         std::uintptr_t offsets) {
  for (const std::size_t offset : *pointer_at<const Offsets>(offsets)) {
    scanner->reach(peek(address_of(object) + offset));
  }
  return scanner;
}

// A client makes one for each type, so the offsets of a long one are kept for good.
Descriptor describe(Offsets offsets) {
  if (offsets.empty() || offsets.back() == (offsets.size() - 1) * word_bytes) {
    return Descriptor::of(Form::length, offsets.size() * word_bytes);
  }
  if (offsets.back() >= Descriptor::bitmap_words * word_bytes) {
    const auto* kept = new Offsets{std::move(offsets)};
    sanitizer::take_as_reachable(kept);
    Process::get().heap().layouts.set_reserved_procedure(long_bitmap_procedure, &scan_by_offsets);
    return Descriptor::calling(long_bitmap_procedure, address_of(kept));
  }
  std::uintptr_t bits = 0;
  for (const std::size_t offset : offsets)
    bits |= std::uintptr_t{1} << (word_bits - 1 - offset / word_bytes);
  return Descriptor::of(Form::bitmap, bits);
}

}  // namespace

// The library keeps no lists of its own in it, so all kinds can share one, which stays empty.
LIBGC_API void** GC_new_free_list() {
  static constinit std::array<void*, 257> empty{};
  return empty.data();
}
LIBGC_API void** GC_new_free_list_inner() __attribute__((alias("GC_new_free_list")));

LIBGC_API unsigned GC_new_kind_inner(void** /*free_lists*/, Word descriptor, int adds_size,
                                     int is_zeroed) {
  std::optional<KindId> added;
  in_library([&](Process& process) {
    CellHeap& heap = process.heap();
    if (heap.layouts.kind_count() < kind::limit) heap.space.add_kind(heap.layouts.kind_count());
    added =
        heap.layouts.add_kind({"custom", Descriptor{descriptor}, adds_size != 0, is_zeroed != 0});
  });
  TENURE_CHECK(added, "GC_new_kind(): there are too many kinds");
  return *added;
}

LIBGC_API unsigned GC_new_kind(void** free_lists, Word descriptor, int adds_size, int is_zeroed) {
  const std::unique_lock lock = take_allocation_lock();
  return GC_new_kind_inner(free_lists, descriptor, adds_size, is_zeroed);
}

LIBGC_API unsigned GC_new_proc_inner(MarkProcedure procedure) {
  const std::optional<std::size_t> added = Process::get().heap().layouts.add_procedure(procedure);
  TENURE_CHECK(added, "GC_new_proc(): there are too many mark procedures");
  return static_cast<unsigned>(*added);
}

LIBGC_API unsigned GC_new_proc(MarkProcedure procedure) {
  const std::unique_lock lock = take_allocation_lock();
  return GC_new_proc_inner(procedure);
}

LIBGC_API Scanner* GC_mark_and_push(void* object, Scanner* scanner, Scanner* /*limit*/,
                                    void** /*source*/) {
  scanner->reach(address_of(object));
  return scanner;
}

LIBGC_API void GC_register_displacement(std::size_t offset) {
  TENURE_CHECK(offset < Layouts::displacement_limit,
               "GC_register_displacement(): the offset must be under 4096");
  const std::unique_lock lock = take_allocation_lock();
  Process::get().heap().layouts.add_displacement(offset);
}

// With no memory for a long one, every word counts.
LIBGC_API Word GC_make_descriptor(const Word* bitmap, std::size_t words) {
  Descriptor descriptor = Descriptor::of(Form::length, words * word_bytes);
  const std::unique_lock lock = take_allocation_lock();
  if_memory_allows([&] {
    Offsets offsets;
    for (std::size_t index = 0; index < words; ++index) {
      if ((bitmap[index / word_bits] >> index % word_bits & 1) != 0)
        offsets.push_back(index * word_bytes);
    }
    descriptor = describe(std::move(offsets));
  });
  return descriptor.bits();
}

// The descriptor's word also serves as the slack after the object.
LIBGC_API void* GC_malloc_explicitly_typed(std::size_t bytes, Word descriptor) {
  void* pointer = allocate(kind::typed, std::min(bytes, SIZE_MAX - word_bytes) + word_bytes -
                                            (GC_all_interior_pointers != 0 ? 1 : 0));
  if (const Cell object = object_at(pointer); object.kind == kind::typed) {
    *pointer_at<Word>(object.range().end - word_bytes) = descriptor;
  }
  return pointer;
}
LIBGC_API void* GC_malloc_explicitly_typed_ignore_off_page(std::size_t, Word)
    __attribute__((alias("GC_malloc_explicitly_typed")));

// For a word outside the heap the answer is always yes, as the interface allows.
LIBGC_API void* GC_is_visible(void* word) {
  Process& process = Process::get();
  if (process.runtime().heap().page_at(address_of(word)) == nullptr) return word;
  const Cell object = object_at(word);
  TENURE_CHECK(object && process.heap().layouts.kind(object.kind).has_pointers(),
               "GC_is_visible(): the collector does not read that word");
  return word;
}

}  // namespace tenure::libgc
