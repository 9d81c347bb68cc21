// Weak references: short-lived objects, each with one in a table of the latest 200,000.
#include <tenure/tenure.hpp>

#include "bench/parcel.hpp"
#include "bench/yardstick.hpp"

namespace tenure::tool {

Outcome run_weak(Heap& /*heap*/, std::uint32_t scale, Progress& progress) {
  const std::uint32_t slots = 200'000 * scale;
  const std::uint32_t parcels = 3'000'000 * scale;
  Array<Ref<Weak<Parcel>>>& table = *make_array<Ref<Weak<Parcel>>>(slots);
  std::int64_t sum = 0;
  std::uint32_t slot = 0;
  for (std::uint32_t i = 0; i < parcels; ++i) {
    Parcel* const parcel = make_parcel(3);
    Weak<Parcel>* const reference = make_weak(parcel);
    table[slot] = reference;
    if (++slot == slots) slot = 0;
    if (reference->get() == parcel) ++sum;
    progress.count(i, parcels);
  }
  keep_alive(&table);
  return {{"checksum", sum}};
}

}  // namespace tenure::tool
