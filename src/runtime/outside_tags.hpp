#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include <tenure/detail/scanned_blocks.h>

#include "base/list.hpp"

namespace tenure::gc {

/// The tags of the live containers that have no room for one: those whose element type does not
/// show its slots by its name. It belongs to the process, and is never destroyed.
class OutsideTags {
 public:
  /// For an aligned address. If memory is short it does nothing, which makes the container a root.
  void add(Address container, tenure_detail_shape shape);
  /// Removes those that lie in these words.
  void remove(Range words);

  void lock();
  void unlock();

  [[nodiscard]] bool was_used() const { return was_used_.load(std::memory_order_relaxed); }

  /// While it is locked. Calls `visit(container, shape)`.
  template <class Visit>
  void for_each_in(Range words, Visit visit) const {
    if (!was_used()) return;
    for_each_span(words, [&](Address span, std::uint64_t wanted) {
      const Masks* masks = shards_[shard_index(span)].find(span);
      for (std::size_t shape = 0; masks != nullptr && shape < masks->size(); ++shape) {
        for (std::uint64_t rest = (*masks)[shape] & wanted; rest != 0; rest &= rest - 1) {
          visit(span + static_cast<unsigned>(std::countr_zero(rest)) * word_bytes,
                static_cast<tenure_detail_shape>(shape));
        }
      }
    });
  }

 private:
  static constexpr std::size_t span_bytes = 64 * word_bytes;
  static constexpr std::size_t shard_count = 8;

  // For each shape, a bit for each word of a span.
  using Masks = std::array<std::uint64_t, TENURE_DETAIL_SHAPE_UNKNOWN>;
  struct Spans : Table<Address, Masks>, reserve::Allocated {};

  struct alignas(128) Shard {
    std::mutex mutex;
    Spans* spans = nullptr;

    [[nodiscard]] Masks* find(Address span) const;
  };

  /// Calls `visit(span, mask)`, with a bit for each of `words` in that span.
  template <class Visit>
  static void for_each_span(Range words, Visit visit) {
    const auto bits_below = [](std::size_t bytes) {
      return bytes >= span_bytes ? UINT64_MAX : (std::uint64_t{1} << bytes / word_bytes) - 1;
    };
    for (Address span = round_down(words.begin, span_bytes); span < words.end; span += span_bytes) {
      visit(span, bits_below(words.end - span) & ~bits_below(std::max(words.begin, span) - span));
    }
  }
  [[nodiscard]] static std::size_t shard_index(Address span) {
    return span / span_bytes % shard_count;
  }

  std::array<Shard, shard_count> shards_{};
  std::atomic<bool> was_used_{false};
};

}  // namespace tenure::gc
