#include "runtime/root_cells.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <utility>

#include "platform/sanitizer.hpp"
#include "platform/virtual_memory.hpp"

namespace tenure::gc {
namespace {

/// A bit for each cell of a row, or for each block of a group.
using Mask = std::uint64_t;
constexpr Mask every_bit = ~Mask{0};

constexpr std::size_t block_bytes = 4 * KiB;
constexpr std::size_t blocks_per_group = 64;
constexpr std::size_t rows_per_block = 8;
constexpr std::size_t cells_per_row = 61;
constexpr Mask full_row = (Mask{1} << cells_per_row) - 1;

// So that a number of roots that rises and falls a little costs no system calls.
constexpr std::size_t most_idle_blocks = 128;

// Visiting this many free cells costs no more than starting another run.
constexpr std::size_t most_skipped_bytes = 16 * word_bytes;

Mask bit(std::size_t index) { return Mask{1} << index; }
std::size_t lowest(Mask mask) { return static_cast<std::size_t>(std::countr_zero(mask)); }
std::size_t width(Mask mask) { return 64 - static_cast<std::size_t>(std::countl_zero(mask)); }

}  // namespace

// Aligned to its size, so that a cell leads to its table.
struct alignas(block_bytes) RootCells::Block {
  Group* group;
  std::size_t count;
  Mask full_rows;
  std::array<Mask, rows_per_block> taken;
  std::array<Mask, rows_per_block> abandoned;
  std::array<tenure_slot, rows_per_block * cells_per_row> cells;

  static Block& holding(const tenure_slot* cell) {
    static_assert(sizeof(Block) == block_bytes);
    return *pointer_at<Block>(round_down(address_of(cell), block_bytes));
  }
  [[nodiscard]] std::size_t index_of(const tenure_slot* cell) const {
    return static_cast<std::size_t>(cell - cells.data());
  }

  [[nodiscard]] tenure_slot* take_cell() {
    const std::size_t row = lowest(~full_rows);
    const std::size_t column = lowest(~taken[row]);
    if ((taken[row] |= bit(column)) == full_row) full_rows |= bit(row);
    ++count;
    return &cells[row * cells_per_row + column];
  }
  void put_back(const tenure_slot* cell) {
    const std::size_t index = index_of(cell);
    taken[index / cells_per_row] &= ~bit(index % cells_per_row);
    full_rows &= ~bit(index / cells_per_row);
    --count;
  }

  [[nodiscard]] bool leads_to(IsWanted is_wanted) const {
    return std::ranges::any_of(cells, [&](const tenure_slot& cell) {
      const StoredRef stored = Slot{&cell}.load();
      return stored.is_reference() && is_wanted(stored.object());
    });
  }

  void append_runs_to(List<Range>& runs) const {
    const std::size_t earlier_runs = runs.size();
    for (std::size_t row = 0; row < rows_per_block; ++row) {
      if (taken[row] == 0) continue;
      const Address start = address_of(&cells[row * cells_per_row]);
      const Range run{start + lowest(taken[row]) * word_bytes,
                      start + width(taken[row]) * word_bytes};
      if (runs.size() != earlier_runs && run.begin - runs.back().end <= most_skipped_bytes) {
        runs.back().end = run.end;
      } else {
        runs.push_back(run);
      }
    }
  }
};

struct RootCells::Group : reserve::Allocated {
  explicit Group(RootCells& cells) : owner{cells} {}

  [[nodiscard]] Block& block(std::size_t index) const {
    return *pointer_at<Block>(memory.begin() + index * block_bytes);
  }
  [[nodiscard]] Mask bit_of(const Block& own) const {
    return bit((address_of(&own) - memory.begin()) / block_bytes);
  }

  [[nodiscard]] Mask those_leading_to(IsWanted is_wanted, Mask among) const {
    Mask found = 0;
    for (Mask rest = among & occupied; rest != 0; rest &= rest - 1) {
      if (block(lowest(rest)).leads_to(is_wanted)) found |= bit(lowest(rest));
    }
    return found;
  }

  RootCells& owner;
  Mapping memory{blocks_per_group * block_bytes};
  Group* next_with_room = nullptr;
  Mask occupied = 0;
  Mask full = 0;
  Mask idle = 0;
  std::atomic<Mask> due{0};  // Only a pause clears a bit.
  bool awaits_survey = false;
};

RootCells::RootCells() = default;
RootCells::~RootCells() = default;

RootCells& RootCells::owner_of(const tenure_slot* cell) {
  return Block::holding(cell).group->owner;
}

template <class Visit>
void RootCells::for_each_block(Visit visit) const {
  for (const std::unique_ptr<Group>& group : groups_) {
    for (Mask rest = group->occupied; rest != 0; rest &= rest - 1)
      visit(group->block(lowest(rest)));
  }
}

void RootCells::add_group() {
  first_with_room_ = groups_.emplace_back(std::make_unique<Group>(*this)).get();
}

tenure_slot* RootCells::acquire() {
  Spares& spares = spares_.own();
  const std::scoped_lock own_lock{spares.mutex};
  if (spares.count == 0) {
    const std::scoped_lock lock{mutex_};
    do {
      spares.cells[spares.count] = take_cell();
    } while (++spares.count < spares.cells.size() / 2 && first_with_room_ != nullptr);
    std::ranges::reverse(std::span{spares.cells}.first(spares.count));
  }
  tenure_slot* cell = spares.cells[--spares.count];
  Slot{cell}.store({});
  return cell;
}

tenure_slot* RootCells::take_cell() {
  if (first_with_room_ == nullptr) add_group();
  Group& group = *first_with_room_;
  const std::size_t index = lowest(~group.full);
  Block& block = group.block(index);
  if ((group.occupied & bit(index)) == 0) {
    block.group = &group;
    group.occupied |= bit(index);
    if ((group.idle & bit(index)) != 0) --idle_blocks_;
    group.idle &= ~bit(index);
  }
  tenure_slot* cell = block.take_cell();
  if (block.count == block.cells.size()) group.full |= bit(index);
  if (group.full == every_bit) first_with_room_ = group.next_with_room;
  ++in_use_;
  return cell;
}

void RootCells::release(tenure_slot* cell) {
  tenure_store_value(cell, colour::immediate);
  Spares& spares = spares_.own();
  const std::scoped_lock own_lock{spares.mutex};
  if (spares.count == spares.cells.size()) take_back(spares, spares.count / 2);
  spares.cells[spares.count++] = cell;
}

void RootCells::take_back(Spares& spares, std::size_t leaving) {
  const std::scoped_lock lock{mutex_};
  for (; spares.count > leaving; --in_use_) free(spares.cells[--spares.count]);
  if (idle_blocks_ > most_idle_blocks) release_idle_blocks();
}

void RootCells::take_back_all_spares() {
  for (Spares& spares : spares_) {
    const std::scoped_lock own_lock{spares.mutex};
    if (spares.count != 0) take_back(spares, 0);
  }
}

void RootCells::note_store(const tenure_slot* cell) {
  const Block& block = Block::holding(cell);
  const Mask own = block.group->bit_of(block);
  std::atomic<Mask>& due = block.group->due;
  if ((due.load(std::memory_order_relaxed) & own) == 0)
    due.fetch_or(own, std::memory_order_relaxed);
}

void RootCells::free(tenure_slot* cell) {
  Block& block = Block::holding(cell);
  Group& group = *block.group;
  block.put_back(cell);
  if (group.full == every_bit) group.next_with_room = std::exchange(first_with_room_, &group);
  group.full &= ~group.bit_of(block);
  if (block.count != 0) return;
  group.occupied &= ~group.bit_of(block);
  group.idle |= group.bit_of(block);
  ++idle_blocks_;
}

// An empty block is as good whether the system zeroes it or refuses to.
void RootCells::release_idle_blocks() {
  for (const std::unique_ptr<Group>& group : groups_) {
    while (group->idle != 0) {
      // With all its empty neighbours, as a system page may hold several blocks.
      const Mask below = bit(lowest(group->idle)) - 1;
      const std::size_t first = width(group->occupied & below);
      const std::size_t end = lowest(group->occupied & ~below);
      const Address start = group->memory.begin();
      release_memory({start + first * block_bytes, start + end * block_bytes});
      group->idle &= end == blocks_per_group ? 0 : every_bit << end;
    }
  }
  idle_blocks_ = 0;
}

void RootCells::abandon(tenure_slot* cell) {
  std::unique_lock lock{mutex_};
  Block& block = Block::holding(cell);
  const std::size_t index = block.index_of(cell);
  block.abandoned[index / cells_per_row] |= bit(index % cells_per_row);
  has_abandoned_ = true;
  if (--in_use_ != 0 || !is_orphan_) return;
  lock.unlock();
  delete this;
}

void RootCells::reclaim() {
  take_back_all_spares();
  const std::scoped_lock lock{mutex_};
  if (std::exchange(has_abandoned_, false)) {
    for_each_block([&](Block& block) {
      for (std::size_t row = 0; row < rows_per_block; ++row) {
        for (Mask rest = std::exchange(block.abandoned[row], 0); rest != 0; rest &= rest - 1) {
          tenure_slot* cell = &block.cells[row * cells_per_row + lowest(rest)];
          Slot{cell}.store(StoredRef{colour::immediate});
          free(cell);
        }
      }
    });
  }
  if (idle_blocks_ > most_idle_blocks) release_idle_blocks();
  unmap_empty_groups();
}

// A few at a time, since this is part of a pause and their memory has gone already.
void RootCells::unmap_empty_groups() {
  constexpr std::size_t most_at_once = 32;
  std::size_t unmapped = 0;
  std::erase_if(groups_, [&](const std::unique_ptr<Group>& group) {
    return (group->occupied | group->idle) == 0 && unmapped++ < most_at_once;
  });
  if (unmapped == 0) return;
  first_with_room_ = nullptr;
  for (auto group = groups_.rbegin(); group != groups_.rend(); ++group) {
    if ((*group)->full == every_bit) continue;
    (*group)->next_with_room = std::exchange(first_with_room_, group->get());
  }
}

List<Range> RootCells::slots() const {
  const std::scoped_lock lock{mutex_};
  List<Range> runs;
  for_each_block([&](const Block& block) { block.append_runs_to(runs); });
  return runs;
}

List<Range> RootCells::due_slots(IsWanted is_wanted) {
  const std::scoped_lock lock{mutex_};
  List<Range> runs;
  for (const std::unique_ptr<Group>& group : groups_) {
    group->due = group->those_leading_to(is_wanted, group->due);
    for (Mask rest = group->due; rest != 0; rest &= rest - 1) {
      group->block(lowest(rest)).append_runs_to(runs);
    }
  }
  return runs;
}

void RootCells::begin_survey() {
  const std::scoped_lock lock{mutex_};
  for (const std::unique_ptr<Group>& group : groups_) group->awaits_survey = true;
}

bool RootCells::survey_some(IsWanted is_wanted) {
  const std::scoped_lock lock{mutex_};
  const auto next = std::ranges::find_if(groups_, &Group::awaits_survey);
  if (next == groups_.end()) return false;
  Group& group = **next;
  group.due |= group.those_leading_to(is_wanted, every_bit);
  group.awaits_survey = false;
  return true;
}

void RootCells::orphan() {
  take_back_all_spares();
  std::unique_lock lock{mutex_};
  is_orphan_ = true;
  for_each_block([](Block& block) { block.cells.fill({}); });
  if (in_use_ != 0) return sanitizer::take_as_reachable(this);
  lock.unlock();
  delete this;
}

}  // namespace tenure::gc
