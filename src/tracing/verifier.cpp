#include "tracing/verifier.hpp"

#include <algorithm>

#include "base/report.hpp"

namespace tenure::gc {
namespace {

class Verifier {
 public:
  Verifier(HeapView view, const WorldStopped& stopped, Marks marks)
      : collector_{view.collector},
        heap_{view.heap},
        store_bad_{stopped.barrier_state().colours.store_bad()},
        marks_{marks} {}

  [[nodiscard]] const std::optional<Text>& fault() const { return fault_; }

  [[nodiscard]] Object check_edge(const Edge& edge) {
    if (fault_ || edge.stored.is_immediate()) return {};
    // Invariant no-resurrection: the slots of an object that the marker found dead may dangle.
    if (edge.is_conservative && is_found_dead(edge.stored.object())) return {};
    if (edge.stored.is_reference() && !edge.stored.has_signature()) {
      return report(edge,
                    "holds bits that no store made; it was written as a plain pointer or "
                    "overwritten, or its object is dead");
    }
    const Object target = object_behind(edge.stored);
    if (edge.stored.is_reference() && !target) {
      return report(edge,
                    "does not point into a live object; if that was held outside "
                    "the heap and the stacks, a Root is missing");
    }
    if (edge.holder && !edge.is_in_block && !heap_.is_young(edge.holder) &&
        !heap_.remembered().contains(edge.slot()) &&
        (!edge.stored.has_any(store_bad_) || (target && heap_.is_young(target)))) {
      return report(edge, "was written without the barrier, as by memcpy (armed-or-remembered)");
    }
    return target;
  }

  void check_object(Object object, const Edge& edge) {
    if (is_found_dead(object))
      report(edge, "points at an object that the marker missed (snapshot)");
    const Type& type = object.type();
    if (type.doubtful_words != 0 && !heap_.page_at(object.start())->has_doubtful)
      report(edge, "points at an object that an audit would miss (doubt-is-flagged)");
    for (std::uint32_t offset = 0; offset + word_bytes <= type.fixed_bytes; offset += word_bytes) {
      const StoredRef word{peek(object.payload() + offset)};
      if (word.has_signature() && heap_.range().contains(word.object().start()) &&
          !std::ranges::binary_search(type.slots(), offset)) {
        report({word, object, offset},
               "holds a reference, but the type does not list it; add it to "
               "`references` or `slot_offsets`");
      }
    }
  }

 private:
  [[nodiscard]] bool is_found_dead(Object object) const {
    return marks_ == Marks::complete && heap_.is_unmarked(object);
  }

  [[nodiscard]] Object object_behind(StoredRef stored) const {
    if (!heap_.range().contains(stored.object().start())) return {};
    const Object object = heap_.object_at(collector_.locate(stored).start());
    if (!object) return {};
    const Header header = object.header();
    const bool is_sound =
        !header.is_forwarded() && !header.stays() && TypeTable::is_defined(header.type_index());
    return is_sound ? object : Object{};
  }

  Object report(const Edge& edge, const char* problem) {
    if (fault_) return {};
    fault_ = edge.holder ? text_of("the slot at offset ", edge.offset, " of ",
                                   edge.holder.type().name, " ", problem)
                         : text_of("a ", edge.root_kind, " ", problem);
    return {};
  }

  Collector& collector_;
  PageHeap& heap_;
  std::uintptr_t store_bad_;
  Marks marks_;
  std::optional<Text> fault_;
};

}  // namespace

std::optional<Text> find_fault(HeapView view, const WorldStopped& stopped, Marks marks) {
  stopped.flush_logs();
  stopped.retire_areas();
  Verifier verifier{view, stopped, marks};
  SeenObjects seen{view.heap.tables()};
  walk_heap(
      view, stopped, seen,
      {.read = [&](const Edge& edge) { return verifier.check_edge(edge); },
       .arrive = [&](Object object, const Edge& edge) { verifier.check_object(object, edge); },
       .follows_unlisted = false});
  return verifier.fault();
}

void Checkpoints::pass(const WorldStopped& stopped, const char* moment, Marks marks) const {
  if (!are_on_) return;
  const bool has_run = if_memory_allows([&] {
    if (const std::optional<Text> fault = find_fault(view_, stopped, marks)) {
      fail(text_of("heap verification failed ", moment, ": ", *fault));
    }
  });
  if (!has_run) warn("there is no memory to verify the heap with");
}

}  // namespace tenure::gc
