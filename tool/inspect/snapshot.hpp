#pragma once

#include <ostream>

#include "inspect/heap_graph.hpp"

namespace tenure::tool {

/// In V8's `.heapsnapshot` format, which the Memory panel of Chrome's developer tools loads.
void write_snapshot(const HeapGraph& graph, std::ostream& out);

}  // namespace tenure::tool
