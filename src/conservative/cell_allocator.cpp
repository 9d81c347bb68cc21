#include "conservative/cell_allocator.hpp"

#include <bit>

#include "base/mix.hpp"

namespace tenure::conservative {
namespace {

// A list is handed out whole, so what the client leaves unused is lost until it drops the list.
constexpr std::size_t list_bytes = 4 * KiB;

// The first object of a stretch stands for all of it. Stretches of one length would fall into step
// with a program that repeats itself, so half of them lose a cell, which becomes garbage.
void shift_phase(CellArea& area) {
  const bool is_chosen = mix(Clock::now().time_since_epoch().count()) % 2 == 0;
  if (is_chosen && !std::has_single_bit(area.free)) static_cast<void>(area.take());
}

}  // namespace

CellAllocator::CellAllocator(Runtime& runtime, const Layouts& layouts, CellTable& cells,
                             CellSpace& space, SampledCells& samples)
    : runtime_{runtime},
      layouts_{layouts},
      cells_{cells},
      space_{space},
      samples_{samples},
      counts_each_{runtime.plan().checks.collect_every != 0} {}

void* CellAllocator::allocate(ClientThread& thread, KindId kind, std::size_t bytes) {
  if (bytes > largest_cell_bytes) return allocate_large(thread.mutator, kind, bytes);
  const unsigned size_class = class_for(bytes);
  const bool is_shared = layouts_.kind(kind).is_uncollectable;
  void* object = nullptr;
  std::size_t new_stretch_bytes = 0;
  const auto take = [&](Request* request) {
    std::unique_lock lock{shared_mutex_, std::defer_lock};
    if (is_shared) lock.lock();
    CellArea& area = (is_shared ? shared_areas_ : thread.areas).of(kind, size_class);
    while (area.free == 0 && !refill(area, kind, size_class)) {
      new_stretch_bytes = request != nullptr ? find_stretch(area, kind, *request) : 0;
      if (new_stretch_bytes == 0) return false;
    }
    if (new_stretch_bytes != 0 && !is_shared && runtime_.events().wants_samples())
      shift_phase(area);
    object = area.take();
    return true;
  };
  if (!counts_each_ && take(nullptr)) return object;
  static_cast<void>(runtime_.allocator().persist(thread.mutator,
                                                 {Space::cells, cell_bytes(size_class)},
                                                 [&](Request& request) { return take(&request); }));
  if (new_stretch_bytes != 0) offer_sample(thread.mutator, object, new_stretch_bytes);
  return object;
}

bool CellAllocator::refill(CellArea& area, KindId kind, unsigned size_class) {
  area.cell_bytes = cell_bytes(size_class);
  if (area.freed == 0) space_.take_freed(area, kind, size_class);
  return area.refill(cells_, layouts_.kind(kind), counts_each_ ? 1 : cells_in_mask);
}

// A new page on the thread's own node comes before a gap on another. Returns the bytes in the
// stretch's gaps, or 0 if there is none.
std::size_t CellAllocator::find_stretch(CellArea& area, KindId kind, Request& request) {
  if (!runtime_.spaces().admit(request)) return 0;
  const Topology& topology = runtime_.heap().topology();
  request.node = topology.current_node();
  std::size_t bytes = space_.take_stretch(area, kind, request.node);
  if (bytes == 0) bytes = take_new_page(area, kind, request.node);
  for (const Node node : topology.nearest_first(request.node)) {
    if (bytes == 0) bytes = space_.take_stretch(area, kind, node);
  }
  if (bytes != 0) runtime_.allocator().count_area();
  return bytes;
}

// `stretch_bytes` is 0 for a large object.
void CellAllocator::offer_sample(Mutator& mutator, void* object, std::size_t stretch_bytes) {
  if (!runtime_.events().wants_samples()) return;
  const Cell cell = cells_.cell_in_heap(address_of(object));
  std::optional<SampleId> id;
  const auto identify = [&] { return id ? *id : id.emplace(samples_.add(cell.start)); };
  if_memory_allows([&] {
    runtime_.events().on_allocation({name_of(type_key_of(cell.kind, cell.bytes), layouts_),
                                     cell.bytes, stretch_bytes, std::max(stretch_bytes, cell.bytes),
                                     identify, [&] { return mutator.is_on_own_stack(); }});
  });
}

std::size_t CellAllocator::take_new_page(CellArea& area, KindId kind, Node node) {
  std::optional<Extent> extent;
  const auto take = [&]() -> std::optional<Chunk> {
    extent = runtime_.heap().take(page_bytes_for_cells(area.cell_bytes), node);
    return extent ? std::optional{Chunk{extent->range, extent->is_zeroed}} : std::nullopt;
  };
  if (!runtime_.allocator().take_timed(take)) return 0;
  if (extent->is_zeroed) runtime_.prefaulter().note_growth(extent->range.size(), node);
  return space_.take_from_new(area, kind, *extent);
}

void* CellAllocator::allocate_large(Mutator& mutator, KindId kind, std::size_t bytes) {
  Allocator& allocator = runtime_.allocator();
  if (bytes > runtime_.largest_heap_bytes()) {
    allocator.announce_failure(bytes);
    return nullptr;
  }
  std::optional<Allocator::LargeMemory> memory;
  const auto take = [&](Request& request) {
    memory = allocator.take_large(mutator, request, layouts_.kind(kind).is_zeroed);
    return memory.has_value();
  };
  if (!allocator.persist(mutator, {Space::large, round_up(bytes, granule_bytes)}, take))
    return nullptr;
  space_.add_large(memory->extent, kind);
  allocator.count_outside(bytes);
  void* const object = pointer_at(memory->extent.range.begin);
  offer_sample(mutator, object, 0);
  return object;
}

void* CellAllocator::allocate_list(ClientThread& thread, KindId kind, std::size_t bytes) {
  void* const first = allocate(thread, kind, bytes);
  if (first == nullptr) return nullptr;
  auto** link = static_cast<void**>(first);
  if (bytes < list_bytes && !counts_each_ && !layouts_.kind(kind).is_uncollectable) {
    const unsigned size_class = class_for(bytes);
    CellArea& area = thread.areas.of(kind, size_class);
    for (std::size_t left = list_bytes / area.cell_bytes; left > 1; --left) {
      if (area.free == 0 && !refill(area, kind, size_class)) break;
      link = static_cast<void**>(*link = area.take());
    }
  }
  *link = nullptr;
  return first;
}

}  // namespace tenure::conservative
