#include "collectors/policy/tenuring.hpp"

#include <algorithm>

#include "heap/object.hpp"

namespace tenure::gc {
namespace {

// An age at which this share survives holds long-lived objects, and tracing them again is waste.
constexpr double lasting_survival = 0.5;

// Once this share has survived two collections so many times in a row, new objects are promoted by
// their first.
constexpr double total_survival = 0.65;
constexpr unsigned convincing_streak = 4;

constexpr double sparse_density = 0.5;

// Stranded garbage is cheap while it is this small a part of what was collected.
constexpr double negligible_share = 1.0 / 64;

Age one_older(Age age) { return static_cast<Age>(age + 1); }

// Some new pages stay young even then, to show when that has changed.
bool is_sampled(const Page& page) { return page.range.begin / small_page_bytes % 16 == 0; }

}  // namespace

// Marking in place needs no room, so it is the safer first guess. What has survived once is taken
// to last until its age is seen to do otherwise.
Tenuring::Tenuring() {
  is_clustered_.fill(true);
  std::fill(survival_.begin() + 1, survival_.end(), 1.0);
}

void Tenuring::learn(const AgeTable& found, Age oldest) {
  for (Age age = 0; age < old_age; ++age) {
    const AgeTable::Cohort& cohort = found[age];
    if (cohort.bytes_before == 0) continue;
    survival_[age] = std::min(1.0, share(cohort.live_bytes, cohort.bytes_before));
    is_clustered_[age] =
        cohort.stranded_bytes <=
        std::max(cohort.live_bytes / 2, scale(cohort.bytes_before, negligible_share));
  }
  if (found[0].bytes_before != 0) new_survivor_bytes_ = found[0].live_bytes;
  const std::size_t survivor_budget = found[0].bytes_before / 4;
  std::size_t survivors = 0;
  for (threshold_ = 1; threshold_ < oldest; ++threshold_) {
    survivors += found[threshold_].live_bytes;
    if (survival_[threshold_] >= lasting_survival || survivors > survivor_budget) break;
  }
  // A pause that came early says little.
  if (found[0].bytes_before >= MiB) {
    total_survivals_ = survival_[0] * survival_[1] >= total_survival ? total_survivals_ + 1 : 0;
  }
  if (total_survivals_ >= convincing_streak) threshold_ = 0;
}

bool Tenuring::is_worth_copying(const Page& page) const {
  if (!page.can_move_objects()) return false;
  if (page.density() < sparse_density) return true;
  return page.space == Space::small && !page.kept_objects && !is_clustered_[page.age];
}

// A smaller nursery gives its objects less time to die, so it may leave as many bytes as the last.
double Tenuring::survival_in(std::size_t nursery_bytes) const {
  return std::clamp(share(new_survivor_bytes_, nursery_bytes), survival_[0], 1.0);
}

std::size_t Tenuring::expected_live_bytes(const Page& page, std::size_t nursery_bytes) const {
  const bool is_new = page.age == 0 && page.garbage_bytes() == 0;
  return is_new ? scale(page.live_bytes, survival_in(nursery_bytes)) : page.live_bytes;
}

Age Tenuring::age_of_copies(const Page& page) const {
  const bool stays_young = page.age < threshold_ || (page.age == 0 && is_sampled(page));
  return stays_young ? one_older(page.age) : old_age;
}

Age Tenuring::age_in_place(const Page& page) const {
  // Young, a large object without slots costs one mark a collection, and is freed as soon as it
  // dies.
  if (page.space == Space::large &&
      !Object::starting_at(page.large_object_start()).header().has_slots()) {
    return one_older(page.age);
  }
  const bool awaits_copying = page.can_move_objects() && page.density() < sparse_density;
  return awaits_copying ? std::min<Age>(one_older(page.age), old_age - 1) : age_of_copies(page);
}

}  // namespace tenure::gc
