#include "tracing/heap_walk.hpp"

#include <algorithm>
#include <unordered_map>

#include "heap/ephemeron.hpp"
#include "tracing/unlisted.hpp"

namespace tenure::gc {
namespace {

class Walk {
 public:
  Walk(HeapView view, Colours colours, HeapVisitor visitor, BlockSlots block_slots)
      : view_{view},
        colours_{colours},
        visitor_{visitor},
        block_slots_{std::move(block_slots)},
        seen_{view.heap.tables(), Elsewhere::nothing} {}

  void follow(const Edge& edge) { reach(visitor_.read(edge), edge); }

  /// For an object that a plain word points into.
  void follow_word(Object target, Edge edge) {
    edge.stored = StoredRef{target, colours_.store_good()};
    edge.is_conservative = true;
    follow(edge);
  }

  /// Those that have no owner, if `owner` is null.
  void follow_blocks_of(Object owner) {
    block_slots_.for_each_of(owner, [&](StoredRef stored, std::size_t offset, bool is_guess) {
      follow({stored, owner, offset, owner ? nullptr : "scanned memory", is_guess, true});
    });
  }

  void finish() {
    for (; !queue_.empty(); queue_.pop_front()) {
      const Object object = queue_.front();
      visitor_.open(object);
      const auto [first, last] = waiting_.equal_range(object.payload());
      std::for_each(first, last, [&](const auto& entry) { follow(entry.second); });
      follow_blocks_of(object);
      if (object.type().is_ephemeron) {
        scan_ephemeron(object);
      } else {
        for_each_slot(object, [&](Slot slot) { follow(edge_of(object, slot)); });
      }
      if (visitor_.follows_unlisted) follow_unlisted_in(object);
    }
  }

 private:
  [[nodiscard]] static Edge edge_of(Object holder, Slot slot) {
    return {slot.load(), holder, slot.address() - holder.payload()};
  }

  void follow_unlisted_in(Object holder) {
    for_each_unlisted(view_, holder, doubtful_words(holder), [&](const Unlisted& reference) {
      follow_word(reference.target, {armed_null, holder, reference.offset});
    });
  }

  void reach(Object object, const Edge& edge) {
    if (!object) return;
    if (!seen_.claim<Sharing::exclusive>(object.start())) return visitor_.meet_again(object, edge);
    visitor_.arrive(object, edge);
    queue_.push_back(object);
  }

  void scan_ephemeron(Object object) {
    const Object key = visitor_.read(edge_of(object, EphemeronObject{object}.key()));
    const Edge value = edge_of(object, EphemeronObject{object}.value());
    if (!key || seen_.test(key.start())) return follow(value);
    if (value.stored.is_reference()) waiting_.emplace(key.payload(), value);
  }

  HeapView view_;
  Colours colours_;
  HeapVisitor visitor_;
  BlockSlots block_slots_;
  HeapBitmap seen_;
  Deque<Object> queue_;
  // Values, by the keys that they wait for.
  std::unordered_multimap<Address, Edge, std::hash<Address>, std::equal_to<>,
                          reserve::Allocator<std::pair<const Address, Edge>>>
      waiting_;
};

const char* name_of(PreciseRoots::Kind kind) {
  if (kind == PreciseRoots::Kind::cell) return "root";
  return kind == PreciseRoots::Kind::reported ? "root callback" : "finalizer queue";
}

}  // namespace

Object target_of(HeapView view, const Edge& edge) {
  if (!edge.stored.is_reference()) return {};
  return view.heap.object_at(view.collector.locate(edge.stored).start());
}

void walk_heap(HeapView view, const WorldStopped& stopped, HeapVisitor visitor) {
  RootScan roots{view.roots, stopped};
  Walk walk{view, stopped.barrier_state().colours, visitor, roots.read_blocks(Coverage::all)};
  const auto follow_words = [&](const char* kind, RootScan::Search search) {
    for (const Object object : roots.held(search)) {
      walk.follow_word(object, {.stored = armed_null, .root_kind = kind});
    }
  };

  roots.precise().for_each_run([&](Range slots, PreciseRoots::Kind kind) {
    const char* name = name_of(kind);
    for_each_slot(slots,
                  [&](Slot slot) { walk.follow({.stored = slot.load(), .root_kind = name}); });
  });
  follow_words("pin", &RootScan::find_pins);
  follow_words("root range", &RootScan::find_in_ranges);
  follow_words("global", &RootScan::find_in_globals);
  walk.follow_blocks_of({});
  walk.finish();
  follow_words("stack", &RootScan::find_in_stacks);
  walk.finish();
}

List<tenure_census_row> take_census(HeapView view, const WorldStopped& stopped) {
  List<tenure_census_row> rows;
  const auto count = [&](Object object, const Edge&) {
    const std::size_t index = object.header().type_index();
    if (index >= rows.size()) rows.resize(index + 1);
    rows[index] = {object.type().name, rows[index].objects + 1, rows[index].bytes + object.size()};
  };
  walk_heap(view, stopped, {[&](const Edge& edge) { return target_of(view, edge); }, count});
  std::erase_if(rows, [](const tenure_census_row& row) { return row.objects == 0; });
  return rows;
}

List<tenure_path_step> find_path(HeapView view, const WorldStopped& stopped, Object goal) {
  Deque<std::pair<Object, Edge>> arrivals;
  const auto read = [&](const Edge& edge) {
    return !arrivals.empty() && arrivals.back().first == goal ? Object{} : target_of(view, edge);
  };
  walk_heap(view, stopped,
            {read, [&](Object object, const Edge& edge) { arrivals.emplace_back(object, edge); }});

  // A holder arrives before what it holds, so one pass backwards finds the whole path.
  List<tenure_path_step> path;
  for (; !arrivals.empty() && goal; arrivals.pop_back()) {
    const auto& [object, edge] = arrivals.back();
    if (object != goal) continue;
    path.push_back({object.type().name, edge.root_kind, edge.offset});
    goal = edge.holder;
  }
  std::ranges::reverse(path);
  return path;
}

}  // namespace tenure::gc
