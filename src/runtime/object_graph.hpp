// The reachable objects and the references between them, whatever their layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include <tenure/detail/inspection_wire.hpp>

#include "heap/type.hpp"
#include "runtime/world.hpp"
#include "telemetry/events.hpp"

namespace tenure::gc {

/// A number under 65,536 that stands for a type, or for a kind and size where there are no types.
enum class TypeKey : std::uint32_t {};

struct GraphObject {
  Address address;
  std::size_t bytes;
  TypeKey type;
  SampleId sample;
  Range data;  ///< What a person would call its contents.
};

/// Where a reference lies.
struct GraphLink {
  detail::wire::Link kind;
  std::uint32_t place = 0;
};

/// It is called in a pause, so it must not call malloc.
class GraphVisitor {
 public:
  virtual ~GraphVisitor() = default;

  // Each of these two says who holds the references that follow.

  /// `name` is static text.
  virtual void open_roots(const char* name) = 0;
  /// Objects are opened in the order in which they arrived.
  virtual void open_next_object() = 0;

  /// The first reference to an object, which ends a shortest path to it.
  virtual void arrive(GraphLink link, const GraphObject& object) = 0;
  virtual void meet_again(GraphLink /*link*/, Address /*object*/) {}

  /// From then on, the walk follows nothing more.
  [[nodiscard]] virtual bool has_given_up() const { return false; }
};

class ObjectGraph {
 public:
  virtual ~ObjectGraph() = default;

  /// It changes nothing. Throws std::bad_alloc.
  virtual void walk(const WorldStopped& stopped, GraphVisitor& visitor) = 0;

  // Not for a pause.

  [[nodiscard]] virtual std::string name_of(TypeKey type) const = 0;
  [[nodiscard]] virtual std::span<const Member> members_of(TypeKey /*type*/) const { return {}; }
};

}  // namespace tenure::gc
