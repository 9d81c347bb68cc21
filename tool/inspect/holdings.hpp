#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "inspect/heap_graph.hpp"

namespace tenure::tool {

/// What is kept of a look, by name, so that two can be compared.
struct Holdings {
  struct OfType {
    std::uint64_t objects = 0;
    std::uint64_t bytes = 0;
    /// The bytes that its objects dominate, their own included.
    std::uint64_t retained_bytes = 0;
  };
  struct AlongPath {
    std::uint64_t bytes = 0;
    std::string site;
  };
  using TypeAndPath = std::pair<std::string, std::string>;

  [[nodiscard]] static Holdings of(const HeapGraph& graph);

  OfType all;
  std::map<std::string, OfType> by_type;
  std::map<TypeAndPath, AlongPath> by_path;
  std::chrono::nanoseconds pause{};
};

}  // namespace tenure::tool
