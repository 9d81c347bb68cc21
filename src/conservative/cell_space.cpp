#include "conservative/cell_space.hpp"

#include <algorithm>
#include <utility>

namespace tenure::conservative {
namespace {

// A page's age is the number of collections since a thread last began to allocate in it.
constexpr Age unused_for_long = 2;

std::size_t gap_bytes_of(const Page& page, std::size_t cell_bytes) {
  return round_down(page.range.size(), cell_bytes) - page.live_bytes;
}

Stretch whole_page(Address page, std::size_t cell_bytes, bool is_zeroed) {
  const std::size_t cells = page_bytes_for_cells(cell_bytes) / cell_bytes;
  return {page, 0, static_cast<std::uint16_t>(cells), is_zeroed};
}

}  // namespace

CellSpace::CellSpace(PageHeap& heap, Spaces& spaces, CellTable& cells)
    : heap_{heap}, spaces_{spaces}, cells_{cells} {
  for (KindId kind = 0; kind < kind::first_custom; ++kind) add_kind(kind);
}

void CellSpace::add_kind(KindId kind) {
  lanes_[kind] = std::vector<Lanes>(heap_.topology().node_count());
}

void CellSpace::take_freed(CellArea& area, KindId kind, unsigned size_class) {
  std::atomic<Address>& freed = lane_of(heap_.topology().current_node(), kind, size_class).freed;
  if (freed.load(std::memory_order_relaxed) == 0) return;
  area.freed = freed.exchange(0, std::memory_order_acquire);
}

// A thread's stretches double, so that one which makes few objects holds little of the heap.
std::size_t CellSpace::cut(Stretch& from, CellArea& area) {
  area.appetite =
      std::clamp(round_up(2 * area.appetite, cells_in_mask), cells_in_mask, most_cells_in_page);
  const std::size_t first = from.next;
  const std::size_t end = std::min<std::size_t>(first + area.appetite, from.end);
  area.stretch = from;
  area.stretch.end = from.next = static_cast<std::uint16_t>(end);
  const std::size_t bytes =
      (end - first - cells_.count_allocated(from.page, first, end)) * area.cell_bytes;
  gap_bytes_.fetch_sub(bytes, std::memory_order_relaxed);
  spaces_.note_taken(bytes);
  offer_gaps();
  return bytes;
}

// Another lane's thread may overwrite this, which an estimate can bear.
std::size_t CellSpace::offer_gaps() {
  const std::size_t usable = saturating_subtract(gap_bytes(), stranded_bytes_);
  spaces_.set_young_gap_bytes(usable);
  return usable;
}

bool CellSpace::start_open_page(Lane& lane, std::size_t cell_bytes) {
  List<Page*>& pages = lane.open_pages.empty() ? lane.vacated_pages : lane.open_pages;
  if (pages.empty()) return false;
  Page& page = *pages.back();
  if (page.vacant_bytes != 0) {
    if (!heap_.try_reoccupy(page, 0)) return false;
    gap_bytes_.fetch_add(gap_bytes_of(page, cell_bytes), std::memory_order_relaxed);
  }
  pages.pop_back();
  page.age = 0;
  lane.rest = whole_page(page.range.begin, cell_bytes, false);
  return true;
}

std::size_t CellSpace::take_stretch(CellArea& area, KindId kind, Node node) {
  Lane& lane = lane_of(node, kind, size_class_of(area.cell_bytes));
  const std::scoped_lock lock{lane.mutex};
  while (!lane.rest.empty() || start_open_page(lane, area.cell_bytes)) {
    if (const std::size_t bytes = cut(lane.rest, area)) return bytes;
  }
  return 0;
}

std::size_t CellSpace::take_from_new(CellArea& area, KindId kind, const Extent& extent) {
  heap_.install(extent, Space::cells, 0);
  cells_.add(extent.range, kind, area.cell_bytes);
  Stretch rest = whole_page(extent.range.begin, area.cell_bytes, extent.is_zeroed);
  Lane& lane = lane_of(extent.node, kind, size_class_of(area.cell_bytes));
  const std::scoped_lock lock{lane.mutex};
  // Another thread has opened a page meanwhile, so this one keeps all of its own.
  if (!lane.rest.empty()) area.appetite = most_cells_in_page;
  gap_bytes_.fetch_add(rest.end * area.cell_bytes, std::memory_order_relaxed);
  const std::size_t bytes = cut(rest, area);
  if (!rest.empty()) lane.rest = rest;
  return bytes;
}

void CellSpace::add_large(const Extent& extent, KindId kind) {
  heap_.install(extent, Space::large, 0);
  cells_.add(extent.range, kind, extent.range.size());
  static_cast<void>(cells_.claim(extent.range.begin, 0, 1));
}

// A small one stays allocated until the next pause, as another thread may own its word of bits.
void CellSpace::free(const Cell& object) {
  if (object.bytes > largest_cell_bytes) return free_pages(std::array{heap_.page_at(object.page)});
  std::atomic<Address>& freed =
      lane_of(heap_.node_of(object.start), object.kind, size_class_of(object.bytes)).freed;
  Address next = freed.load(std::memory_order_relaxed);
  do {
    *pointer_at<Address>(object.start) = next;
  } while (!freed.compare_exchange_weak(next, object.start, std::memory_order_release,
                                        std::memory_order_relaxed));
}

void CellSpace::close_all() {
  for (std::vector<Lanes>& nodes : lanes_) {
    for (Lanes& lanes : nodes) {
      for (Lane& lane : lanes) {
        release_freed(cells_, lane.freed.load(std::memory_order_relaxed));
        lane.freed.store(0, std::memory_order_relaxed);
        lane.rest = {};
        for (List<Page*>* pages : {&lane.open_pages, &lane.vacated_pages}) {
          shrink_if_sparse(*pages);
          pages->clear();
        }
      }
    }
  }
  stranded_bytes_ = gap_bytes_.exchange(0);
}

void CellSpace::open(Page& page) {
  const Cell first = cells_.cell_in_heap(page.range.begin);
  const std::size_t gaps = gap_bytes_of(page, first.bytes);
  if (gaps == 0) return;
  if (page.age < unused_for_long) {
    ++page.age;
  } else if (page.density() < 0.5) {
    heap_.vacate(page, cells_.gaps_in(page.range));
  }
  Lane& lane = lane_of(page.node, first.kind, size_class_of(first.bytes));
  if (page.vacant_bytes != 0) return lane.vacated_pages.push_back(&page);
  lane.open_pages.push_back(&page);
  gap_bytes_.fetch_add(gaps, std::memory_order_relaxed);
}

void CellSpace::free_pages(std::span<Page* const> pages) {
  for (const Page* page : pages) cells_.remove(page->range);
  heap_.free(pages);
}

}  // namespace tenure::conservative
