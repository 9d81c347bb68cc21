#pragma once

#include <cstdint>
#include <tenure/tenure.hpp>

namespace tenure::tool {

/// One of HyperAlloc's objects. With its payload, it is two objects in the heap.
struct Item {
  using Payload = Array<std::uint8_t>;

  /// This node and an empty payload, with their 8-byte headers.
  static constexpr std::uint32_t overhead_bytes = 40;

  /// `bytes` includes the overhead.
  static Item* of_size(std::uint32_t bytes) {
    Item* item = make<Item>();
    item->payload = make_array<std::uint8_t>(bytes - overhead_bytes);
    return item;
  }

  [[nodiscard]] std::int64_t real_bytes() const {
    return static_cast<std::int64_t>(overhead_bytes + (payload->size() + 7) / 8 * 8);
  }

  Ref<Item> next;
  Ref<Payload> payload;
  static constexpr auto references = fields(&Item::next, &Item::payload);
};

}  // namespace tenure::tool
