#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "base/atomics.hpp"
#include "base/count_ones.hpp"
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
  struct Ranks {
    std::uint32_t starts;
    std::uint32_t earlier;
  };
  static constexpr std::size_t ranks_span = 32 * min_object_bytes;

  [[nodiscard]] ForwardingEntry entry(std::size_t rank) const {
    return {entries + rank * format.bytes, format};
  }
  [[nodiscard]] ForwardingEntry entry_of(Object object) const {
    const Ranks& near = ranks[(object.start() - range.begin) / ranks_span];
    return entry(near.earlier + count_ones(near.starts & (bit_of(object) - 1)));
  }
  [[nodiscard]] static std::uint32_t bit_of(Object object) {
    return 1U << (object.start() % ranks_span / min_object_bytes);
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
