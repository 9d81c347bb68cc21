// The reachable objects and the references between them, whatever their layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include <tenure/detail/inspection_wire.hpp>

#include "heap/side_table.hpp"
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

/// For one walk. Make it before the pause: it may be refused, and throwing calls malloc.
class SeenObjects : HeapBitmap {
 public:
  explicit SeenObjects(SideTables& tables) : HeapBitmap{tables, Elsewhere::nothing} {}

  /// Says whether it is new.
  [[nodiscard]] bool add(Address start) { return claim<Sharing::exclusive>(start); }
  using HeapBitmap::prefetch;
  using HeapBitmap::test;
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
  virtual void meet_again(GraphLink link, Address object) = 0;

  /// From then on, the walk follows nothing more.
  [[nodiscard]] virtual bool has_given_up() const = 0;
};

class ObjectGraph {
 public:
  virtual ~ObjectGraph() = default;

  /// It changes nothing. Throws std::bad_alloc.
  virtual void walk(const WorldStopped& stopped, SeenObjects& seen, GraphVisitor& visitor) = 0;

  // Not for a pause.

  [[nodiscard]] virtual std::string name_of(TypeKey type) const = 0;
  [[nodiscard]] virtual std::span<const Member> members_of(TypeKey /*type*/) const { return {}; }
};

}  // namespace tenure::gc
