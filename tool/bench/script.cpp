// A script's heap: gigabytes of small trees, of which almost nothing lives.
#include <tenure/tenure.hpp>

#include "bench/parcel.hpp"
#include "bench/random.hpp"
#include "bench/yardstick.hpp"

namespace tenure::tool {
namespace {

std::int64_t weigh(const Parcel* parcel) {
  const Parcel* const left = parcel->left;
  if (left == nullptr) return static_cast<std::int64_t>(parcel->text->size());
  return 1 + weigh(left) + weigh(parcel->right);
}

}  // namespace

Outcome run_script(Heap& /*heap*/, std::uint32_t scale, Progress& progress) {
  const std::uint32_t slots = 512 * scale;
  const std::uint32_t parcels = 4'000'000 * scale;
  Random random;
  Array<Ref<Parcel>>& kept = *make_array<Ref<Parcel>>(slots);
  std::int64_t sum = 0;
  for (std::uint32_t i = 0; i < parcels; ++i) {
    Parcel* const parcel = make_parcel(4);
    sum += weigh(parcel);
    if (i % 16 == 0) kept[random.below(slots)] = parcel;
    progress.count(i, parcels);
  }
  return {{"checksum", sum}};
}

}  // namespace tenure::tool
