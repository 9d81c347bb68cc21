#include "tracing/typed_graph.hpp"

#include <utility>

#include "heap/sample_ids.hpp"

namespace tenure::gc {
namespace {

using detail::wire::Link;

GraphLink link_within(const Type& holder, std::size_t offset) {
  if (holder.element_bytes == 0 || offset < holder.fixed_bytes) {
    return {Link::member, static_cast<std::uint32_t>(offset)};
  }
  const std::size_t index = (offset - holder.fixed_bytes) / holder.element_bytes;
  return {Link::element, static_cast<std::uint32_t>(index)};
}

// Slots are left out where that is easy, as the graph shows them anyway.
Range data_of(Object object, const Type& type) {
  if (type.element_bytes != 0) return type.elements_are_slots ? Range{} : object.elements(type);
  const bool is_all_slots = type.slot_count * word_bytes == type.fixed_bytes;
  return Range::sized(object.payload(), is_all_slots ? 0 : type.fixed_bytes);
}

}  // namespace

void TypedGraph::walk(const WorldStopped& stopped, SeenObjects& seen, GraphVisitor& visitor) {
  Object open_object;
  const char* open_roots = nullptr;
  const auto link_of = [&](const Edge& edge) -> GraphLink {
    if (edge.holder) {
      return edge.holder == open_object ? link_within(edge.holder.type(), edge.offset)
                                        : GraphLink{Link::weak_value};
    }
    if (std::exchange(open_roots, edge.root_kind) != edge.root_kind) visitor.open_roots(open_roots);
    return {Link::root};
  };

  const auto read = [&](const Edge& edge) {
    return visitor.has_given_up() ? Object{} : target_of(view_, edge);
  };
  const auto arrive = [&](Object object, const Edge& edge) {
    const Header header = object.header();
    visitor.arrive(link_of(edge),
                   {object.payload(), object.size(header), TypeKey(header.type_index()),
                    sample_id_in(header), data_of(object, header.type())});
  };
  const auto meet_again = [&](Object object, const Edge& edge) {
    visitor.meet_again(link_of(edge), object.payload());
  };
  const auto open = [&](Object object) {
    open_object = object;
    open_roots = nullptr;
    visitor.open_next_object();
  };
  const auto should_stop = [&] { return visitor.has_given_up(); };
  walk_heap(view_, stopped, seen,
            {read, arrive, meet_again, open, /*follows_unlisted=*/true, should_stop});
}

}  // namespace tenure::gc
