#include "heap/side_table.hpp"

#include <new>

namespace tenure::gc {

bool SideTables::extend(std::size_t part, Range front) {
  const std::scoped_lock lock{mutex_};
  for (const TableStorage* table : tables_) {
    if (!table->extend(fronts_[part], front)) return false;
  }
  fronts_[part] = front;
  return true;
}

// They stay writable, as an entry may outlive its page.
void SideTables::retract(std::size_t part, Range front) {
  const std::scoped_lock lock{mutex_};
  for (const TableStorage* table : tables_) {
    // The last system page may be shared with the next part.
    const Range pages = table->pages_between(front, fronts_[part]);
    if (!pages.empty()) exclude_from_dumps({pages.begin, pages.end - system_page_bytes()});
  }
  fronts_[part] = front;
}

void SideTables::release(Range unused) {
  const std::scoped_lock lock{mutex_};
  for (const TableStorage* table : tables_) {
    if (table->elsewhere_ != Elsewhere::keeps) release_memory(table->entries_for(unused));
  }
}

TableStorage::TableStorage(SideTables& tables, std::size_t bytes_per_huge_page, Elsewhere elsewhere)
    : tables_{tables},
      bytes_per_huge_page_{bytes_per_huge_page},
      elsewhere_{elsewhere},
      memory_{tables.heap_.size() / huge_page_bytes * bytes_per_huge_page,
              elsewhere == Elsewhere::nothing ? Closed::unreadable : Closed::reads_zero} {
  const std::scoped_lock lock{tables_.mutex_};
  for (const Range front : tables_.fronts_) {
    if (!extend({}, front)) throw std::bad_alloc{};
  }
  tables_.tables_.push_back(this);
}

TableStorage::~TableStorage() {
  const std::scoped_lock lock{tables_.mutex_};
  std::erase(tables_.tables_, this);
}

// Rounded inwards, so that no byte is shared with a neighbour.
Range TableStorage::entries_for(Range part) const {
  const auto entry = [&](Address at, std::size_t rounding) {
    const std::size_t offset = at - tables_.heap_.begin;
    return memory_.begin() + offset / huge_page_bytes * bytes_per_huge_page_ +
           (offset % huge_page_bytes * bytes_per_huge_page_ + rounding) / huge_page_bytes;
  };
  return {entry(part.begin, huge_page_bytes - 1), entry(part.end, 0)};
}

Range TableStorage::pages_between(Range shorter, Range longer) const {
  if (longer.empty()) return {};
  const std::size_t unit = system_page_bytes();
  const Range entries = entries_for(longer);
  const Address begin =
      shorter.empty() ? round_down(entries.begin, unit) : round_up(entries_for(shorter).end, unit);
  return {begin, round_up(entries.end, unit)};
}

bool TableStorage::extend(Range shorter, Range longer) const {
  const Range pages = pages_between(shorter, longer);
  return pages.empty() || make_accessible(pages);
}

}  // namespace tenure::gc
