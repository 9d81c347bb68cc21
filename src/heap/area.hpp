#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "config/plan.hpp"
#include "heap/spaces.hpp"

namespace tenure::gc {

enum class Placement { current_area, new_area, outside };

/// JRockit R28's rule for a small object. An area is dropped only if little of it is left.
[[nodiscard]] constexpr Placement place(std::size_t bytes, std::size_t remaining,
                                        std::size_t waste_limit, std::size_t preferred) {
  if (bytes <= remaining) return Placement::current_area;
  if (remaining > waste_limit || bytes > preferred) return Placement::outside;
  return Placement::new_area;
}

/// The preferred size for a thread that takes `bytes_per_cycle` between collections. About 50
/// refills make locking rare, and leave about 1% unused when the next collection comes.
[[nodiscard]] constexpr std::size_t preferred_area_bytes(const AreaSizes& sizes,
                                                         std::size_t bytes_per_cycle) {
  if (!sizes.adaptive) return sizes.preferred;
  return std::max(sizes.preferred,
                  std::min(std::bit_floor(bytes_per_cycle / 50), small_page_bytes));
}

/// A thread-local area. It is zeroed a little ahead of use, so that new objects are in the cache.
class Area {
 public:
  [[nodiscard]] std::size_t remaining() const { return end_ - top_; }
  [[nodiscard]] Address top() const { return top_; }
  /// How far the inline fast path may allocate.
  [[nodiscard]] Address limit() const { return std::min(zeroed_end_, sampled_byte_); }
  /// Catches up with the inline fast path.
  void set_top(Address top) { top_ = top; }

  /// The same, for a thread that was interrupted at any instruction, and has claimed memory up to
  /// `claimed`. Returns false if it may be about to write a header.
  [[nodiscard]] bool catch_up(Address claimed);

  void start(const Chunk& chunk);
  /// `bytes` must fit, after any padding.
  [[nodiscard]] Address allocate(std::size_t bytes, std::size_t alignment, PageHeap& heap);

  /// Has the object that gets one byte of a new area, chosen by `random`, stand for all of it. An
  /// object's chance is then proportional to its size, whatever pattern the program repeats.
  void draw_sample(std::size_t random) { sampled_byte_ = top_ + random % remaining(); }
  /// The area's size if the object that was just allocated is that one, or else 0.
  [[nodiscard]] std::size_t take_sample_weight();

  /// Leaves its page walkable, and returns the bytes that go unused.
  std::size_t retire();

 private:
  static constexpr Address no_sample = UINTPTR_MAX;

  Address begin_ = 0;
  Address top_ = 0;
  Address zeroed_end_ = 0;
  Address end_ = 0;
  Address sampled_byte_ = no_sample;
  bool is_zeroed_ = false;
};

}  // namespace tenure::gc
