// Counts of live objects by type, which old collections take in passing for a recording.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/list.hpp"
#include "runtime/object_graph.hpp"
#include "telemetry/events.hpp"

namespace tenure::gc {

struct Census {
  struct Count {
    std::uint64_t objects = 0;
    std::uint64_t bytes = 0;
  };

  List<Count> by_type;
  List<SampleId> survivors;

  void add(TypeKey type, std::uint64_t objects, std::uint64_t bytes) {
    const auto index = static_cast<std::size_t>(type);
    if (index >= by_type.size()) by_type.resize(index + 1);
    by_type[index].objects += objects;
    by_type[index].bytes += bytes;
  }
  Census& operator+=(const Census& more);
};

/// The same for people, the most bytes first.
class NamedCensus {
 public:
  NamedCensus(const Census& census, const ObjectGraph& graph);

  [[nodiscard]] std::span<const tenure_census_row> rows() const { return rows_; }

 private:
  std::deque<std::string> names_;
  std::vector<tenure_census_row> rows_;
};

/// Counting makes a marking up to a third slower. With this wait before each, it takes under 0.3%
/// of the time.
[[nodiscard]] constexpr Duration time_between_censuses(Duration old_collections_cpu) {
  return 100 * old_collections_cpu;
}

/// Where a marking learns whether to count, and leaves the result for the end of its collection.
/// Collections take turns to use it.
class CensusDesk {
 public:
  explicit CensusDesk(const EventSink& events) : events_{events} {}

  [[nodiscard]] bool is_one_wanted() const {
    return events_.wants_censuses() && Clock::now() - latest_at_ >= wait_ && reserve::is_ample();
  }
  void hand_in(Census census) { latest_ = std::move(census); }
  /// At the end of each old collection.
  [[nodiscard]] std::optional<Census> collect(Duration collections_cpu) {
    wait_ = time_between_censuses(collections_cpu);
    if (latest_) latest_at_ = Clock::now();
    return std::exchange(latest_, std::nullopt);
  }

 private:
  const EventSink& events_;
  Instant latest_at_{};
  Duration wait_{};
  std::optional<Census> latest_;
};

}  // namespace tenure::gc
