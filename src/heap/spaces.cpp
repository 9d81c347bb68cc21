#include "heap/spaces.hpp"

#include <algorithm>

#include "platform/sanitizer.hpp"

namespace tenure::gc {
namespace {

// Opening a page costs a walk over it, and mixes new objects with older ones.
constexpr double densest_worth_opening = 0.875;

// Keeps its memory, unless a peak has left it far too much.
void clear_and_shrink(List<Page*>& pages) {
  if (pages.capacity() > 4 * pages.size() + 256) List<Page*>{}.swap(pages);
  pages.clear();
}

}  // namespace

Spaces::Spaces(PageHeap& heap) : heap_{heap}, nodes_(heap.topology().node_count()) {}

void Spaces::set_allowance(std::size_t bytes) { allowed_up_to_.store(taken_bytes() + bytes); }

// Any allowance admits a request of any size, so that no object is too big for the nursery.
bool Spaces::admit(Request& request) const {
  request.hit_allowance = !request.is_entitled && !has_allowance();
  return !request.hit_allowance;
}

std::size_t Spaces::page_bytes(const Request& request) const {
  const bool is_cell = request.space == Space::cells;
  const std::size_t bytes = is_cell ? cell_bytes(size_class_of(request.bytes)) : request.bytes;
  return page_bytes_for(request.space, bytes + most_padding(request.alignment), heap_.ceiling());
}

std::optional<Chunk> Spaces::take_area(Request& request, std::size_t least, std::size_t most) {
  if (!admit(request)) return std::nullopt;
  NodeLanes& lanes = nodes_[request.node];
  const std::scoped_lock lock{lanes.mutex};
  if (!find_gap_or_page(lanes.areas, {least}, request)) return std::nullopt;
  return carve(lanes.areas, most);
}

std::optional<Chunk> Spaces::take_object(Request& request, std::size_t most) {
  if (!admit(request)) return std::nullopt;
  const std::size_t cell = cell_bytes(size_class_of(request.bytes));
  for (const bool borrows : {false, true}) {
    const Fit fit{borrows || request.space == Space::cells ? cell : request.bytes,
                  request.alignment};
    for (const Node node : heap_.topology().nearest_first(request.node)) {
      NodeLanes& lanes = nodes_[node];
      const std::scoped_lock lock{lanes.mutex};
      Lane* lane = borrows ? find_any_cell(lanes, fit) : find_own_gap(lanes, fit, request);
      if (lane == nullptr) continue;
      pad(*lane, fit.alignment);
      const std::size_t whole = round_down(std::min(most, lane->gap.size()), fit.bytes);
      return carve(*lane, borrows ? fit.bytes : std::max(fit.bytes, whole));
    }
  }
  return std::nullopt;
}

Spaces::Lane* Spaces::find_own_gap(NodeLanes& lanes, Fit fit, const Request& request) {
  if (request.space != Space::small) {
    Lane& lane = request.space == Space::cells ? lanes.cells[size_class_of(fit.bytes)]
                                               : lanes.medium_objects;
    return find_gap_or_page(lane, fit, request) ? &lane : nullptr;
  }
  // A search for one big object passes over gaps that would serve as areas, so it comes last.
  Lane& lane = lanes.small_objects;
  if (find_gap(lane, fit, false) || start_new_page(lane, Space::small, request)) return &lane;
  if (find_gap(lanes.areas, fit, true)) return &lanes.areas;
  // With no room to make areas of these, single objects still fit beside what is vacant.
  List<Page*>& left = lanes.areas.vacated_pages;
  lane.vacated_pages.insert(lane.vacated_pages.end(), left.begin(), left.end());
  left.clear();
  return find_gap(lane, fit, true) ? &lane : nullptr;
}

// Nothing can close the gaps between cells, so when all else fails they serve any type and size.
Spaces::Lane* Spaces::find_any_cell(NodeLanes& lanes, Fit fit) {
  for (Lane& lane : lanes.cells) {
    if (find_gap(lane, fit, true)) return &lane;
  }
  return nullptr;
}

std::optional<Extent> Spaces::take_large(Request& request) {
  if (!admit(request)) return std::nullopt;
  const std::size_t bytes = page_bytes(request);
  std::optional<Extent> extent = heap_.take(bytes, request.node, headroom_.load());
  if (extent) taken_.fetch_add(bytes, std::memory_order_relaxed);
  return extent;
}

// Poison is of use only while it lasts, so with it on, gaps are reused last.
bool Spaces::find_gap_or_page(Lane& lane, Fit fit, const Request& request) {
  return find_gap(lane, fit, !heap_.poisons()) || start_new_page(lane, request.space, request) ||
         find_gap(lane, fit, true);
}

bool Spaces::find_gap(Lane& lane, Fit fit, bool opens_pages) {
  while (lane.gap.size() < padding_at(lane.gap.begin, fit.alignment) + fit.bytes) {
    if (lane.unsearched.empty() && !(opens_pages && start_open_page(lane))) return false;
    const Object next = Object::starting_at(lane.unsearched.begin);
    if (!lane.page->is_walkable) {
      lane.gap = heap_.next_occupied_gap(*lane.page, lane.unsearched);
    } else if (next.header().is_filler()) {
      lane.gap = lane.unsearched.take_front(next.header().filler_bytes());
    } else {
      lane.unsearched.begin = end_of(*lane.page, next);
    }
  }
  return true;
}

bool Spaces::start_new_page(Lane& lane, Space space, const Request& request) {
  const std::optional<Extent> extent =
      heap_.take(page_bytes(request), request.node, headroom_.load());
  if (!extent) return false;
  Page& page = heap_.install(*extent, space, 0);
  page.is_walkable = true;
  if (space == Space::cells)
    page.size_class = static_cast<std::uint8_t>(size_class_of(request.bytes));
  taken_.fetch_add(lane.gap.size(), std::memory_order_relaxed);
  lane.page = &page;
  lane.gap = page.range;
  lane.is_zeroed = extent->is_zeroed;
  return true;
}

// A page whose vacant memory the heap cannot afford stays as it is. Each object that goes in the
// rest of its gaps gets a start bit, and so it need not be walkable. An area would need it to be.
bool Spaces::start_open_page(Lane& lane) {
  List<Page*>& pages = lane.open_pages.empty() ? lane.vacated_pages : lane.open_pages;
  if (pages.empty()) return false;
  Page& page = *pages.back();
  const std::size_t gaps = page.garbage_bytes();
  const bool is_whole = page.vacant_bytes == 0 || heap_.try_reoccupy(page, headroom());
  if (!is_whole && lane.serves_areas) return false;
  pages.pop_back();
  // Another node's lane may overwrite this, which an estimate can bear.
  std::atomic<std::size_t>& unused = gap_bytes_[static_cast<std::size_t>(page.generation())];
  unused.store(saturating_subtract(unused.load(), gaps));
  if (is_whole && !page.is_walkable) {
    heap_.for_each_gap(page, [](Range gap) { write_filler(gap); });
    store_release(page.is_walkable, true);
  }
  if (page.is_young()) {
    page.live_bytes = page.used_bytes();
    page.kept_objects = false;
    // Cells keep their age, or long-lived ones would stay young for as long as others churn.
    if (page.space != Space::cells) page.age = 0;
  }
  lane.page = &page;
  lane.gap = {};
  lane.unsearched = page.range;
  lane.is_zeroed = false;
  return true;
}

void Spaces::pad(Lane& lane, std::size_t alignment) {
  const Range padding = lane.gap.take_front(padding_at(lane.gap.begin, alignment));
  if (padding.empty()) return;
  if (lane.page->is_walkable) write_filler(padding);
  taken_.fetch_add(padding.size(), std::memory_order_relaxed);
}

Chunk Spaces::carve(Lane& lane, std::size_t most) {
  const Range range = lane.gap.take_front(most);
  if (lane.page->is_walkable) write_filler(lane.gap);
  heap_.starts().claim<Sharing::shared>(range.begin);
  sanitizer::allow(range);
  taken_.fetch_add(range.size(), std::memory_order_relaxed);
  if (!lane.page->is_young()) {
    lane.page->live_bytes = std::min(lane.page->used_bytes(), lane.page->live_bytes + range.size());
  }
  return {range, lane.is_zeroed};
}

void Spaces::open(Page& page) {
  if (page.space == Space::large || page.density() > densest_worth_opening) return;
  heap_.vacate_gaps(page);
  gap_bytes_[static_cast<std::size_t>(page.generation())].fetch_add(page.garbage_bytes());
  NodeLanes& lanes = nodes_[page.node];
  const std::scoped_lock lock{lanes.mutex};
  Lane& lane = page.space == Space::cells    ? lanes.cells[page.size_class]
               : page.space == Space::medium ? lanes.medium_objects
               : page.is_young()             ? lanes.areas
                                             : lanes.small_objects;
  (page.vacant_bytes == 0 ? lane.open_pages : lane.vacated_pages).push_back(&page);
}

List<Page*> Spaces::close_all() {
  closings_.fetch_add(1);
  List<Page*> old_pages;
  const auto close = [&](Lane& lane) {
    if (lane.page != nullptr && !(lane.gap.empty() && lane.unsearched.empty())) {
      lane.open_pages.push_back(lane.page);
    }
    for (List<Page*>* pages : {&lane.open_pages, &lane.vacated_pages}) {
      for (Page* page : *pages) {
        if (!page->is_young()) old_pages.push_back(page);
      }
      clear_and_shrink(*pages);
    }
    lane.gap = lane.unsearched = {};
    lane.page = nullptr;
  };
  for (NodeLanes& lanes : nodes_) {
    for (Lane* lane : {&lanes.areas, &lanes.small_objects, &lanes.medium_objects}) close(*lane);
    std::ranges::for_each(lanes.cells, close);
  }
  for (std::atomic<std::size_t>& bytes : gap_bytes_) bytes.store(0);
  return old_pages;
}

}  // namespace tenure::gc
