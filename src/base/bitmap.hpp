#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>

#include "base/address.hpp"
#include "base/atomics.hpp"
#include "base/count_ones.hpp"
#include "base/units.hpp"

namespace tenure::gc {

/// One bit for every `unit` bytes of an address range, in storage that it does not own. Access is
/// relaxed: a bit publishes nothing by itself.
template <std::size_t unit>
class Bitmap {
 public:
  /// How many bytes of addresses one word of bits stands for.
  static constexpr std::size_t word_span = 64 * unit;

  [[nodiscard]] static constexpr std::size_t storage_bytes(std::size_t covered_bytes) {
    return divide_up(covered_bytes, word_span) * word_bytes;
  }

  /// `first` is the lowest address covered, and a multiple of `word_span`.
  Bitmap(Address storage, Address first) : biased_{storage - first / word_span * word_bytes} {}

  [[nodiscard]] bool test(Address at) const { return (load_relaxed(word(at)) & bit(at)) != 0; }

  /// Sets a bit, and says whether it was clear.
  template <Sharing sharing>
  [[gnu::always_inline]] bool claim(Address at) {
    std::uint64_t& bits = word(at);
    const std::uint64_t before = load_relaxed(bits);
    if ((before & bit(at)) != 0) return false;
    if constexpr (sharing == Sharing::shared) {
      return (__atomic_fetch_or(&bits, bit(at), __ATOMIC_RELAXED) & bit(at)) == 0;
    }
    store_relaxed(bits, before | bit(at));
    return true;
  }

  // These need the caller to be the only writer of the words that they touch.
  void set(Address at) { store_relaxed(word(at), load_relaxed(word(at)) | bit(at)); }
  void clear(Address at) { store_relaxed(word(at), load_relaxed(word(at)) & ~bit(at)); }
  void set(Range range) {
    for_each_word(range, [](Address, std::uint64_t& bits, std::uint64_t mask) {
      store_relaxed(bits, load_relaxed(bits) | mask);
    });
  }

  /// Safe while other threads set bits outside the range.
  void clear(Range range) {
    for_each_word(range, [](Address, std::uint64_t& bits, std::uint64_t mask) {
      if ((load_relaxed(bits) & mask) != 0) __atomic_fetch_and(&bits, ~mask, __ATOMIC_RELAXED);
    });
  }

  /// Sets bits while other threads do, with one atomic instruction for each word.
  class Batch {
   public:
    explicit Batch(const Bitmap& bitmap) : bitmap_{bitmap} {}
    Batch(const Batch&) = delete;
    Batch& operator=(const Batch&) = delete;
    ~Batch() { flush(); }

    void set(Address at) {
      if ((at ^ last_) >= word_span) flush();
      last_ = at;
      bits_ |= bit(at);
    }

   private:
    void flush() {
      if (bits_ != 0) __atomic_fetch_or(&bitmap_.word(last_), bits_, __ATOMIC_RELAXED);
      bits_ = 0;
    }

    const Bitmap& bitmap_;
    Address last_ = 0;
    std::uint64_t bits_ = 0;
  };

  /// Takes a range of whole words that no other thread touches.
  void wipe(Range range) { std::memset(&word(range.begin), 0, storage_bytes(range.size())); }
  /// Takes a range of whole words, which other threads may be reading.
  void copy_from(const Bitmap& other, Range range) {
    std::uint64_t* const to = &word(range.begin);
    const std::uint64_t* const from = &other.word(range.begin);
    for (std::size_t index = 0; index < range.size() / word_span; ++index) {
      store_relaxed(to[index], from[index]);
    }
  }

  [[nodiscard]] std::size_t count(Range range) const {
    std::size_t total = 0;
    for_each_word(range, [&](Address, std::uint64_t& bits, std::uint64_t mask) {
      total += count_ones(load_relaxed(bits) & mask);
    });
    return total;
  }

  /// Visits the addresses whose bits are set, in order. `visit` may change the bits up to its own.
  template <class Visit>
  [[gnu::always_inline]] void for_each(Range range, Visit visit) const {
    for_each_word(range, [&](Address first, std::uint64_t& stored, std::uint64_t mask) {
      for (std::uint64_t bits = load_relaxed(stored) & mask; bits != 0; bits &= bits - 1) {
        visit(first + lowest(bits));
      }
    });
  }

  /// The first address in the range whose bit equals `value`, or else the range's end.
  [[nodiscard]] Address find(Range range, bool value) const {
    const std::uint64_t flip = value ? 0 : all;
    for (Address at = range.begin; at < range.end; at = round_down(at, word_span) + word_span) {
      const std::uint64_t bits = (load_relaxed(word(at)) ^ flip) & ~(bit(at) - 1);
      if (bits != 0) return std::min(range.end, round_down(at, word_span) + lowest(bits));
    }
    return range.end;
  }

  /// The first `bytes` in the range whose bits all equal `value`.
  [[nodiscard]] std::optional<Range> find_run(Range range, std::size_t bytes, bool value) const {
    for (range.begin = find(range, value); range.size() >= bytes;
         range.begin = find(range, value)) {
      const Range run = Range::sized(range.begin, bytes);
      range.begin = find(run, !value);
      if (range.begin == run.end) return run;
    }
    return std::nullopt;
  }

  /// The last address from `floor` to `at`, both included, whose bit is set.
  [[nodiscard]] std::optional<Address> find_last(Address floor, Address at) const {
    std::uint64_t mask = bit(at) | (bit(at) - 1);
    for (Address first = round_down(at, word_span);; first -= word_span, mask = all) {
      if (const std::uint64_t bits = load_relaxed(word(first)) & mask; bits != 0) {
        const Address found = first + static_cast<std::size_t>(63 - std::countl_zero(bits)) * unit;
        return found >= floor ? std::optional{found} : std::nullopt;
      }
      if (first <= floor) return std::nullopt;
    }
  }

  [[gnu::always_inline]] void prefetch(Address at) const { __builtin_prefetch(&word(at), 1); }

 private:
  static constexpr std::uint64_t all = ~std::uint64_t{0};

  [[nodiscard]] static std::uint64_t bit(Address at) {
    return std::uint64_t{1} << (at / unit % 64);
  }
  [[nodiscard]] static std::size_t lowest(std::uint64_t bits) {
    return static_cast<std::size_t>(std::countr_zero(bits)) * unit;
  }
  [[nodiscard]] std::uint64_t& word(Address at) const {
    return *pointer_at<std::uint64_t>(biased_ + at / word_span * word_bytes);
  }

  template <class Visit>
  [[gnu::always_inline]] void for_each_word(Range range, Visit visit) const {
    if (range.empty()) return;
    std::uint64_t mask = ~(bit(range.begin) - 1);
    for (Address first = round_down(range.begin, word_span); first < range.end;
         first += word_span, mask = all) {
      if (range.end - first < word_span) mask &= bit(range.end) - 1;
      visit(first, word(first), mask);
    }
  }

  Address biased_;  // Where the word for address 0 would be.
};

using WordBitmap = Bitmap<word_bytes>;

}  // namespace tenure::gc
