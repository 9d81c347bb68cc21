#include "tracing/relocator.hpp"

#include <mutex>
#include <utility>

#include "platform/sanitizer.hpp"
#include "tracing/claim_order.hpp"

namespace tenure::gc {
namespace {

Object await_copy(ForwardingEntry entry) {
  for (Backoff backoff; entry.load() == ForwardingEntry::claimed;) backoff.wait();
  return Object::starting_at(entry.load());
}

}  // namespace

template <class Move>
Object Relocator::try_settle(ForwardingEntry entry, Move move) {
  if (entry.load() == ForwardingEntry::unclaimed && entry.claim()) {
    delay_.maybe();
    const Object moved = move();
    entry.publish(moved);
    return moved;
  }
  const Address start = entry.load();
  return start != ForwardingEntry::claimed ? Object::starting_at(start) : Object{};
}

/// One worker's part in a relocation.
class Relocator::Hand {
 public:
  Hand(Relocator& relocator, unsigned worker)
      : relocator_{relocator},
        heap_{relocator.heap_},
        mover_{relocator.movers_[worker]},
        spares_(std::size_t{heap_.topology().node_count()} * 4) {}
  Hand(const Hand&) = delete;
  Hand& operator=(const Hand&) = delete;
  ~Hand() {
    for (CopyTarget& spare : spares_) spare.settle();
  }

  /// Says whether the page was freed.
  bool relocate(const Forwarding& forwarding, Node worker_node) {
    Page& page = *forwarding.page;
    worker_node_ = worker_node;
    above_kept_ = page.range;
    has_slid_ = false;
    std::size_t kept_bytes = 0;
    std::size_t rank = 0;
    heap_.for_each_object(page.range, [&](Object object) {
      __builtin_prefetch(pointer_at(heap_.starts().find({object.payload(), page.range.end}, true)));
      const ForwardingEntry entry = forwarding.entry(rank++);
      Object moved = relocator_.try_settle(entry, [&] { return move(forwarding, object); });
      if (!moved) [[unlikely]]
        moved = await_copy(entry);
      if (!page.range.contains(moved.start())) return heap_.starts().clear(object.start());
      above_kept_.begin = moved.extent().end;
      kept_bytes += moved.size();
    });
    if (kept_bytes == 0) {
      heap_.free(page);
      return true;
    }
    page.live_bytes = kept_bytes;
    heap_.clean_gaps(page);
    if (has_slid_) {
      CopyTarget& spare = spare_for(page.node, page.space == Space::medium, page.is_young());
      std::exchange(spare, {&page, above_kept_}).settle();
    }
    return false;
  }

 private:
  [[nodiscard]] Object move(const Forwarding& forwarding, Object object) {
    const std::size_t bytes = object.size();
    const std::size_t alignment = object.type().alignment;
    CopyTarget* target = find_target(forwarding, bytes, alignment);
    const Object moved = target != nullptr ? relocator_.place(*target, bytes, alignment)
                                           : slide_down(object, bytes, alignment);
    if (moved == object) return moved;
    copy_words(moved.start(), object.start(), bytes);
    heap_.note_arrival(moved, moved.type());
    const Node target_node = target != nullptr ? target->page->node : forwarding.node;
    mover_.bytes_by_route[relocator_.route(forwarding.node, target_node, worker_node_)] += bytes;
    return moved;
  }

  [[nodiscard]] CopyTarget* find_target(const Forwarding& forwarding, std::size_t bytes,
                                        std::size_t alignment) {
    if (relocator_.has_targets_) {
      CopyTarget* target =
          mover_.targets.find(bytes, alignment, forwarding.node, forwarding.destination);
      if (target != nullptr) [[likely]]
        return target;
    }
    // An old object never becomes young again: the slots that point at it are not remembered.
    for (const bool is_young : {forwarding.was_young, false}) {
      CopyTarget& spare = spare_for(forwarding.node, bytes > max_small_bytes, is_young);
      if (!spare.fits(bytes, alignment)) continue;
      sanitizer::allow(Range::sized(spare.next(alignment), bytes));
      return &spare;
    }
    return nullptr;
  }

  // With no page to be had, the object moves within its own. Every earlier entry is final, so the
  // memory below it has no readers. Its start bit moves before the program can look it up.
  [[nodiscard]] Object slide_down(Object object, std::size_t bytes, std::size_t alignment) {
    const Range place =
        Range::sized(above_kept_.begin + padding_at(above_kept_.begin, alignment), bytes);
    heap_.starts().clear(object.start());
    heap_.starts().set(place.begin);
    heap_.reoccupy(*heap_.page_at(place.begin));
    sanitizer::allow(place);
    heap_.remembered().forget(place);
    has_slid_ = true;
    return Object::starting_at(place.begin);
  }

  [[nodiscard]] CopyTarget& spare_for(Node node, bool is_medium, bool is_young) {
    return spares_[node * 4 + (is_medium ? 2U : 0U) + (is_young ? 1U : 0U)];
  }

  Relocator& relocator_;
  PageHeap& heap_;
  Mover& mover_;
  List<CopyTarget> spares_;  // The room that sliding has made, for later pages of the same node.
  Node worker_node_ = 0;
  Range above_kept_;
  bool has_slid_ = false;
};

Relocator::Relocator(const Plan& plan, PageHeap& heap, Workers& workers, RaceDelay& delay,
                     DelayLog delays)
    : heap_{heap},
      workers_{workers},
      delay_{delay},
      delays_{delays},
      has_targets_{!plan.checks.relocate_in_place} {
  const Node last = heap_.topology().node_count() - 1;
  while (movers_.size() < std::max(plan.concurrent_workers, 1U)) {
    movers_.emplace_back(heap_, route(last, last, last) + 1);
  }
}

std::size_t Relocator::route(Node source, Node target, Node worker) const {
  const std::size_t nodes = heap_.topology().node_count();
  return (source * nodes + target) * nodes + worker;
}

void Relocator::pin(const RelocationSet& set, std::span<const Address> addresses) {
  Range last;
  for (const Address address : addresses) {
    const Forwarding* forwarding = last.contains(address) ? nullptr : set.find(address);
    if (forwarding == nullptr) continue;
    if (const Object object = heap_.object_in(*forwarding->page, address)) {
      forwarding->entry_of(object).publish(object);
      last = object.extent();
    }
  }
}

Object Relocator::place(CopyTarget& target, std::size_t bytes, std::size_t alignment) {
  const Address start = target.next(alignment);
  target.room.begin = start + bytes;
  heap_.starts().set(start);
  return Object::starting_at(start);
}

Object Relocator::pull_holder_of(const Forwarding& forwarding, Object place) {
  const Object holder = forwarding.holder_of(place);
  return place.moved_with(holder, pull(forwarding, holder));
}

// A barrier cannot wait for memory, so without any the object stays.
Object Relocator::pull(const Forwarding& forwarding, Object object) {
  const ForwardingEntry entry = forwarding.entry_of(object);
  const Object settled = try_settle(entry, [&] {
    if (!has_targets_) return object;
    const std::size_t bytes = object.size();
    const Object moved =
        mutator_targets_.place({bytes, object.type().alignment, forwarding.destination,
                                forwarding.node, heap_.topology().current_node()});
    if (!moved) return object;
    copy_words(moved.start(), object.start(), bytes);
    heap_.note_arrival(moved, moved.type());
    return moved;
  });
  if (settled) return settled;
  const Delay delay{delays_, DelayCause::relocation};
  return await_copy(entry);
}

List<Page*> Relocator::relocate(std::span<const Forwarding> pages, unsigned workers,
                                Progress progress, CollectionEvent& event) {
  ClaimOrder order{heap_.topology(), pages};
  List<Page*> kept;
  kept.reserve(pages.size());
  std::mutex kept_mutex;
  workers_.run(workers, [&](unsigned worker) {
    Hand hand{*this, worker};
    for (;;) {
      const Node node = heap_.topology().current_node();  // The worker may have migrated.
      const Forwarding* forwarding = order.claim(node, progress.is_stalled());
      if (forwarding == nullptr) return;
      if (hand.relocate(*forwarding, node)) {
        progress.on_page_freed();
      } else {
        const std::scoped_lock lock{kept_mutex};
        kept.push_back(forwarding->page);
      }
    }
  });
  // Every entry is final, so no mutator is still moving anything.
  for (Mover& mover : movers_) mover.targets.settle();
  mutator_targets_.settle([&](const MutatorTargets::Traffic& moved) {
    movers_.front().bytes_by_route[route(moved.source, moved.target, moved.worker)] += moved.bytes;
  });
  report(event);
  return kept;
}

void Relocator::report(CollectionEvent& event) {
  const Topology& topology = heap_.topology();
  const Node nodes = topology.node_count();
  for (Node index = 0; index < nodes * nodes * nodes; ++index) {
    std::uint64_t bytes = 0;
    for (Mover& mover : movers_) bytes += std::exchange(mover.bytes_by_route[index], 0);
    if (bytes == 0) continue;
    event.work.copied_bytes += bytes;
    event.traffic.push_back({topology.id_of(index / nodes / nodes),
                             topology.id_of(index / nodes % nodes), topology.id_of(index % nodes),
                             bytes});
  }
}

void Relocator::drop_targets() {
  for (Mover& mover : movers_) mover.targets.drop_all();
  mutator_targets_.drop_all();
}

}  // namespace tenure::gc
