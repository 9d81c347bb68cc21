#include "tracing/relocation_set.hpp"

namespace tenure::gc {
namespace {

std::size_t total_table_bytes(std::span<const RelocationSet::Source> sources) {
  std::size_t bytes = 0;
  for (const RelocationSet::Source& source : sources) bytes += source.table_bytes();
  return bytes;
}

template <class T>
std::span<T> take_array(Range& memory, std::size_t count) {
  return {pointer_at<T>(memory.take_front(count * sizeof(T)).begin), count};
}

void rank_objects(const PageHeap& heap, const Forwarding& forwarding) {
  std::uint32_t earlier = 0;
  heap.for_each_object(forwarding.range, [&](Object object) {
    Forwarding::Ranks& ranks =
        forwarding.ranks[(object.start() - forwarding.range.begin) / Forwarding::ranks_span];
    if (ranks.starts == 0) ranks.earlier = earlier;
    ranks.starts |= Forwarding::bit_of(object);
    ++earlier;
  });
}

}  // namespace

RelocationSet::RelocationSet(const PageHeap& heap, std::span<const Source> sources)
    : by_granule_{heap.range()}, tables_{total_table_bytes(sources)} {
  forwardings_.reserve(sources.size());
  Range memory = tables_.range();
  for (const auto& [page, destination, objects] : sources) {
    const Range range = page->range;
    const Forwarding& forwarding = forwardings_.emplace_back(
        Forwarding{page, range, page->node, destination, page->is_young(), page->live_bytes,
                   take_array<Forwarding::Ranks>(memory, range.size() / Forwarding::ranks_span),
                   take_array<Address>(memory, objects)});
    rank_objects(heap, forwarding);
    for (Address at = range.begin; at < range.end; at += granule_bytes)
      by_granule_[at] = &forwarding;
  }
}

}  // namespace tenure::gc
