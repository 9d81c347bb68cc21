#include "runtime/root_cells.hpp"

#include <array>
#include <bitset>
#include <utility>

namespace tenure::gc {
namespace {

constexpr std::size_t block_bytes = 8 * KiB;
constexpr std::size_t cells_per_block = 1000;

}  // namespace

// Aligned to its size, so that a cell leads to its table.
struct alignas(block_bytes) RootCells::Block {
  RootCells* owner = nullptr;
  std::bitset<cells_per_block> abandoned;
  std::array<tenure_slot, cells_per_block> cells{};

  static Block& holding(const tenure_slot* cell) {
    static_assert(sizeof(Block) == block_bytes);
    return *pointer_at<Block>(round_down(address_of(cell), block_bytes));
  }
};

RootCells::RootCells() = default;
RootCells::~RootCells() = default;

RootCells& RootCells::owner_of(const tenure_slot* cell) { return *Block::holding(cell).owner; }

// Returns what the cell must now hold: the next free cell, as an immediate.
tenure_value RootCells::link_to_free_list(tenure_slot* cell) {
  return address_of(std::exchange(first_free_, cell)) | colour::immediate;
}

void RootCells::add_block() {
  Block& block = *blocks_.emplace_back(std::make_unique<Block>());
  block.owner = this;
  for (tenure_slot& cell : block.cells) cell.word = link_to_free_list(&cell);
}

tenure_slot* RootCells::acquire() {
  const std::scoped_lock lock{mutex_};
  if (first_free_ == nullptr) add_block();
  tenure_slot* cell = first_free_;
  first_free_ = pointer_at<tenure_slot>(Slot{cell}.load().bits() & ~colour::immediate);
  Slot{cell}.store({});
  ++in_use_;
  return cell;
}

void RootCells::release(tenure_slot* cell) {
  const std::scoped_lock lock{mutex_};
  tenure_store_value(cell, link_to_free_list(cell));
  --in_use_;
}

void RootCells::abandon(tenure_slot* cell) {
  std::unique_lock lock{mutex_};
  Block& block = Block::holding(cell);
  block.abandoned.set(static_cast<std::size_t>(cell - block.cells.data()));
  has_abandoned_ = true;
  if (--in_use_ != 0 || !is_orphan_) return;
  lock.unlock();
  delete this;
}

void RootCells::reclaim() {
  const std::scoped_lock lock{mutex_};
  if (!std::exchange(has_abandoned_, false)) return;
  for (const std::unique_ptr<Block>& block : blocks_) {
    if (block->abandoned.none()) continue;
    for (std::size_t index = 0; index < cells_per_block; ++index) {
      tenure_slot& cell = block->cells[index];
      if (block->abandoned[index]) Slot{&cell}.store(StoredRef{link_to_free_list(&cell)});
    }
    block->abandoned.reset();
  }
}

List<Range> RootCells::slots() const {
  const std::scoped_lock lock{mutex_};
  List<Range> runs;
  runs.reserve(blocks_.size());
  for (const std::unique_ptr<Block>& block : blocks_) {
    runs.push_back(Range::sized(address_of(block->cells.data()), sizeof block->cells));
  }
  return runs;
}

void RootCells::orphan() {
  std::unique_lock lock{mutex_};
  is_orphan_ = true;
  for (const std::unique_ptr<Block>& block : blocks_) block->cells.fill({});
  if (in_use_ != 0) return;
  lock.unlock();
  delete this;
}

}  // namespace tenure::gc
