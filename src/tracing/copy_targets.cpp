#include "tracing/copy_targets.hpp"

#include "heap/size_classes.hpp"

namespace tenure::gc {

bool CopyTargets::refill(CopyTarget& target, std::size_t bytes, std::size_t alignment, Node node,
                         Age age) {
  const Space space = space_for(bytes, false);
  const std::size_t page_bytes =
      page_bytes_for(space, bytes + most_padding(alignment), heap_.ceiling());
  if (heap_.free_bytes() < page_bytes) return false;  // Spares every failing copy the lock.
  const std::optional<Extent> extent = heap_.take(page_bytes, node);
  if (!extent) return false;
  drop(target);
  target = {&heap_.install(*extent, space, age), extent->range};
  return true;
}

void CopyTargets::drop(CopyTarget& target) {
  if (target.page == nullptr) return;
  target.settle();
  if (target.page->live_bytes == 0) {
    heap_.free(*target.page);  // Another worker won the object that it was taken for.
  } else if (target.page->space == Space::medium) {
    heap_.shorten(*target.page, target.room.begin);
  }
  target = {};
}

void CopyTargets::settle() {
  for (CopyTarget& target : targets_) {
    target.settle();
    if (target.page != nullptr && (target.page->is_young() || target.page->space != Space::small)) {
      drop(target);
    }
  }
}

void CopyTargets::drop_all() {
  for (CopyTarget& target : targets_) drop(target);
}

}  // namespace tenure::gc
