#pragma once

#include "runtime/object_graph.hpp"
#include "tracing/heap_walk.hpp"

namespace tenure::gc {

/// The graph of a heap whose objects have headers and types.
class TypedGraph final : public ObjectGraph {
 public:
  explicit TypedGraph(HeapView view) : view_{view} {}

  void walk(const WorldStopped& stopped, SeenObjects& seen, GraphVisitor& visitor) override;
  [[nodiscard]] std::string name_of(TypeKey type) const override {
    return TypeTable::at(static_cast<std::size_t>(type)).name;
  }
  [[nodiscard]] std::span<const Member> members_of(TypeKey type) const override {
    return TypeTable::members_of(static_cast<std::size_t>(type));
  }

 private:
  HeapView view_;
};

}  // namespace tenure::gc
