#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "heap/page.hpp"
#include "platform/virtual_memory.hpp"

namespace tenure::gc {

/// The pages of one generation. Adding and removing one never needs memory. Not thread-safe.
class Roster {
 public:
  /// Throws std::bad_alloc.
  explicit Roster(std::size_t most_pages) : memory_{most_pages * word_bytes} {}

  [[nodiscard]] std::span<Page*> pages() const {
    return {pointer_at<Page*>(memory_.begin()), count_};
  }

  void add(Page& page) {
    page.roster_index = static_cast<std::uint32_t>(count_++);
    pages().back() = &page;
  }
  void remove(const Page& page) {
    Page* last = pages().back();
    pages()[page.roster_index] = last;
    last->roster_index = page.roster_index;
    --count_;
  }

  /// Gives back the memory that more pages once needed.
  void shrink() { release_memory({memory_.begin() + count_ * word_bytes, memory_.range().end}); }

 private:
  Mapping memory_;
  std::size_t count_ = 0;
};

}  // namespace tenure::gc
