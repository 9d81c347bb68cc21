#include "runtime/stack_images.hpp"

#include <algorithm>
#include <cstring>

#include "platform/sanitizer.hpp"

namespace tenure::gc {
namespace {

// Enough for a shallow fiber.
constexpr std::size_t first_words_per_stack = 64;

Range aligned_words(Range memory) {
  const Address begin = round_up(memory.begin, word_bytes);
  return {begin, std::max(begin, round_down(memory.end, word_bytes))};
}

// A sanitizer watches the C library's functions, and must not see these reads.
bool are_reads_watched() { return sanitizer::present() || sanitizer::watches_threads(); }

void copy_stack_words(Range words, Address* to) {
  if (!are_reads_watched())
    return static_cast<void>(std::memcpy(to, pointer_at(words.begin), words.size()));
  for (Address at = words.begin; at < words.end; at += word_bytes) *to++ = peek(at);
}

bool are_same_words(Range words, const Address* copy) {
  if (!are_reads_watched()) return std::memcmp(copy, pointer_at(words.begin), words.size()) == 0;
  for (Address at = words.begin; at < words.end; at += word_bytes) {
    if (peek(at) != *copy++) return false;
  }
  return true;
}

}  // namespace

void StackImages::make_room(std::size_t stacks) {
  groups_.resize(divide_up(stacks, Stacks::group_size));
  shrink_if_sparse(groups_);
  for (Group& group : groups_) {
    const std::size_t wanted = std::max(group.used, Stacks::group_size * first_words_per_stack);
    if (group.room.size() < wanted || group.room.size() > 4 * wanted)
      group.room = List<Address>(wanted);
    group.used = 0;
  }
}

void StackImages::take(const Stacks& stacks) {
  groups_.resize(divide_up(stacks.size(), Stacks::group_size));
  stacks.for_each([&](std::size_t index) {
    Group& group = groups_[index / Stacks::group_size];
    const std::size_t place = index % Stacks::group_size;
    if (place == 0) group.used = 0;
    stacks.scan(index, [&](Range memory) {
      const Range words = aligned_words(memory);
      if (words.empty()) return;
      const std::size_t end = group.used + words.size() / word_bytes;
      if (end > group.room.size()) group.room.resize(end);
      copy_stack_words(words, &group.room[std::exchange(group.used, end)]);
    });
    group.starts[place + 1] = group.used;
  });
  count_ = stacks.size();
}

// Equal words stand for the same objects, so it does no harm if a copy is another stack's.
void StackImages::for_each_change(const Stacks& stacks, RangeVisitor visit) const {
  stacks.for_each([&](std::size_t index) {
    if (index >= count_) return stacks.scan(index, visit);
    const Group& group = groups_[index / Stacks::group_size];
    std::size_t next = group.starts[index % Stacks::group_size];
    stacks.scan(index, [&](Range memory) {
      const Range words = aligned_words(memory);
      if (words.empty()) return;
      const std::size_t first = std::exchange(next, next + words.size() / word_bytes);
      if (next > group.used || !are_same_words(words, &group.room[first])) visit(words);
    });
  });
}

void StackImages::for_each_copy(RangeVisitor visit) const {
  for (const Group& group : groups_) {
    visit(Range::sized(address_of(group.room.data()), group.used * word_bytes));
  }
}

}  // namespace tenure::gc
