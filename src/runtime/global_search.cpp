#include "runtime/global_search.hpp"

#include "runtime/roots.hpp"

namespace tenure::gc {

void GlobalSearch::read(ForeignMemory memory) {
  reader_.for_each_readable(memory, [&](Range origin, Range contents) {
    read(origin, contents, [](Range, Generation) {});
  });
}

void GlobalSearch::read(Range origin, Range contents, LeadVisitor visit) {
  bytes_read_ += contents.size();
  while (!origin.empty()) {
    const Range source = origin.take_front(PageSet::page_bytes);
    const Range suspects = skip_plain_data(contents.take_front(source.size()), heap_.range());
    std::optional<Generation> youngest;
    find_candidates(suspects, heap_.range(), [&](std::span<const Address> found) {
      wanted_.clear();
      for (const Address address : found) {
        if (heap_.page_at(address) == nullptr) continue;
        const bool is_young = heap_.state_at(address).is_young();
        youngest = is_young ? Generation::young : youngest.value_or(Generation::old);
        if (is_young || oldest_ == Generation::old) wanted_.push_back(address);
      }
      if (!wanted_.empty()) sink_(wanted_);
    });
    if (youngest) visit(source, *youngest);
  }
}

}  // namespace tenure::gc
