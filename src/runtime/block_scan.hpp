// The ways in which a heap reads the scanned blocks. For each, they must be locked.
#pragma once

#include "heap/page_heap.hpp"
#include "runtime/block_slots.hpp"
#include "runtime/candidates.hpp"
#include "runtime/scanned_blocks.hpp"

namespace tenure::gc {

struct BlockScanJob {
  PageHeap& heap;
  Coverage coverage;
  /// Reports the addresses in a range that stacks hold, from several threads at once.
  FunctionRef<void(Range, CandidateSink)> search_stacks;
  /// Brings a slot that has one of the `stale` colours up to date.
  FunctionRef<void(Slot, StoredRef)> heal;
  std::uintptr_t stale;
};

/// Copies the references to the covered pages, and finds their owners on those pages.
[[nodiscard]] BlockSlots scan_blocks(const ScannedBlocks& blocks, const BlockScanJob& job);

/// Reports the addresses in `heap` that the words which are not known as slots may stand for.
void find_block_candidates(const ScannedBlocks& blocks, Range heap, CandidateSink sink);

/// Makes null of the slots that point into a heap that is going. Another may take its addresses.
void empty_block_slots(const ScannedBlocks& blocks, Range heap);

}  // namespace tenure::gc
