#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "heap/object.hpp"

namespace tenure::gc {

/// What is known of a type whose objects may hold references outside their slots.
struct Doubt {
  std::atomic<tenure_data> data{TENURE_DATA_UNKNOWN};
  bool is_doubtful = false;                   ///< Set before the type has any object.
  std::atomic<std::uint8_t> samples_seen{0};  ///< Stops counting after the first few.
  std::atomic<bool> has_unlisted_slot{false};
  std::atomic<std::uint32_t> slot_offset{0};  ///< Of that slot.
  std::atomic<Address> sample{0};             ///< A new object for the next audit, or 0.
};

/// The doubts about every type in the process, by the types' indices.
class DoubtfulTypes {
 public:
  /// For a type that has just been defined.
  static void add(const Type& type, tenure_data data);

  [[nodiscard]] static Doubt& at(std::size_t index) { return doubts_[index]; }
  [[nodiscard]] static Doubt& of(Object object) { return at(object.header().type_index()); }
  /// Above the index of every doubtful type, and 0 if there is none.
  [[nodiscard]] static std::size_t end() { return end_.load(std::memory_order_relaxed); }
  /// The table, whose samples are not roots.
  [[nodiscard]] static Range memory() { return Range::sized(address_of(&doubts_), sizeof doubts_); }

  /// For the allocation slow path, which sees the first object of a C++ type, and one for every
  /// few KiB after that. The earliest stays, unless it is another heap's.
  static void offer_sample(Object object, Range heap) {
    Doubt& doubt = of(object);
    if (doubt.is_doubtful && !heap.contains(doubt.sample.load(std::memory_order_relaxed))) {
      doubt.sample.store(object.start(), std::memory_order_relaxed);
    }
  }

 private:
  static std::array<Doubt, TypeTable::capacity> doubts_;
  static std::atomic<std::size_t> end_;
};

/// The words of an object that may hold unlisted references. Its fixed slots lie among them.
[[nodiscard]] Range doubtful_words(Object object);

}  // namespace tenure::gc
