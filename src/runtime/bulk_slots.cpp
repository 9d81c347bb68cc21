// A block of slots is read into vectors, and the tests of both barriers are made on all of it at
// once. If no slot needs a slow path, the block is recoloured and stored. Otherwise its slots take
// the ordinary barriers. An armed source needs neither, since arming concerns only stores.
//
// As in a single store, no safepoint lies between reading the masks and writing the slots.
#include "runtime/bulk_slots.hpp"

#include <algorithm>
#include <cstdint>

#include "base/address.hpp"
#include "heap/slot.hpp"

namespace tenure::gc {
namespace {
namespace bulk {

constexpr std::size_t block_slots = 16;
/// What is left after the blocks goes in small ones, and then slot by slot.
constexpr std::size_t small_block_slots = 4;

template <bool is_backwards>
struct Copy {
  static constexpr bool runs_backwards = is_backwards;
  const tenure_slot* from;

  [[gnu::always_inline]] void write(tenure_slot* to, std::size_t index) const {
    copy_slot(to + index, from + index);
  }
  template <class Vectors>
  [[gnu::always_inline]] void words_at(std::size_t index, typename Vectors::Vector& words) const {
    Vectors::load(words, &from[index].word);
  }
  void keep_alive() const { tenure_keep_alive(from); }
};

struct Fill {
  static constexpr bool runs_backwards = false;
  tenure_value value;

  [[gnu::always_inline]] void write(tenure_slot* to, std::size_t index) const {
    tenure_store_value(to + index, value);
  }
  /// With no colours, which fails no test.
  template <class Vectors>
  [[gnu::always_inline]] void words_at(std::size_t /*index*/,
                                       typename Vectors::Vector& words) const {
    words =
        typename Vectors::Vector{} | (tenure_is_immediate(value) ? value : value << colour::width);
  }
  void keep_alive() const { tenure_keep_alive(tenure_to_object(value)); }
};

template <class Source>
[[gnu::always_inline]] inline void write_singly(tenure_slot* to, Source source, std::size_t first,
                                                std::size_t count) {
  for (std::size_t done = 0; done < count; ++done) {
    const std::size_t index = first + (Source::runs_backwards ? count - 1 - done : done);
    source.write(to, index);
  }
}

// Writes all of the block or none. It is read whole first, so it may overlap its source.
template <std::size_t lanes, std::size_t slots, class Source>
[[nodiscard, gnu::always_inline]] inline bool try_write_block(tenure_slot* to, Source source,
                                                              std::size_t first) {
  using Vectors = WordVectors<lanes>;
  using Vector = typename Vectors::Vector;
  constexpr std::uintptr_t all_colours = (std::uintptr_t{1} << colour::width) - 1;
  const std::uintptr_t store_good = TENURE_DETAIL_SELF(store_good);

  Vector recoloured[slots / lanes];
  Vector loaded_colours{};
  Vector overwritten_colours{};
#pragma GCC unroll 8
  for (std::size_t at = 0; at < slots; at += lanes) {
    Vector words{};
    Vector old{};
    source.template words_at<Vectors>(first + at, words);
    Vectors::load(old, &to[first + at].word);
    // Invariant immediates: a tag less one is a mask that is empty for an immediate, and else full.
    const Vector tags = words & colour::immediate;
    const Vector unless_immediate = tags - 1;
    const Vector unless_both_immediate = (old & tags) - 1;
    loaded_colours |= words & unless_immediate;
    overwritten_colours |= old & unless_both_immediate;
    recoloured[at / lanes] = words ^ ((words ^ store_good) & all_colours & unless_immediate);
  }
  const Vector stale = loaded_colours & TENURE_DETAIL_SELF(load_bad);
  const Vector armed = (overwritten_colours | std::uintptr_t{TENURE_DETAIL_SIGNATURE_BIT}) &
                       TENURE_DETAIL_SELF(store_bad);
  if (Vectors::has_any_bit(stale | armed)) return false;

  Vectors::order();  // Invariant publication.
#pragma GCC unroll 8
  for (std::size_t at = 0; at < slots; at += lanes) {
    Vectors::store(&to[first + at].word, recoloured[at / lanes]);
  }
  return true;
}

// Goes on from `done` slots while whole blocks are left, and returns how many are done then.
template <std::size_t lanes, std::size_t slots, class Source>
[[gnu::always_inline]] inline std::size_t write_blocks(tenure_slot* to, Source source,
                                                       std::size_t count, std::size_t done) {
  for (; count - done >= slots; done += slots) {
    const std::size_t first = Source::runs_backwards ? count - done - slots : done;
    tenure_detail_poll();  // Immediates and fills meet no load barrier.
    if (!try_write_block<lanes, slots>(to, source, first)) write_singly(to, source, first, slots);
  }
  return done;
}

template <class Source>
[[gnu::always_inline]] inline void write_rest(tenure_slot* to, Source source, std::size_t count,
                                              std::size_t done) {
  if (done < count) {
    tenure_detail_poll();
    write_singly(to, source, Source::runs_backwards ? 0 : done, count - done);
  }
  // The loops may hold only pointers that lie outside the objects.
  tenure_keep_alive(to);
  source.keep_alive();
}

template <std::size_t lanes, class Source>
[[gnu::always_inline]] inline void write_all(tenure_slot* to, Source source, std::size_t count) {
  std::size_t done = write_blocks<lanes, block_slots>(to, source, count, 0);
  done = write_blocks<lanes, small_block_slots>(to, source, count, done);
  write_rest(to, source, count, done);
}

// Each of these three has a frame of its own, so that a few slots do not pay for the vectors'.
template <class Source>
[[gnu::noinline]] void write_few(tenure_slot* to, Source source, std::size_t count) {
  write_rest(to, source, count, 0);
}

template <class Source>
[[gnu::noinline]] void write_by_twos(tenure_slot* to, Source source, std::size_t count) {
  write_all<2>(to, source, count);
}

template <class Source>
TENURE_FOUR_WORD_VECTORS void write_by_fours(tenure_slot* to, Source source, std::size_t count) {
  write_all<4>(to, source, count);
}

template <class Source>
void write(tenure_slot* to, Source source, std::size_t count, VectorWidth width) {
  if (count < small_block_slots) return write_few(to, source, count);
  if (width == VectorWidth::four_words) return write_by_fours(to, source, count);
  write_by_twos(to, source, count);
}

}  // namespace bulk
}  // namespace

void copy_slots(tenure_slot* to, const tenure_slot* from, std::size_t count, VectorWidth width) {
  if (Range::sized(address_of(from), count * sizeof *from).contains(address_of(to))) {
    return bulk::write(to, bulk::Copy<true>{from}, count, width);
  }
  // A short source is often cold, and each block's test would hold back the next block's misses.
  for (std::size_t at = 8; at < std::min<std::size_t>(count + 7, 72); at += 8)
    __builtin_prefetch(from + at);
  bulk::write(to, bulk::Copy<false>{from}, count, width);
}

void fill_slots(tenure_slot* to, std::size_t count, tenure_value value, VectorWidth width) {
  bulk::write(to, bulk::Fill{value}, count, width);
}

}  // namespace tenure::gc
