#include "conservative/weak_links.hpp"

#include <utility>

namespace tenure::conservative {

WeakLinks::Outcome WeakLinks::add(Address link, Address target) {
  reserve::require_ample();
  const std::scoped_lock lock{mutex_};
  return targets_.insert_or_assign(link, target).second ? Outcome::done : Outcome::duplicate;
}

WeakLinks::Outcome WeakLinks::remove(Address link) {
  const std::scoped_lock lock{mutex_};
  return targets_.erase(link) != 0 ? Outcome::done : Outcome::not_found;
}

WeakLinks::Outcome WeakLinks::move(Address from, Address to) {
  const std::scoped_lock lock{mutex_};
  if (!targets_.contains(from)) return Outcome::not_found;
  if (from == to) return Outcome::done;
  if (targets_.contains(to)) return Outcome::duplicate;
  auto entry = targets_.extract(from);
  entry.key() = to;
  targets_.insert(std::move(entry));
  return Outcome::done;
}

std::size_t WeakLinks::size() {
  const std::scoped_lock lock{mutex_};
  return targets_.size();
}

void WeakLinks::clear_dead(const CellTable& cells) {
  std::erase_if(targets_, [&](const auto& entry) {
    const auto [link, target] = entry;
    if (!cells.is_dead(target)) {
      if (cells.is_dead(link)) in_unmarked_.push_back(link);
      return false;
    }
    const bool was_freed = cells.heap().contains(link) && !cells.object_at(link);
    if (!was_freed) store_relaxed(*pointer_at<Address>(link), 0);
    return true;
  });
}

void WeakLinks::forget_homeless(const CellTable& cells) {
  for (const Address link : std::exchange(in_unmarked_, {})) {
    if (cells.is_dead(link)) targets_.erase(link);
  }
  if (reserve::is_ample()) shrink_if_sparse(targets_);
}

}  // namespace tenure::conservative
