#include "runtime/large_segment.hpp"

namespace tenure::gc {

void LargeSegment::search(GlobalSearch& search) {
  if (!watch_.take_written(search.watch_access(), due_)) {
    for_each_touched(range(), PageSet::page_bytes, life_,
                     [&](Address page) { due_.add(Range::sized(page, PageSet::page_bytes)); });
  }
  if (search.oldest() == Generation::young) return read_due(search);
  due_.add_all(leading_);
  read_due(search);
  // A compaction makes an old page young again if little but pinned objects is left on it.
  due_.add_all(leading_);
}

// A page is protected before it is read, so a write that this misses is reported next time.
void LargeSegment::catch_up(GlobalSearch& search) {
  if (watch_.take_written(search.watch_access(), due_)) read_due(search);
}

// A page that cannot be read stays due.
void LargeSegment::read_due(GlobalSearch& search) {
  const auto note_lead = [&](Range page, Generation generation) {
    leading_.add(page);
    if (generation == Generation::young) due_.add(page);
  };
  due_.for_each_run([&](Range run) {
    search.reader().for_each_readable({run, pages_.may_vanish}, [&](Range origin, Range contents) {
      due_.remove(origin);
      leading_.remove(origin);
      search.read(origin, contents, note_lead);
    });
  });
}

}  // namespace tenure::gc
