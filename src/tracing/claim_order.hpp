#pragma once

#include <algorithm>
#include <cstddef>
#include <mutex>
#include <span>

#include "base/list.hpp"
#include "tracing/forwarding.hpp"

namespace tenure::gc {

/// Which page of a relocation set a worker takes next.
class ClaimOrder {
 public:
  ClaimOrder(const Topology& topology, std::span<const Forwarding> pages)
      : topology_{topology}, by_node_(topology.node_count()) {
    for (const Forwarding& page : pages) by_node_[page.node].push_back(&page);
    for (Pages& of_node : by_node_) {
      std::ranges::sort(of_node, std::greater{},
                        [](const Forwarding* page) { return cost(*page); });
    }
  }

  /// The sparsest page of the worker's own node, or else of the nearest node that has one. While
  /// allocations are stalled, whichever frees memory soonest. Null when none is left.
  [[nodiscard]] const Forwarding* claim(Node worker, bool is_stalled) {
    const auto time_for = [&](const Pages& pages) {
      return cost(*pages.back()) * topology_.distance(worker, pages.back()->node);
    };
    const std::scoped_lock lock{mutex_};
    Pages* best = nullptr;
    for (const Node node : topology_.nearest_first(worker)) {
      Pages& pages = by_node_[node];
      if (pages.empty()) continue;
      if (best == nullptr || (is_stalled && time_for(pages) < time_for(*best))) best = &pages;
    }
    if (best == nullptr) return nullptr;
    const Forwarding* claimed = best->back();
    best->pop_back();
    return claimed;
  }

 private:
  using Pages = List<const Forwarding*>;  // The sparsest last.

  // Bytes to copy for each byte freed.
  [[nodiscard]] static double cost(const Forwarding& page) {
    return share(page.live_bytes, page.range.size());
  }

  const Topology& topology_;
  std::mutex mutex_;
  List<Pages> by_node_;
};

}  // namespace tenure::gc
