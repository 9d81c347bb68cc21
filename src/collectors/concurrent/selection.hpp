#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "tracing/relocation_set.hpp"

namespace tenure::gc {

/// Whether relocating a page would free enough to pay for the copying.
[[nodiscard]] inline bool is_worth_relocating(const Page& page, bool is_thorough) {
  return page.can_move_objects() && page.density() < (is_thorough ? 0.95 : 0.75);
}

/// What one cycle's forwarding tables may take.
[[nodiscard]] constexpr std::size_t table_budget(std::size_t capacity) {
  return capacity / 48 + MiB;
}

/// Sorts the sparsest pages first, and returns how many of them have tables that fit the budget.
[[nodiscard]] inline std::size_t select_sources(std::span<RelocationSet::Source> sources,
                                                std::size_t entry_bytes, std::size_t budget_bytes) {
  std::ranges::sort(sources, {}, [](const auto& source) { return source.page->density(); });
  std::size_t count = 0;
  for (std::size_t bytes = 0; count < sources.size(); ++count) {
    if ((bytes += sources[count].table_bytes(entry_bytes)) > budget_bytes) break;
  }
  return count;
}

}  // namespace tenure::gc
