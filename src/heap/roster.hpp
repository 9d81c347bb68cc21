#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "heap/page.hpp"
#include "platform/virtual_memory.hpp"

namespace tenure::gc {

/// The pages of one generation. Adding one needs no memory, once room has been reserved. Not
/// thread-safe.
class Roster {
 public:
  /// Throws std::bad_alloc.
  explicit Roster(std::size_t most_pages) : memory_{most_pages * word_bytes} {}

  [[nodiscard]] std::span<Page*> pages() const {
    return {pointer_at<Page*>(memory_.accessible().begin), count_};
  }

  [[nodiscard]] bool reserve(std::size_t pages) { return memory_.grow_to(pages * word_bytes); }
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
  void shrink() {
    const Range room = memory_.accessible();
    release_memory({room.begin + count_ * word_bytes, room.end});
  }

 private:
  GrowingMapping memory_;
  std::size_t count_ = 0;
};

}  // namespace tenure::gc
