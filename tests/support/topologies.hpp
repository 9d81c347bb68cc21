// NUMA machines that exist only as facts.
#pragma once

#include <cstdlib>
#include <initializer_list>

#include "base/units.hpp"
#include "platform/numa.hpp"

namespace tenure::test {

/// The node that this thread seems to run on.
inline thread_local int pretended_node = 0;

/// Nodes whose distance grows with the difference of their ids.
inline gc::NumaFacts nodes_in_a_row(std::initializer_list<int> ids, std::size_t bytes = 64 * GiB) {
  gc::NumaFacts facts{{},
                      [](int from, int to) { return 10 + 10 * std::abs(from - to); },
                      [] { return pretended_node; },
                      [](gc::Range, int) { return true; }};
  for (const int id : ids) facts.nodes.push_back({id, bytes, true});
  return facts;
}

}  // namespace tenure::test
