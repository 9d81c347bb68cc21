#include "runtime/container_walk.hpp"

#include <bit>
#include <cmath>
#include <utility>

namespace tenure::gc {
namespace {

// Positions in words. A container's are counted from its tag, which is its allocator.
namespace position {
constexpr std::size_t first_member = 1;  // Elements, a deque's map, buckets or a first node.
constexpr std::size_t vector_end = 2;
constexpr std::size_t deque_map_size = 2;
constexpr std::size_t deque_first_block = 4;
constexpr std::size_t deque_first_in_map = 6;
constexpr std::size_t deque_last_in_map = 10;
constexpr std::size_t hash_table_bucket_count = 2;
constexpr std::size_t hash_table_first_node = 3;
constexpr std::size_t hash_table_size = 4;
constexpr std::size_t hash_table_load_factor = 5;
constexpr std::size_t furthest_after_functors = 16;
constexpr std::size_t node_next = 0;
constexpr std::size_t node_parent = 1;  // In a tree's header, its root.
constexpr std::size_t node_left = 2;
constexpr std::size_t node_right = 3;
}  // namespace position

// 0 past the end.
Address word_in(Range memory, std::size_t index) {
  return index < memory.size() / word_bytes ? peek(memory.begin + index * word_bytes) : 0;
}

}  // namespace

void ContainerWalk::add_untagged(Range rest, tenure_detail_shape shape) {
  const Range members{rest.begin - word_bytes, rest.end};
  add(shape == TENURE_DETAIL_SHAPE_HASH_TABLE ? skip_functors(members) : members, shape);
}

// The hash and the comparison come before a table's own members, and may have any size. So this
// looks for words that agree with each other.
Range ContainerWalk::skip_functors(Range table) const {
  constexpr Address too_many = Address{1} << 32;
  for (std::size_t words = 0; words < position::furthest_after_functors; ++words) {
    const Range members{std::min(table.begin + words * word_bytes, table.end), table.end};
    const Address first = word_in(members, position::hash_table_first_node);
    const Address size = word_in(members, position::hash_table_size);
    const auto load =
        static_cast<std::uint32_t>(word_in(members, position::hash_table_load_factor));
    const bool has_its_nodes =
        size == 0 ? first == 0 : size < too_many && index_.starting_at(first);
    if (has_its_nodes && word_in(members, position::hash_table_bucket_count) - 1 < too_many &&
        std::isnormal(std::bit_cast<float>(load))) {
      return members;
    }
  }
  return {};
}

void ContainerWalk::add(Range members, tenure_detail_shape shape) {
  if (shape == TENURE_DETAIL_SHAPE_ARRAY) return add_array(members);
  if (shape == TENURE_DETAIL_SHAPE_TREE) return add_tree(members);
  const Address first = word_in(members, position::first_member);
  if (shape == TENURE_DETAIL_SHAPE_LIST) return links_.push_back({first, shape});
  // One bucket points at the table, so as a root it would keep the owner.
  links_.push_back({first});
  links_.push_back({word_in(members, position::hash_table_first_node), shape});
}

// Where a vector has the end of its elements, a deque has the size of its map.
void ContainerWalk::add_array(Range members) {
  const std::optional<Block> block = index_.starting_at(word_in(members, position::first_member));
  if (!block || word_in(members, position::vector_end) - block->words.begin > block->words.size()) {
    return add_deque(members);
  }
  links_.push_back({block->words.begin});
}

void ContainerWalk::add_deque(Range members) {
  const Address first_block = word_in(members, position::deque_first_block);
  const Range map = Range::sized(word_in(members, position::first_member),
                                 word_in(members, position::deque_map_size) * word_bytes);
  // The rest of the map holds the addresses of blocks that have been freed.
  const Address first = word_in(members, position::deque_first_in_map);
  const Address last = word_in(members, position::deque_last_in_map);
  if (!map.contains(first) || !map.contains(last) || first > last || first % word_bytes != 0 ||
      !index_.starting_at(first_block)) {
    return;
  }
  if (first == last) return links_.push_back({first_block});

  const auto add_blocks = [&](Range /*origin*/, Range entries) {
    for (Address at = entries.begin; at < entries.end; at += word_bytes)
      links_.push_back({peek(at)});
  };
  const Range entries{first, round_down(last, word_bytes) + word_bytes};
  const std::optional<Block> scanned_map = index_.starting_at(map.begin);
  if (scanned_map && entries.end <= scanned_map->words.end) return add_blocks(entries, entries);
  // That of an untagged one comes from malloc, and a thread may have stopped just after freeing it.
  reader_.for_each_readable({entries, true}, add_blocks);
}

// A comparator of any size comes first. The header is known by a root that points back at it.
void ContainerWalk::add_tree(Range members) {
  for (std::size_t index = 1; index <= position::furthest_after_functors; ++index) {
    const Address header = members.begin + index * word_bytes;
    if (header >= members.end || shape_at(header) <= TENURE_DETAIL_SHAPE_UNKNOWN) return;
    const std::optional<Block> root =
        index_.starting_at(word_in({header, members.end}, position::node_parent));
    if (root && word_in(root->words, position::node_parent) == header) {
      return links_.push_back({root->words.begin, TENURE_DETAIL_SHAPE_TREE});
    }
  }
}

std::optional<ContainerWalk::Block> ContainerWalk::next() {
  while (!links_.empty()) {
    const Link link = links_.back();
    links_.pop_back();
    const std::optional<Block> block = index_.starting_at(link.target);
    if (!block || std::exchange(is_taken_[block->number], 1) != 0) continue;
    const auto follow = [&](std::size_t index) {
      if (const Address target = word_in(block->words, index)) {
        links_.push_back({target, link.shape});
      }
    };
    if (link.shape == TENURE_DETAIL_SHAPE_TREE) {
      follow(position::node_left);
      follow(position::node_right);
    } else if (link.shape != TENURE_DETAIL_SHAPE_ARRAY) {
      follow(position::node_next);
    }
    return block;
  }
  return std::nullopt;
}

}  // namespace tenure::gc
