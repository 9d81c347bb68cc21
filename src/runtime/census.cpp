#include "runtime/census.hpp"

#include <algorithm>

namespace tenure::gc {

Census& Census::operator+=(const Census& more) {
  for (std::uint32_t index = 0; index < more.by_type.size(); ++index) {
    add(TypeKey{index}, more.by_type[index].objects, more.by_type[index].bytes);
  }
  survivors.insert(survivors.end(), more.survivors.begin(), more.survivors.end());
  return *this;
}

NamedCensus::NamedCensus(const Census& census, const ObjectGraph& graph) {
  for (std::uint32_t index = 0; index < census.by_type.size(); ++index) {
    const auto [objects, bytes] = census.by_type[index];
    if (objects == 0) continue;
    rows_.push_back({names_.emplace_back(graph.name_of(TypeKey{index})).c_str(), objects, bytes});
  }
  std::ranges::sort(rows_, std::greater{}, &tenure_census_row::bytes);
}

}  // namespace tenure::gc
