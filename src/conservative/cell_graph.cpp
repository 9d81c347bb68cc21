#include "conservative/cell_graph.hpp"

#include <fmt/format.h>

#include <bit>
#include <utility>

#include <tenure/options.hpp>

#include "base/packed_list.hpp"

namespace tenure::conservative {
namespace {

using detail::wire::Link;

constexpr std::size_t most_sampled_cells = 64 * KiB;

// A longer object is more likely an array than a struct.
constexpr std::size_t largest_struct_bytes = 256;

class CellWalk {
 public:
  CellWalk(const CellTable& cells, const Layouts& layouts, const SampledCells& samples,
           SeenObjects& seen, GraphVisitor& visitor)
      : cells_{cells}, layouts_{layouts}, samples_{samples}, visitor_{visitor}, seen_{seen} {}

  /// Each kind of root is followed to the end before the next, so that stacks hold only the rest.
  void open_roots(const char* name) {
    if (std::exchange(open_roots_, name) == name) return;
    finish();
    visitor_.open_roots(name);
  }

  void follow(Address word, GraphLink link) {
    const Cell cell = cells_.object_at(word);
    if (!cell || visitor_.has_given_up()) return;
    if (link.kind != Link::root && !layouts_.counts_at(word - cell.start)) return;
    if (!seen_.add(cell.start)) return visitor_.meet_again(link, cell.start);
    visitor_.arrive(link, {cell.start, cell.bytes, type_key_of(cell.kind, cell.bytes),
                           samples_.find(cell.start), cell.range()});
    queue_.push(cell.start / cell_alignment);
  }

  void finish() {
    while (!queue_.empty() && !visitor_.has_given_up()) {
      const Cell cell = cells_.cell_in_heap(queue_.pop() * cell_alignment);
      visitor_.open_next_object();
      if (!layouts_.kind(cell.kind).has_pointers()) continue;
      for (std::size_t offset = 0; offset < cell.bytes; offset += word_bytes) {
        follow(peek(cell.start + offset),
               cell.bytes <= largest_struct_bytes
                   ? GraphLink{Link::member, static_cast<std::uint32_t>(offset)}
                   : GraphLink{Link::element, static_cast<std::uint32_t>(offset / word_bytes)});
      }
    }
  }

 private:
  const CellTable& cells_;
  const Layouts& layouts_;
  const SampledCells& samples_;
  GraphVisitor& visitor_;
  SeenObjects& seen_;
  PackedQueue queue_;
  const char* open_roots_ = nullptr;
};

}  // namespace

TypeKey type_key_of(KindId kind, std::size_t cell_bytes) {
  const auto size = static_cast<unsigned>(cell_bytes <= largest_cell_bytes
                                              ? class_for(cell_bytes)
                                              : size_class_count + std::bit_width(cell_bytes - 1));
  return TypeKey{size * kind::limit + kind};
}

std::string name_of(TypeKey type, const Layouts& layouts) {
  const auto size = static_cast<unsigned>(type) / kind::limit;
  const std::string_view kind = layouts.kind(static_cast<KindId>(type) % kind::limit).name;
  if (size < size_class_count) return fmt::format("{}({} bytes)", kind, cell_bytes(size));
  return fmt::format("{}(up to {})", kind,
                     format_size(std::size_t{1} << (size - size_class_count)));
}

SampleId SampledCells::add(Address object) {
  const std::scoped_lock lock{mutex_};
  if (ids_.size() >= most_sampled_cells || !reserve::is_ample()) return {};
  return ids_[object] = SampleId{++latest_};
}

SampleId SampledCells::find(Address object) const {
  const auto entry = ids_.find(object);
  return entry != ids_.end() ? entry->second : SampleId{};
}

void SampledCells::forget_the_dead(const CellTable& cells) {
  std::erase_if(ids_, [&](const auto& entry) { return cells.is_dead(entry.first); });
}

List<SampleId> SampledCells::all() const {
  List<SampleId> ids;
  for (const auto& [object, id] : ids_) ids.push_back(id);
  return ids;
}

void walk_cells(PageHeap& heap, const CellTable& cells, const Layouts& layouts,
                const SampledCells& samples, FunctionRef<void(RootVisitor)> for_each_root,
                SeenObjects& seen, GraphVisitor& visitor) {
  CellWalk walk{cells, layouts, samples, seen, visitor};
  for (const Page* page : heap.all_pages()) {
    const Cell first = cells.cell_in_heap(page->range.begin);
    if (!layouts.kind(first.kind).is_uncollectable) continue;
    walk.open_roots("uncollectable");
    for (Address at = first.start; at + first.bytes <= page->range.end; at += first.bytes) {
      walk.follow(at, {Link::root});
    }
  }
  for_each_root([&](const char* name, Range words) {
    walk.open_roots(name);
    for_each_word(words, [&](Address word) { walk.follow(word, {Link::root}); });
  });
  walk.finish();
}

}  // namespace tenure::conservative
