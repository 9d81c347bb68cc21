#include "base/spare_mappings.hpp"

#include <sys/mman.h>

#include <algorithm>

namespace tenure::gc {
namespace {

void* map_writable(std::size_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return start != MAP_FAILED ? start : nullptr;
}

void unmap_writable(Range range) {
  if (!range.empty()) munmap(pointer_at(range.begin), range.size());
}

// The kernel maps downwards, so the higher part adjoins the last one, and the two count as one.
void* map_aligned(std::size_t bytes) {
  const Range padded = Range::sized(address_of(map_writable(2 * bytes)), 2 * bytes);
  if (padded.begin == 0) return nullptr;
  const Address end = round_down(padded.end, bytes);
  unmap_writable({padded.begin, end - bytes});
  unmap_writable({end, padded.end});
  return pointer_at(end - bytes);
}

}  // namespace

void* SpareMappings::take(std::size_t bytes) {
  for (std::size_t index = count_; index-- != 0;) {
    if (spares_[index].size() == bytes) return pointer_at(remove(index).begin);
  }
  return bytes == aligned_bytes ? map_aligned(bytes) : map_writable(bytes);
}

void SpareMappings::give_back(void* start, std::size_t bytes) {
  const Range mapping = Range::sized(address_of(start), bytes);
  if (bytes > most_spare_bytes / 2) return unmap_writable(mapping);
  while (count_ == spares_.size() || spare_bytes_ + bytes > most_spare_bytes) {
    unmap_writable(remove(0));
  }
  spares_[count_++] = mapping;
  spare_bytes_ += bytes;
}

void SpareMappings::unmap_spares() {
  while (count_ != 0) unmap_writable(remove(count_ - 1));
}

Range SpareMappings::remove(std::size_t index) {
  const Range spare = spares_[index];
  std::copy(spares_.begin() + index + 1, spares_.begin() + count_, spares_.begin() + index);
  --count_;
  spare_bytes_ -= spare.size();
  return spare;
}

}  // namespace tenure::gc
