#include "runtime/block_scan.hpp"

#include <utility>

#include "base/atomics.hpp"
#include "platform/stack.hpp"
#include "runtime/block_index.hpp"
#include "runtime/container_walk.hpp"

namespace tenure::gc {
namespace {

// For a word that is known to be a slot. It may belong to another heap.
bool slot_points_into(Range heap, Address word) {
  return !StoredRef{word}.is_immediate() && heap.contains(StoredRef{word}.object().start());
}

/// Calls `visit(address, word, is_slot)` for each word that is not zero.
template <class Visit>
[[gnu::always_inline]] inline void for_each_block_word(const BlockIndex::Block& block,
                                                       Visit visit) {
  block.layout.for_each_word(block.words, [&](Address at, bool is_slot) {
    if (const Address word = peek(at)) visit(at, word, is_slot);
  });
}

class BlockScan {
 public:
  BlockScan(const ScannedBlocks& blocks, const BlockScanJob& job)
      : job_{job},
        heap_{job.heap},
        range_{heap_.range()},
        outside_tags_{blocks.outside_tags()},
        index_{blocks},
        walk_{index_} {}

  [[nodiscard]] BlockSlots run() && {
    for (const Page* page : heap_.all_pages()) {
      if (load_relaxed(page->has_containers) && is_covered(page->range.begin)) read_owners(*page);
    }
    index_.for_each([&](const Block& block) {
      if (!walk_.was_given(block)) read<false>(block);
    });
    for (const Object owner : owners_in_use_) slots_.add_guess(owner, false);
    slots_.finish();
    return std::move(slots_);
  }

 private:
  using Block = BlockIndex::Block;

  [[nodiscard]] bool is_covered(Address address) const {
    const PageState state = heap_.state_at(address);
    if (job_.coverage == Coverage::marking) return state.is_judged();
    return job_.coverage == Coverage::all || state.role() == PageState::Role::copying ||
           state.role() == PageState::Role::staying;
  }

  void read_owners(const Page& page) {
    if (is_on_a_stack_.empty()) search_stacks();
    heap_.for_each_object(page.start_range(), [&](Object object) {
      // One that is marked already may not be scanned again, so its containers are roots.
      const bool is_marked = job_.coverage == Coverage::marking && !heap_.is_unmarked(object);
      if (is_marked || !object.type().immovable) return;
      const Address end = object.extent().end;
      for (Address at = object.payload(); at != end; at += word_bytes) {
        if (walk_.add_container_at({at, end})) read_container(object, at - object.payload());
      }
      outside_tags_.for_each_in({object.payload(), end},
                                [&](Address at, tenure_detail_shape shape) {
                                  walk_.add_untagged({at, end}, shape);
                                  read_container(object, at - object.payload());
                                });
    });
  }

  // A loop over a container may keep no pointer to its owner, whose destructor would free it.
  void read_container(Object owner, std::size_t offset) {
    bool is_in_use = false;
    while (const std::optional<Block> block = walk_.next()) {
      is_in_use |= is_on_a_stack_[block->number] != 0;
      read<true>(*block);
    }
    slots_.end_container(owner, offset);
    if (is_in_use) owners_in_use_.push_back(owner);
  }

  void search_stacks() {
    is_on_a_stack_.resize(index_.size());
    job_.search_stacks(index_.extent(), [&](std::span<const Address> found) {
      for (const Address address : found) {
        if (const std::optional<Block> block = index_.holding(address)) {
          store_relaxed(is_on_a_stack_[block->number], 1);
        }
      }
    });
  }

  template <bool is_owned>
  void read(const Block& block) {
    for_each_block_word(block, [&](Address at, Address word, bool is_slot) {
      if (is_slot) return read_slot(Slot{at}, word);
      for_each_candidate(word, range_, [&](Address address) { read_guess(address); });
      if constexpr (is_owned) walk_.add_container_at({at, block.words.end});
    });
    last_guess_ = {};
    if constexpr (is_owned) {
      outside_tags_.for_each_in(block.words, [&](Address at, tenure_detail_shape shape) {
        walk_.add_untagged({at, block.words.end}, shape);
      });
    }
  }

  void read_slot(Slot slot, Address word) {
    if (!slot_points_into(range_, word)) return;
    if (StoredRef{word}.has_any(job_.stale)) {
      job_.heal(slot, StoredRef{word});
      word = peek(slot.address());
    }
    if (slot_points_into(range_, word) && is_covered(StoredRef{word}.object().start())) {
      slots_.add_slot(slot, StoredRef{word});
    }
  }

  void read_guess(Address address) {
    if (last_guess_.contains(address) || !is_covered(address)) return;
    const Page* page = heap_.page_at(address);
    if (const Object object = page != nullptr ? heap_.object_in(*page, address) : Object{}) {
      slots_.add_guess(object, page->can_move_objects());
      last_guess_ = object.extent();
    }
  }

  const BlockScanJob& job_;
  PageHeap& heap_;
  Range range_;
  const OutsideTags& outside_tags_;
  BlockIndex index_;
  ContainerWalk walk_;
  List<std::uint8_t> is_on_a_stack_;  // For each block, once there may be owners.
  List<Object> owners_in_use_;
  Range last_guess_;  // In this block. A pointer is usually two candidates for one object.
  BlockSlots slots_;
};

}  // namespace

BlockSlots scan_blocks(const ScannedBlocks& blocks, const BlockScanJob& job) {
  return BlockScan{blocks, job}.run();
}

void find_block_candidates(const ScannedBlocks& blocks, Range heap, CandidateSink sink) {
  BlockIndex{blocks}.for_each([&](const BlockIndex::Block& block) {
    for_each_block_word(block, [&](Address, Address word, bool is_slot) {
      if (!is_slot) for_each_candidate(word, heap, [&](Address address) { sink({&address, 1}); });
    });
  });
}

void empty_block_slots(const ScannedBlocks& blocks, Range heap) {
  BlockIndex{blocks}.for_each([&](const BlockIndex::Block& block) {
    for_each_block_word(block, [&](Address at, Address word, bool is_slot) {
      if (is_slot && slot_points_into(heap, word)) Slot{at}.replace(StoredRef{word}, {});
    });
  });
}

}  // namespace tenure::gc
