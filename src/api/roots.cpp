#include <tenure/c/roots.h>

#include "api/errors.hpp"
#include "api/heap.hpp"

using namespace tenure::gc;

namespace {

bool is_of_running_heap(const tenure_slot* cell) {
  Mutator* mutator = Mutator::running();
  return mutator != nullptr && &RootCells::owner_of(cell) == &mutator->runtime().roots().cells();
}

// Invariant snapshot: a marking reads the cells beside the program, and no pause arms them.
void shade_what_is_in(const tenure_slot* cell) {
  if (const StoredRef old = tenure::gc::Slot{cell}.load(); old.is_reference())
    Mutator::running()->shade(old);
}

// Threads may race to give an empty root its cell.
tenure_slot* give_cell(tenure_root& root) {
  RootCells& cells = running_mutator().runtime().roots().cells();
  tenure_slot* fresh = cells.acquire();
  tenure_slot* present = nullptr;
  if (compare_exchange(root.cell, present, fresh)) return fresh;
  cells.release(fresh);
  return present;
}

template <class Store>
tenure_status set_root(tenure_root* root, tenure_value value, Store store) {
  return guarded([&] {
    if (value != 0) static_cast<void>(running_mutator());
    tenure_slot* cell = load_acquire(root->cell);
    if (cell == nullptr || !is_of_running_heap(cell)) [[unlikely]] {
      if (cell != nullptr) tenure_root_release(root);
      if (value == 0) return;
      cell = give_cell(*root);
    }
    shade_what_is_in(cell);
    store(cell);
    RootCells::note_store(cell);
  });
}

}  // namespace

tenure_status tenure_root_set(tenure_root* root, tenure_value value) {
  if (!tenure_detail_is_value(value)) {
    return guarded([&] { throw Failure{TENURE_INVALID_ARGUMENT, complaint_about(value)}; });
  }
  return set_root(root, value, [&](tenure_slot* cell) { tenure_store_value(cell, value); });
}

tenure_status tenure_root_set_pointer(tenure_root* root, const void* pointer) {
  return set_root(root, address_of(pointer),
                  [&](tenure_slot* cell) { tenure_store(cell, pointer); });
}

void tenure_root_release(tenure_root* root) {
  tenure_slot* cell = __atomic_exchange_n(&root->cell, nullptr, __ATOMIC_ACQ_REL);
  if (cell == nullptr) return;
  const InLibrary inside;
  RootCells& cells = RootCells::owner_of(cell);
  if (!is_of_running_heap(cell)) return cells.abandon(cell);
  shade_what_is_in(cell);
  cells.release(cell);
}

tenure_status tenure_add_root_range(tenure_heap* heap, const void* start, std::size_t bytes) {
  return guarded([&] {
    require((start != nullptr || bytes == 0) && bytes <= UINTPTR_MAX - address_of(start),
            "a root range must be memory that can be read");
    heap->roots().add_range(Range::sized(address_of(start), bytes));
    heap->world().count_registered_memory(+1);
  });
}

tenure_status tenure_remove_root_range(tenure_heap* heap, const void* start) {
  return guarded([&] {
    require(heap->roots().remove_range(address_of(start)), "no root range starts there");
    heap->world().count_registered_memory(-1);
  });
}

void tenure_visit_roots(tenure_root_visitor* visitor, tenure_value* values, std::size_t count) {
  tenure_visit_tagged_roots(visitor, values, count, {colour::immediate, 0, UINT64_MAX});
}

void tenure_visit_root_pointers(tenure_root_visitor* visitor, void** pointers, std::size_t count) {
  tenure_visit_tagged_roots(visitor, reinterpret_cast<std::uint64_t*>(pointers), count,
                            {0, 0, UINT64_MAX});
}

void tenure_visit_tagged_roots(tenure_root_visitor* visitor, std::uint64_t* words,
                               std::size_t count, tenure_tagging tagging) {
  // Objects move by whole words, so the lowest three bits of an address may serve as a tag.
  constexpr std::uint64_t needed = (UINT64_MAX >> (colour::width + 1)) & ~std::uint64_t{7};
  TENURE_CHECK((tagging.address_mask & needed) == needed && (tagging.tag & ~tagging.tag_mask) == 0,
               "a tagging needs bits 3 to 46 in its address mask, and its tag within its tag mask");
  visitor->runs.push_back({{words, count}, tagging});
}

tenure_status tenure_add_root_callback(tenure_heap* heap, tenure_root_callback callback,
                                       void* context) {
  return guarded([&] {
    require(callback != nullptr, "a root callback cannot be null");
    heap->roots().add_callback(callback, context);
    heap->world().count_registered_memory(+1);
  });
}

tenure_status tenure_remove_root_callback(tenure_heap* heap, tenure_root_callback callback,
                                          void* context) {
  return guarded([&] {
    require(heap->roots().remove_callback(callback, context), "that root callback was not added");
    heap->world().count_registered_memory(-1);
  });
}

tenure_status tenure_pin(const void* object) {
  return guarded([&] { running_mutator().runtime().roots().pin(object_argument(object)); });
}

tenure_status tenure_unpin(const void* object) {
  return guarded([&] {
    require(running_mutator().runtime().roots().unpin(object_argument(object)),
            "the object is not pinned");
  });
}
