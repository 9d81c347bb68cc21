#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

#include <tenure/c/roots.h>
#include <tenure/detail/scanned_blocks.h>

#include "api/errors.hpp"
#include "runtime/runtime.hpp"
#include "runtime/scanned_blocks.hpp"

using namespace tenure::gc;

// A pause takes the locks of the blocks, so a thread must not be stopped while it has one. It may
// well be stopped in malloc, where it can wait for another thread that is.

void* tenure_detail_scanned_alloc(std::size_t bytes, std::size_t alignment, std::uint64_t layout) {
  ScannedBlocks& blocks = ScannedBlocks::of_process();
  const ScannedBlocks::Request request{bytes, alignment, BlockLayout{layout}};
  if (void* block = guarded([&] { return blocks.allocate(request); })) return block;
  void* const chunk =
      bytes <= PTRDIFF_MAX / 2 ? std::calloc(1, ScannedBlocks::chunk_bytes_for(request)) : nullptr;
  return guarded([&] {
    if (chunk == nullptr) throw std::bad_alloc{};
    return blocks.allocate_in(chunk, request);
  });
}

void* tenure_scanned_alloc(std::size_t bytes) {
  return tenure_detail_scanned_alloc(bytes, ScannedBlocks::least_alignment, 0);
}

// The old block keeps the objects until the copy is whole.
void* tenure_scanned_realloc(void* memory, std::size_t bytes) {
  void* const fresh = tenure_scanned_alloc(bytes);
  if (fresh == nullptr || memory == nullptr) return fresh;
  std::memcpy(fresh, memory, std::min(bytes, ScannedBlocks::size_of(memory)));
  tenure_scanned_free(memory);
  return fresh;
}

void tenure_scanned_free(void* memory) {
  if (memory == nullptr) return;
  std::free(guarded([&] { return ScannedBlocks::of_process().free(memory); }));
}

void tenure_detail_note_container(const void* tag) {
  const InLibrary inside;
  Mutator* const mutator = Mutator::running();
  Page* const page =
      mutator != nullptr ? mutator->runtime().heap().page_at(address_of(tag)) : nullptr;
  if (page != nullptr && !load_relaxed(page->has_containers)) {
    store_relaxed(page->has_containers, true);
  }
}

// An allocator that is not aligned is no container's.
void tenure_detail_add_outside_tag(void* container, tenure_detail_shape shape) {
  if (address_of(container) % word_bytes != 0) return;
  tenure_detail_note_container(container);
  guarded([&] { ScannedBlocks::of_process().outside_tags().add(address_of(container), shape); });
}

void tenure_detail_remove_outside_tag(void* container) {
  if (address_of(container) % word_bytes != 0) return;
  const InLibrary inside;
  ScannedBlocks::of_process().outside_tags().remove(
      Range::sized(address_of(container), word_bytes));
}
