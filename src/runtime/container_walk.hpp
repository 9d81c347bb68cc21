#pragma once

#include <cstddef>
#include <optional>

#include "base/list.hpp"
#include "platform/memory_reader.hpp"
#include "platform/stack.hpp"
#include "runtime/block_index.hpp"

namespace tenure::gc {

/// Finds the blocks of a standard container by following its own links, as libstdc++ lays them out.
/// No allocator could know them, since nodes pass between containers with no call to one.
///
/// Invariant owned-by-links: a block has an owner only if the links of a live container in that
/// owner lead to it, so an iterator or a span confers nothing. A block that is missed is a root.
/// A thread may have stopped with a link about to change, but then it points at the link's object
/// or block, which makes the owner a root.
class ContainerWalk {
 public:
  using Block = BlockIndex::Block;

  explicit ContainerWalk(const BlockIndex& index) : index_{index}, is_taken_(index.size()) {}

  /// If a live container's tag begins `rest`, the rest of an object or a block, has next() give its
  /// blocks too.
  bool add_container_at(Range rest) {
    const Address shape = shape_at(rest.begin);
    if (shape >= TENURE_DETAIL_SHAPE_UNKNOWN) return false;
    add(rest, static_cast<tenure_detail_shape>(shape));
    return true;
  }
  /// The same for a container that begins `rest`, and whose tag lies elsewhere.
  void add_untagged(Range rest, tenure_detail_shape shape);
  /// No block is given twice.
  [[nodiscard]] std::optional<Block> next();
  [[nodiscard]] bool was_given(const Block& block) const { return is_taken_[block.number] != 0; }

 private:
  struct Link {
    Address target;
    tenure_detail_shape shape = TENURE_DETAIL_SHAPE_ARRAY;  // Whose blocks have no links.
  };

  // Out of range, unless the word is a tag.
  [[nodiscard]] static Address shape_at(Address at) {
    return (peek(at) ^ at) - TENURE_DETAIL_CONTAINER_TAG;
  }

  [[nodiscard]] Range skip_functors(Range table) const;
  void add(Range members, tenure_detail_shape shape);
  void add_array(Range members);
  void add_deque(Range members);
  void add_tree(Range members);

  const BlockIndex& index_;
  List<std::uint8_t> is_taken_;
  List<Link> links_;
  MemoryReader reader_;
};

}  // namespace tenure::gc
