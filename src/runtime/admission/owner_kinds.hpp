#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include <tenure/c/objects.h>

#include "base/mix.hpp"

namespace tenure::gc {

/// What is known of the objects that share a finalizer. Any thread may use it, with no lock.
class OwnerKinds {
 public:
  struct Kind {
    std::atomic<tenure_finalizer> finalizer{nullptr};
    /// How many each owner is taken to open, which is at least 1. It is 0 until one was measured.
    std::atomic<std::uint32_t> descriptors{0};
  };

  /// Adds a kind that is new. Once the table is crowded, new ones share the entries of others.
  [[nodiscard]] Kind& of(tenure_finalizer finalizer) {
    const std::size_t first = mix(reinterpret_cast<std::uintptr_t>(finalizer));
    for (std::size_t step = 0;; ++step) {
      Kind& kind = kinds_[(first + step) % kinds_.size()];
      tenure_finalizer known = kind.finalizer.load(std::memory_order_relaxed);
      if (known == nullptr && kind.finalizer.compare_exchange_strong(known, finalizer)) return kind;
      if (known == finalizer || step == longest_search) return kind;
    }
  }

 private:
  static constexpr std::size_t longest_search = 32;

  std::array<Kind, 1024> kinds_;
};

}  // namespace tenure::gc
