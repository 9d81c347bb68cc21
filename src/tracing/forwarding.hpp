#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "base/atomics.hpp"
#include "base/count_ones.hpp"
#include "base/report.hpp"
#include "heap/object.hpp"
#include "heap/page.hpp"

namespace tenure::gc {

/// What has become of one object of a page that is being relocated: `unclaimed`, `claimed`, or its
/// new start. Tables limit how much a cycle can relocate, so where 32 bits can count the heap's
/// words, an entry takes no more.
class ForwardingEntry {
 public:
  static constexpr Address unclaimed = 0;
  static constexpr Address claimed = 1;

  struct Format {
    Address origin;  ///< Starts are kept as words from here, which leaves 0 and 1 free.
    std::size_t bytes;

    [[nodiscard]] static constexpr Format for_heap(Range heap) {
      const Address origin = heap.begin - 2 * word_bytes;
      const bool is_narrow = (heap.end - origin) / word_bytes <= UINT32_MAX;
      return {origin, is_narrow ? sizeof(std::uint32_t) : sizeof(std::uint64_t)};
    }
  };

  ForwardingEntry(Address place, Format format) : place_{place}, format_{format} {}

  [[nodiscard]] Address load() const {
    const Address code = with_code([](auto& stored) -> Address { return load_acquire(stored); });
    return code > claimed ? format_.origin + code * word_bytes : code;
  }
  /// Says whether this thread was the one to take it from `unclaimed` to `claimed`.
  [[nodiscard]] bool claim() const {
    return with_code([]<class Code>(Code& stored) {
      Code expected = unclaimed;
      return compare_exchange(stored, expected, claimed);
    });
  }
  void publish(Object object) const {
    with_code([&]<class Code>(Code& stored) {
      store_release(stored, static_cast<Code>((object.start() - format_.origin) / word_bytes));
    });
  }

 private:
  template <class Use>
  auto with_code(Use use) const -> std::invoke_result_t<Use, std::uint32_t&> {
    if (format_.bytes == sizeof(std::uint32_t)) return use(*pointer_at<std::uint32_t>(place_));
    return use(*pointer_at<std::uint64_t>(place_));
  }

  Address place_;
  Format format_;
};

/// Where the objects of one page went. It outlives the page, until no slot can be stale.
class Forwarding {
 public:
  /// The objects that start in part of the page, and how many start before it. An object's rank
  /// among them indexes its entry, so a lookup never probes.
  struct [[gnu::packed, gnu::aligned(2)]] Ranks {
    std::uint64_t starts;
    std::uint16_t earlier;
  };
  static_assert(small_page_bytes / min_object_bytes <= UINT16_MAX);
  static constexpr std::size_t ranks_span = 64 * word_bytes;

  [[nodiscard]] ForwardingEntry entry(std::size_t rank) const {
    return {entries + rank * format.bytes, format};
  }
  [[nodiscard]] ForwardingEntry entry_of(Object object) const {
    const Ranks& near = ranks_near(object);
    return entry(near.earlier + count_ones(near.starts & (bit_of(object) - 1)));
  }
  [[nodiscard]] Ranks& ranks_near(Object place) const {
    return ranks[(place.start() - range.begin) / ranks_span];
  }
  [[nodiscard]] static std::uint64_t bit_of(Object place) {
    return std::uint64_t{1} << (place.start() % ranks_span / word_bytes);
  }

  /// Whether a place was in the first word of an object's payload.
  [[nodiscard]] bool is_at_front(Object place) const {
    return (ranks_near(place).starts & bit_of(place)) != 0;
  }
  /// The object that a place was in.
  [[nodiscard]] Object holder_of(Object place) const {
    std::size_t index = (place.start() - range.begin) / ranks_span;
    std::uint64_t starts = ranks[index].starts & (bit_of(place) | (bit_of(place) - 1));
    while (starts == 0) {
      TENURE_CHECK(index != 0, "a slot points at a dead object; a Root is probably missing");
      starts = ranks[--index].starts;
    }
    const auto word = static_cast<std::size_t>(63 - std::countl_zero(starts));
    return Object::starting_at(range.begin + index * ranks_span + word * word_bytes);
  }

  Page* page;  ///< Valid until it has been relocated.
  Range range;
  Node node;
  Age destination;
  bool was_young;
  std::size_t live_bytes;
  std::size_t objects;
  std::span<Ranks> ranks;
  Address entries;  ///< One for each object, in address order.
  ForwardingEntry::Format format;
};

}  // namespace tenure::gc
