#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/packed_list.hpp"
#include "runtime/census.hpp"
#include "runtime/object_graph.hpp"

namespace tenure::inspection {

using namespace gc;

/// Sums the objects of a walk by their *route*: the types and members on the shortest path to each.
/// A step that is already on the route adds none, so that a list or a tree has a few routes and not
/// one for each node. It takes no memory for an object once that has been opened.
class Routes : public GraphVisitor {
 public:
  using Id = std::uint32_t;

  struct Route {
    Id parent;
    GraphLink link;
    TypeKey type;
    const char* root_name = nullptr;  ///< Only for a route of no steps, which has nothing else.
    Census::Count count{};
  };
  /// Where the walk met an object that may have been sampled.
  struct Sighting {
    SampleId sample;
    Id route;
  };

  /// It gives up if the walk takes longer, or if memory runs short.
  explicit Routes(std::optional<Duration> time_limit = {}) : time_limit_{time_limit} {}

  void open_roots(const char* name) override;
  void open_next_object() override;
  void arrive(GraphLink link, const GraphObject& object) override;
  void meet_again(GraphLink link, Address object) override;
  [[nodiscard]] bool has_given_up() const override { return has_given_up_; }

  [[nodiscard]] const Route& operator[](Id route) const { return routes_[route]; }
  /// At most `count`, the most bytes first.
  [[nodiscard]] std::vector<Id> heaviest(std::size_t count) const;
  [[nodiscard]] Census census() const;
  [[nodiscard]] const List<Sighting>& sightings() const { return sightings_; }

  /// Such as "root -> App.bus -> EventBus.listeners[] -> Listener.session".
  [[nodiscard]] std::string describe(Id route, const ObjectGraph& graph) const;

 private:
  struct Step {
    Id from;
    detail::wire::Link kind;
    std::uint32_t offset;
    TypeKey type;

    friend bool operator==(const Step&, const Step&) = default;
  };
  struct HashOfStep {
    std::size_t operator()(const Step& step) const;
  };

  void count_reference();
  [[nodiscard]] Id root_named(const char* name);
  [[nodiscard]] Id take(Step step);
  [[nodiscard]] Id fold_or_add(const Step& step);

  std::optional<Duration> time_limit_;
  Instant start_;
  std::size_t references_ = 0;
  bool has_given_up_ = false;

  Deque<Route> routes_;
  List<Id> roots_;
  Table<Step, Id, HashOfStep> steps_;
  std::array<std::pair<Step, Id>, 64> recent_steps_{};  // Most walks repeat a few.
  PackedQueue unopened_;
  Id open_ = 0;
  List<Sighting> sightings_;
};

}  // namespace tenure::inspection
