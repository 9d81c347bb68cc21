#include "tracing/heap_walk.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "base/packed_list.hpp"
#include "heap/ephemeron.hpp"
#include "tracing/unlisted.hpp"

namespace tenure::gc {
namespace {

/// Holds items back for a while, so that the memory which they need can be fetched meanwhile.
template <class T>
class DelayLine {
 public:
  [[nodiscard]] bool is_empty() const { return pushed_ == popped_; }
  [[nodiscard]] bool is_full() const { return pushed_ - popped_ == items_.size(); }
  void push(const T& item) { items_[pushed_++ % items_.size()] = item; }
  [[nodiscard]] T pop() { return items_[popped_++ % items_.size()]; }

 private:
  std::array<T, 16> items_{};
  std::size_t pushed_ = 0;
  std::size_t popped_ = 0;
};

class Walk {
 public:
  Walk(HeapView view, Colours colours, SeenObjects& seen, HeapVisitor visitor,
       BlockSlots block_slots)
      : view_{view},
        colours_{colours},
        visitor_{visitor},
        block_slots_{std::move(block_slots)},
        seen_{seen} {}

  void follow(const Edge& edge) {
    if (edge.stored.is_reference()) prefetch(edge.stored.object());
    put_off({edge, {}});
  }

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
    while (!visitor_.should_stop()) {
      while (!queue_.empty() && !next_objects_.is_full()) {
        const Object object = Object::with_payload(queue_.pop() * word_bytes);
        prefetch(object);
        next_objects_.push(object);
      }
      if (next_objects_.is_empty() && next_steps_.is_empty()) return;
      next_objects_.is_empty() ? take_step() : scan(next_objects_.pop());
    }
  }

 private:
  /// The visitor hears of both kinds in the order in which the scans came across them.
  struct Step {
    Edge edge{armed_null};
    Object opened;  ///< If it is not null, there is no edge.
  };

  void prefetch(Object object) const {
    __builtin_prefetch(pointer_at(object.start()));
    view_.heap.starts().prefetch(object.start());
    seen_.prefetch(object.start());
  }

  void put_off(const Step& step) {
    if (next_steps_.is_full()) take_step();
    next_steps_.push(step);
  }

  void take_step() {
    const auto [edge, opened] = next_steps_.pop();
    opened ? visitor_.open(opened) : reach(visitor_.read(edge), edge);
  }

  void scan(Object object) {
    put_off({.opened = object});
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

  [[nodiscard]] static Edge edge_of(Object holder, Slot slot) {
    return {slot.load(), holder, slot.address() - holder.payload()};
  }

  void follow_unlisted_in(Object holder) {
    const auto follow_target = [&](const Unlisted& reference) {
      follow_word(reference.target, {armed_null, holder, reference.offset});
    };
    UnlistedFinder{view_, Generation::old, follow_target}.look_in(holder,
                                                                  holder.type().doubtful_words);
  }

  void reach(Object object, const Edge& edge) {
    if (!object) return;
    if (!seen_.add(object.start())) return visitor_.meet_again(object, edge);
    visitor_.arrive(object, edge);
    queue_.push(object.payload() / word_bytes);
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
  SeenObjects& seen_;
  PackedQueue queue_;  // It may hold all the elements of an array.
  DelayLine<Object> next_objects_;
  DelayLine<Step> next_steps_;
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

void walk_heap(HeapView view, const WorldStopped& stopped, SeenObjects& seen, HeapVisitor visitor) {
  RootScan roots{view.roots, stopped};
  Walk walk{view, stopped.barrier_state().colours, seen, visitor, roots.read_blocks(Coverage::all)};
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

List<tenure_census_row> take_census(HeapView view, const WorldStopped& stopped, SeenObjects& seen) {
  List<tenure_census_row> rows;
  const auto count = [&](Object object, const Edge&) {
    const std::size_t index = object.header().type_index();
    if (index >= rows.size()) rows.resize(index + 1);
    rows[index] = {object.type().name, rows[index].objects + 1, rows[index].bytes + object.size()};
  };
  walk_heap(view, stopped, seen, {[&](const Edge& edge) { return target_of(view, edge); }, count});
  std::erase_if(rows, [](const tenure_census_row& row) { return row.objects == 0; });
  return rows;
}

List<tenure_path_step> find_path(HeapView view, const WorldStopped& stopped, SeenObjects& seen,
                                 Object goal) {
  Deque<std::pair<Object, Edge>> arrivals;
  const auto read = [&](const Edge& edge) {
    return !arrivals.empty() && arrivals.back().first == goal ? Object{} : target_of(view, edge);
  };
  walk_heap(view, stopped, seen,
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
