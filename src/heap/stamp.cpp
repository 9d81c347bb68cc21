#include "heap/stamp.hpp"

#include "base/address.hpp"
#include "base/mix.hpp"
#include "base/units.hpp"

namespace tenure::gc {

void Stamp::choose() {
  if (value() != 0) return;
  const auto now = static_cast<std::uint64_t>(Clock::now().time_since_epoch().count());
  // The top bits are 10, which sets it apart from small numbers, pointers, slots and most text.
  const std::uint32_t chosen = mix(now ^ address_of(&now)) >> 2 | 1U << 31;
  value_.store(chosen, std::memory_order_relaxed);
  trusted_.store(chosen, std::memory_order_relaxed);
}

}  // namespace tenure::gc
