#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>

#include "base/function_ref.hpp"
#include "base/list.hpp"
#include "conservative/scanner.hpp"

namespace tenure::conservative {

/// How an object's finalizer is ordered against those of other dead objects.
enum class Order : std::uint8_t {
  first,         ///< Before those that the object leads to. So one in a cycle never runs.
  ignores_self,  ///< The same, but its pointers into itself are no cycle.
  none,
  last,  ///< As `first`, and also after the unordered ones that lead to the object.
};

struct Finalizer {
  void (*function)(void* object, void* data) = nullptr;
  void* data = nullptr;  ///< A root, until the finalizer has run.
  Order order = Order::none;
};

/// The objects that have a finalizer, one each, and the queue of those that are due. A thread uses
/// it while it runs inside the library.
class Finalization {
 public:
  struct Due {
    Address object;
    Finalizer finalizer;
  };

  /// One with no function removes it. Returns the one before. Throws std::bad_alloc.
  Finalizer exchange(Address object, const Finalizer& finalizer);
  [[nodiscard]] bool has_due() const { return due_count_.load(std::memory_order_relaxed) != 0; }
  [[nodiscard]] std::optional<Due> take_due();
  [[nodiscard]] std::size_t size();

  // For a pause.

  void push_roots(Scanner& scanner) const;
  /// Is given what finds some roots, and marks all that those lead to.
  using Trace = FunctionRef<void(FunctionRef<void(Scanner&)>)>;
  /// Once the live objects are marked: makes dead ones due in their order, and keeps all that
  /// their finalizers may use.
  void review(CellTable& cells, Trace trace);

 private:
  using Entries = Table<Address, Finalizer>;

  std::mutex mutex_;
  Entries waiting_;
  Deque<Due> due_;
  std::atomic<std::size_t> due_count_{0};
};

}  // namespace tenure::conservative
