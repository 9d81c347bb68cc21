#pragma once

#include <cstddef>
#include <cstdint>

#include "conservative/cell_table.hpp"
#include "conservative/layouts.hpp"
#include "tracing/work_pool.hpp"

namespace tenure::conservative {

/// One thread's part in a marking. What it has marked and not yet scanned goes to the pool when it
/// is destroyed.
class Scanner {
 public:
  Scanner(CellTable& cells, const Layouts& layouts, WorkPool& pool, unsigned worker = 0)
      : cells_{cells}, layouts_{layouts}, queue_{pool, worker} {}

  /// Keeps the object that a word of the heap or of a global leads to.
  void reach(Address word);
  /// The same for each word of such memory. It is read before this returns.
  void read_data(Range memory);
  /// The same for a stack, whose words count wherever in an object they point.
  void read_stack(Range memory);
  /// Has the words of the heap in a range read later.
  void queue_words(Range words) { queue_.push_slots(words); }
  /// Keeps what an object leads to, but not for that the object itself.
  void queue_contents(const Cell& object);

  [[nodiscard]] bool has_pointers(const Cell& object) const {
    return layouts_.kind(object.kind).has_pointers();
  }

  /// Works until the pool is empty. Returns how many pieces it has scanned.
  std::uint64_t drain(Sharing sharing);

 private:
  template <Sharing sharing>
  struct Tracer;

  template <Sharing sharing, bool counts_anywhere = false>
  void follow(Address word);
  void push(const Cell& object);
  void scan_as_described(const Cell& object);

  CellTable& cells_;
  const Layouts& layouts_;
  WorkQueue queue_;
};

}  // namespace tenure::conservative
