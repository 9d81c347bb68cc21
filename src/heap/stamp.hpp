// Tells most pointers to the start of an object from the rest, without a look at any table.
#pragma once

#include <atomic>
#include <cstdint>

namespace tenure::gc {

/// A random number of the process, which a header holds until its object needs an identity hash.
///
/// A pointer may lead to any place inside an object. The start bitmap says which object that is,
/// but on a fresh page only after a walk. A process with no inner pointers is spared that: a
/// pointer that has the stamp before it is taken for the start of an object.
///
/// Invariant stamp-or-look-up: any other pointer is looked up. The program's data could hold the
/// stamp too, so it counts for nothing once a type announces inner pointers or a look-up finds one.
class Stamp {
 public:
  /// Before the first type is defined. Later calls change nothing. One thread at a time.
  static void choose();
  [[nodiscard]] static std::uint32_t value() { return value_.load(std::memory_order_relaxed); }

  /// For good. Whatever publishes an inner pointer publishes this too.
  static void distrust() {
    if (is_trusted()) trusted_.store(nothing, std::memory_order_relaxed);
  }
  [[nodiscard]] static bool is_trusted() {
    return trusted_.load(std::memory_order_relaxed) != nothing;
  }
  [[nodiscard]] static bool is_trusted_as(std::uint32_t bits) {
    return bits == trusted_.load(std::memory_order_relaxed);
  }

 private:
  static constexpr std::uint64_t nothing = UINT64_MAX;  // No half of a word equals it.

  static constinit inline std::atomic<std::uint32_t> value_{0};
  static constinit inline std::atomic<std::uint64_t> trusted_{0};
};

}  // namespace tenure::gc
