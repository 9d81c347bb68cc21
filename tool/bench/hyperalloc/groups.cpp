#include "bench/hyperalloc/groups.hpp"

namespace tenure::tool {

constexpr std::uint32_t max_group_size = 512;

// A growable array, as Java's ArrayList is.
template <class T>
struct Groups::List {
  T* operator[](std::uint32_t index) const { return (*slots)[index]; }

  void push_back(T* element) {
    if (size == slots->size()) {
      Array<Ref<T>>* grown = make_array<Ref<T>>(size + size / 2);
      copy_slots(grown->data(), slots->data(), size);
      slots = grown;
    }
    (*slots)[size++] = element;
  }

  T* remove(std::uint32_t index) {
    T* element = (*this)[index];
    Ref<T>* data = slots->data();
    --size;
    copy_slots(data + index, data + index + 1, size - index);
    data[size] = nullptr;
    return element;
  }

  Ref<Array<Ref<T>>> slots = make_array<Ref<T>>(10);
  std::uint32_t size = 0;
  static constexpr auto references = fields(&List::slots);
};

Groups::Groups(Random random) : random_{random}, groups_{make<List<Group>>()} {}

bool Groups::empty() const { return groups_->size == 0; }

void Groups::append(Item* item) {
  if (empty() || group(groups_->size - 1).size == max_group_size) groups_->push_back(make<Group>());
  add(item, groups_->size - 1);
}

Item* Groups::replace(Item* item, std::uint32_t reshuffle_ratio) {
  const std::uint32_t index = random_.below(groups_->size);
  Item* victim = group(index).remove(random_.below(group(index).size));
  add(item, index);
  relink(item, index);
  if (reshuffle_ratio != 0 && random_.flip_coin()) reshuffle(reshuffle_ratio);
  return victim;
}

Groups::Group& Groups::group(std::uint32_t index) const { return *(*groups_)[index]; }

Item* Groups::random_member(std::uint32_t group_index) {
  const Group& members = group(group_index);
  return members[random_.below(members.size)];
}

void Groups::add(Item* item, std::uint32_t group_index) {
  group(group_index).push_back(item);
  if (group_index > 0 && random_.flip_coin()) random_member(group_index - 1)->next = item;
}

void Groups::relink(Item* item, std::uint32_t group_index) {
  if (group_index + 1 == groups_->size) return;
  item->next = random_.flip_coin() ? random_member(group_index + 1) : nullptr;
}

void Groups::reshuffle(std::uint32_t ratio) {
  const std::uint32_t count = groups_->size;
  if (count < 2) return;
  for (std::uint32_t left = (count - 1) / ratio + 1; left > 0; --left) {
    const std::uint32_t index = random_.below(count - 1);
    const Group& members = group(index);
    for (std::uint32_t i = 0; i < members.size; ++i) relink(members[i], index);
    for (std::uint32_t i = 0; i < members.size; ++i) {
      Item::Payload& payload = *members[i]->payload;
      if (!payload.empty()) ++payload[random_.below(static_cast<std::uint32_t>(payload.size()))];
    }
  }
}

}  // namespace tenure::tool
