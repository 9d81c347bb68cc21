#include "conservative/static_roots.hpp"

#include <algorithm>

namespace tenure::conservative {

void StaticRoots::add(Range range) {
  reserve::require_ample();
  const std::scoped_lock lock{mutex_};
  const auto place = std::ranges::lower_bound(ranges_, range.begin, {}, &Range::begin);
  if (place != ranges_.end() && place->begin == range.begin) {
    place->end = std::max(place->end, range.end);
  } else {
    ranges_.insert(place, range);
  }
}

void StaticRoots::remove_within(Range region) {
  const std::scoped_lock lock{mutex_};
  const auto first = std::ranges::lower_bound(ranges_, region.begin, {}, &Range::begin);
  const auto last = std::ranges::lower_bound(first, ranges_.end(), region.end, {}, &Range::begin);
  ranges_.erase(std::remove_if(first, last, [&](Range range) { return range.end <= region.end; }),
                last);
}

void StaticRoots::exclude(Range range) {
  reserve::require_ample();
  const std::scoped_lock lock{mutex_};
  exclusions_.push_back(range);
}

void StaticRoots::clear_exclusions() {
  const std::scoped_lock lock{mutex_};
  exclusions_.clear();
}

void StaticRoots::scan(RangeVisitor visit, bool with_globals) {
  MemoryReader reader;
  const auto read = [&](ForeignMemory memory) {
    for_each_part_outside(exclusions_, memory, [&](ForeignMemory part) {
      reader.for_each_readable(part, [&](Range, Range contents) { visit(contents); });
    });
  };
  for (const Range range : ranges_) read({range});
  if (with_globals) globals_.for_each(reader, read);
}

}  // namespace tenure::conservative
