// What `tenure inspect` prints.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <ostream>

#include "inspect/holdings.hpp"
#include "inspect/target.hpp"

namespace tenure::tool {

/// Rates are those between the two. `live_bytes` is what a look has just found, if there was one.
void print_heap(const Target& target, const HeapSummary& before, const HeapSummary& now,
                std::optional<std::uint64_t> live_bytes, std::ostream& out);

/// The `most_types` that retain the most, and then what has grown and what holds the most.
void print_holdings(const Holdings& before, const Holdings& now, std::chrono::nanoseconds interval,
                    std::size_t most_types, std::ostream& out);

}  // namespace tenure::tool
