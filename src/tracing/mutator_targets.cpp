#include "tracing/mutator_targets.hpp"

#include <algorithm>

namespace tenure::gc {
namespace {

// What is left of a piece is wasted, so a larger object gets one of its own.
constexpr std::size_t piece_bytes = 8 * KiB;
constexpr std::size_t largest_sharing_a_piece = piece_bytes / 8;

}  // namespace

Object MutatorTargets::place(const Move& move) {
  Pieces& own = pieces_.own();
  const std::scoped_lock lock{own.mutex};
  if (std::exchange(own.node, move.worker) != move.worker) own.by_age.fill({});

  CopyTarget single;
  const bool shares = move.bytes <= largest_sharing_a_piece;
  CopyTarget& piece = shares ? own.by_age[move.age] : single;
  if (!piece.fits(move.bytes, move.alignment)) {
    const std::optional<CopyTarget> fresh =
        take_piece(move, shares ? piece_bytes : move.bytes + most_padding(move.alignment));
    if (!fresh) return {};
    piece = *fresh;
  }

  const Node target = piece.page->node;
  auto route = std::ranges::find_if(own.traffic, [&](const Traffic& known) {
    return known.source == move.source && known.target == target && known.worker == move.worker;
  });
  const auto add_route = [&] {
    route = own.traffic.insert(route, {move.source, target, move.worker, 0});
  };
  if (route == own.traffic.end() && !if_memory_allows(add_route)) return {};
  route->bytes += move.bytes;

  const Object copy = Object::starting_at(piece.next(move.alignment));
  piece.room.begin = copy.start() + move.bytes;
  heap_.note_start(copy);
  return copy;
}

std::optional<CopyTarget> MutatorTargets::take_piece(const Move& move, std::size_t most_bytes) {
  const std::scoped_lock lock{mutex_};
  CopyTarget* target = pages_.find(move.bytes, move.alignment, move.worker, move.age);
  if (target == nullptr) return std::nullopt;
  return CopyTarget{target->page, target->room.take_front(most_bytes)};
}

void MutatorTargets::settle(FunctionRef<void(const Traffic&)> report) {
  for (Pieces& pieces : pieces_) {
    const std::scoped_lock lock{pieces.mutex};
    pieces.by_age.fill({});
    std::ranges::for_each(pieces.traffic, report);
    pieces.traffic.clear();
  }
  pages_.settle();
}

}  // namespace tenure::gc
