#pragma once

#include <pthread.h>

#include <cstddef>
#include <list>
#include <span>

#include "base/list.hpp"
#include "heap/page_heap.hpp"
#include "platform/modules.hpp"
#include "runtime/large_segment.hpp"

namespace tenure::gc {

/// Visits what is left of `memory` without the holes.
void for_each_part_outside(std::span<const Range> holes, ForeignMemory memory,
                           FunctionRef<void(ForeignMemory)> visit);

/// The global, static and thread-local variables of the program and its libraries, as conservative
/// roots of one heap. It belongs to the thread whose turn it is to collect.
class Globals {
 public:
  /// Throws std::bad_alloc.
  explicit Globals(const PageHeap& heap) : heap_{heap} {}

  /// In a pause: reports the candidates in `oldest` and what is younger.
  void find(Generation oldest, GlobalSearch::Sink sink);

  /// In a pause: visits all of them, for a collector that judges their words itself.
  void for_each(MemoryReader& reader, FunctionRef<void(ForeignMemory)> visit);

  /// Beside the program: reads what was written in large segments, so that a pause need not.
  void catch_up();

  /// Whether a word is known to be a global, or a thread-local variable of `thread`. Any running
  /// mutator may ask.
  [[nodiscard]] bool include(Address word, pthread_t thread) const {
    return startup_.variables().include(word, thread) || later_.variables().include(word, thread);
  }

  /// By the latest find().
  [[nodiscard]] std::size_t bytes_read() const { return bytes_read_; }

 private:
  using Segments = std::list<LargeSegment, reserve::Allocator<LargeSegment>>;

  /// Moves a segment to the end of `to`, from `segments_` if it is known.
  LargeSegment& move_segment(ForeignMemory pages, Segments& to);

  const PageHeap& heap_;
  const StartupModules& startup_ = StartupModules::get();
  LaterModules later_{startup_};
  ProcessLife life_ = ProcessLife::current();
  Segments segments_;
  std::size_t bytes_read_ = 0;
};

}  // namespace tenure::gc
