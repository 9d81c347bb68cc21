#include "tracing/relocation_set.hpp"

#include <algorithm>
#include <cstring>

namespace tenure::gc {
namespace {

// Memory that earlier tables touched is kept while there is no more than this to spare.
constexpr std::size_t spare_table_bytes = MiB;

void rank_objects(const PageHeap& heap, const Forwarding& forwarding) {
  std::uint16_t earlier = 0;
  heap.for_each_object(forwarding.range, [&](Object object) {
    Forwarding::Ranks& ranks = forwarding.ranks_near(object);
    if (ranks.starts == 0) ranks.earlier = earlier;
    ranks.starts |= Forwarding::bit_of(object);
    ++earlier;
  });
}

}  // namespace

void RelocationSet::assign(std::span<const Source> sources) {
  for (const Forwarding& forwarding : forwardings_) map(forwarding.range, nullptr);
  if (forwardings_.capacity() > 4 * sources.size() + 256) List<Forwarding>{}.swap(forwardings_);
  forwardings_.clear();
  forwardings_.reserve(sources.size());

  const auto format = ForwardingEntry::Format::for_heap(heap_.range());
  std::size_t bytes = 0;
  for (const Source& source : sources) bytes += source.table_bytes(format.bytes);
  Range memory = zeroed_tables(bytes);
  for (const Source& source : sources) {
    const Page& page = *source.page;
    const std::span ranks{
        pointer_at<Forwarding::Ranks>(memory.take_front(source.table_bytes(format.bytes)).begin),
        source.ranks()};
    const Forwarding& forwarding = forwardings_.emplace_back(Forwarding{
        source.page, page.range, page.node, source.destination, page.is_young(), page.live_bytes,
        source.objects, ranks, address_of(ranks.data()) + ranks.size_bytes(), format});
    rank_objects(heap_, forwarding);
    map(page.range, &forwarding);
  }
}

void RelocationSet::map(Range range, const Forwarding* forwarding) {
  for (Address at = range.begin; at < range.end; at += granule_bytes) by_granule_[at] = forwarding;
}

Range RelocationSet::zeroed_tables(std::size_t bytes) {
  if (bytes >= tables_.range().size() || touched_bytes_ > bytes + spare_table_bytes) {
    tables_ = Mapping{bytes + spare_table_bytes};
    touched_bytes_ = 0;
  }
  std::memset(pointer_at(tables_.begin()), 0, std::min(bytes, touched_bytes_));
  touched_bytes_ = std::max(touched_bytes_, bytes);
  return Range::sized(tables_.begin(), bytes);
}

}  // namespace tenure::gc
