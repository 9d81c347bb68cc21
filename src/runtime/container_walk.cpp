#include "runtime/container_walk.hpp"

#include <utility>

namespace tenure::gc {
namespace {

// Positions in words. A container's are counted from its tag, which is its allocator.
namespace position {
constexpr std::size_t first_member = 1;  // Elements, a deque's map, buckets or a first node.
constexpr std::size_t vector_end = 2;
constexpr std::size_t deque_first_in_map = 6;
constexpr std::size_t deque_last_in_map = 10;
constexpr std::size_t hash_table_first_node = 3;
constexpr std::size_t furthest_tree_header = 16;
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

void ContainerWalk::add(Range members, tenure_detail_shape shape) {
  if (shape == TENURE_DETAIL_SHAPE_ARRAY) return add_array(members);
  if (shape == TENURE_DETAIL_SHAPE_TREE) return add_tree(members);
  const Address first = word_in(members, position::first_member);
  if (shape == TENURE_DETAIL_SHAPE_LIST) return links_.push_back({first, shape});
  links_.push_back(
      {first});  // One bucket points at the table, so as a root it would keep the owner.
  links_.push_back({word_in(members, position::hash_table_first_node), shape});
}

// Where a vector has the end of its elements, a deque has the size of its map.
void ContainerWalk::add_array(Range members) {
  const std::optional<Block> block = index_.starting_at(word_in(members, position::first_member));
  if (!block) return;
  const Range words = block->words;
  if (word_in(members, position::vector_end) - words.begin <= words.size()) {
    return links_.push_back({words.begin});
  }
  // The rest of the map holds the addresses of blocks that have been freed.
  const Address first = word_in(members, position::deque_first_in_map);
  const Address last = word_in(members, position::deque_last_in_map);
  if (!words.contains(first) || !words.contains(last)) return;
  for (Address at = round_down(first, word_bytes); at <= last; at += word_bytes) {
    links_.push_back({peek(at)});
  }
}

// A comparator of any size comes first. The header is known by a root that points back at it.
void ContainerWalk::add_tree(Range members) {
  for (std::size_t index = 1; index <= position::furthest_tree_header; ++index) {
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
