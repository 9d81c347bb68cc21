#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>

#include "base/list.hpp"
#include "base/striped.hpp"
#include "tracing/copy_targets.hpp"

namespace tenure::gc {

/// Where the program's threads put the objects that they relocate. They share the pages, but take
/// room on those a piece at a time.
class MutatorTargets {
 public:
  /// The nodes are those that the object leaves, and that the thread runs on.
  struct Move {
    std::size_t bytes;
    std::size_t alignment;
    Age age;
    Node source;
    Node worker;
  };
  struct Traffic {
    Node source;
    Node target;
    Node worker;
    std::uint64_t bytes;
  };

  explicit MutatorTargets(PageHeap& heap) : heap_{heap}, pages_{heap} {}

  /// Room for a copy, with its start bit set. Null if the heap has none.
  [[nodiscard]] Object place(const Move& move);

  /// Once no thread can be relocating: ends a collection, and tells what was moved in it.
  void settle(FunctionRef<void(const Traffic&)> report);
  void drop_all() { pages_.drop_all(); }

 private:
  struct Pieces {
    std::mutex mutex;
    Node node = 0;
    std::array<CopyTarget, old_age + 1> by_age{};
    List<Traffic> traffic;
  };

  [[nodiscard]] std::optional<CopyTarget> take_piece(const Move& move, std::size_t most_bytes);

  PageHeap& heap_;
  Striped<Pieces> pieces_;
  std::mutex mutex_;  // Guards the pages. It is taken under a stripe's.
  CopyTargets pages_;
};

}  // namespace tenure::gc
