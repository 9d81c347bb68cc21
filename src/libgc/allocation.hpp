#pragma once

#include <cstddef>

#include "conservative/cell_table.hpp"

namespace tenure::libgc {

/// If the heap is exhausted, returns what the client's handler does.
[[nodiscard]] void* allocate(conservative::KindId kind, std::size_t bytes);

/// The object that any pointer is into, or null. Any thread may ask at any time.
[[nodiscard]] conservative::Cell object_at(const void* pointer);

}  // namespace tenure::libgc
