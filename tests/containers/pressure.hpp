// The heaps that the containers are tested in.
#pragma once

#include <cstdint>
#include <string_view>

#include "support/heaps.hpp"

namespace tenure::test {

inline constexpr std::string_view checked = "--heap=16m --verify --poison";
/// A prime period, so that collections fall on each of an operation's allocations in turn.
inline constexpr std::string_view restless = "--heap=4m --verify --poison --collect-every=37";

[[nodiscard]] inline std::uint64_t live_nodes(Heap& heap) {
  for (const CensusRow& row : heap.census()) {
    if (std::string_view{row.type_name} == "tenure::test::Node") return row.objects;
  }
  return 0;
}

}  // namespace tenure::test
