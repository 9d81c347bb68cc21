#pragma once

#include <cstdint>

#include "bench/hyperalloc/item.hpp"
#include "bench/random.hpp"

namespace tenure::tool {

/// The store's items, in groups of up to 512. Links only go from one group to the next.
class Groups {
 public:
  explicit Groups(Random random);

  [[nodiscard]] bool empty() const;
  void append(Item* item);
  /// Puts `item` in the group of a random victim, which it removes and returns. Half the time it
  /// also reshuffles one group in `reshuffle_ratio`, unless that is 0.
  Item* replace(Item* item, std::uint32_t reshuffle_ratio);

 private:
  template <class T>
  struct List;
  using Group = List<Item>;

  [[nodiscard]] Group& group(std::uint32_t index) const;
  Item* random_member(std::uint32_t group_index);
  void add(Item* item, std::uint32_t group_index);
  void relink(Item* item, std::uint32_t group_index);
  void reshuffle(std::uint32_t ratio);

  Random random_;
  Root<List<Group>> groups_;
};

}  // namespace tenure::tool
