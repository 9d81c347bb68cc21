#include "heap/side_table.hpp"

namespace tenure::gc {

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
      memory_{tables.heap_.size() / huge_page_bytes * bytes_per_huge_page} {
  const std::scoped_lock lock{tables_.mutex_};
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

}  // namespace tenure::gc
