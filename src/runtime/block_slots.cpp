#include "runtime/block_slots.hpp"

#include <algorithm>
#include <bit>

#include "base/mix.hpp"
#include "platform/stack.hpp"

namespace tenure::gc {

void BlockSlots::add_slot(Slot origin, StoredRef stored) {
  slots_.push_back(stored);
  origins_.push_back(origin.address());
}

// No colour that can go stale is needed, since the address is the present one.
void BlockSlots::add_guess(Object object, bool pins) {
  add_slot(Slot{Address{0}}, {object, colour::signature});
  if (pins) pinned_.push_back(object);
}

void BlockSlots::end_container(Object owner, std::size_t offset) {
  if (owned_ == slots_.size()) return;
  owned_ = slots_.size();
  containers_.push_back({owner, owned_, static_cast<std::uint32_t>(offset), false});
}

void BlockSlots::finish() {
  std::ranges::sort(pinned_);
  pinned_.erase(std::unique(pinned_.begin(), pinned_.end()), pinned_.end());
  has_owners_ = !containers_.empty();
  if (!has_owners_) return;
  places_.resize(std::bit_ceil(2 * containers_.size()));
  for (std::size_t index = 0; index < containers_.size(); ++index) {
    std::uint32_t& place = places_[place_of(containers_[index].owner)];
    if (place == 0) place = static_cast<std::uint32_t>(index + 1);
  }
}

// Where the owner is in the table, or would be.
std::size_t BlockSlots::place_of(Object owner) const {
  const std::size_t mask = places_.size() - 1;
  std::size_t place = mix(owner.payload()) & mask;
  while (places_[place] != 0 && containers_[places_[place] - 1].owner != owner) {
    place = (place + 1) & mask;
  }
  return place;
}

// The number of containers, if it has none.
std::size_t BlockSlots::first_container_of(Object object) const {
  const std::size_t found = has_owners_ && object.type().immovable ? places_[place_of(object)] : 0;
  return found != 0 ? found - 1 : containers_.size();
}

Range BlockSlots::claim(Object object) {
  const std::size_t first = first_container_of(object);
  if (first == containers_.size() || containers_[first].is_claimed) return {};
  std::size_t next = first;
  for (; next != containers_.size() && containers_[next].owner == object; ++next) {
    containers_[next].is_claimed = true;
  }
  return range_of(begin_of(first), begin_of(next));
}

void BlockSlots::claim_rest(FunctionRef<void(Range)> follow) {
  for (const Container& container : containers_) {
    if (!container.is_claimed) follow(claim(container.owner));
  }
}

List<Object> BlockSlots::pinned_with(std::span<const Object> others) const {
  List<Object> both(pinned_.size() + others.size());
  std::ranges::merge(pinned_, others, both.begin());
  return both;
}

// A thread that is not attached may be destroying a container, and so have zeroed a slot.
void BlockSlots::write_back() const {
  for (std::size_t index = 0; index < slots_.size(); ++index) {
    if (origins_[index] == 0) continue;
    const StoredRef present{peek(origins_[index])};
    if (present != slots_[index] && present.is_reference()) {
      Slot{origins_[index]}.replace(present, slots_[index]);
    }
  }
}

void BlockSlots::for_each_of(Object owner,
                             FunctionRef<void(StoredRef, std::size_t, bool)> visit) const {
  const auto visit_run = [&](std::size_t begin, std::size_t end, std::size_t offset) {
    for (; begin != end; ++begin) visit(slots_[begin], offset, origins_[begin] == 0);
  };
  if (!owner) return visit_run(owned_, slots_.size(), 0);
  for (std::size_t index = first_container_of(owner);
       index != containers_.size() && containers_[index].owner == owner; ++index) {
    visit_run(begin_of(index), containers_[index].end, containers_[index].offset);
  }
}

}  // namespace tenure::gc
