#pragma once

#include <cstddef>
#include <mutex>

#include "base/list.hpp"
#include "conservative/cell_table.hpp"

namespace tenure::conservative {

/// Words of the client's that are set to null when an object dies. A thread uses it while it runs
/// inside the library.
class WeakLinks {
 public:
  enum class Outcome { done, duplicate, not_found };

  /// One that is already there gets the new target. Throws std::bad_alloc.
  [[nodiscard]] Outcome add(Address link, Address target);
  [[nodiscard]] Outcome remove(Address link);
  [[nodiscard]] Outcome move(Address from, Address to);
  [[nodiscard]] std::size_t size();

  // For a pause.

  /// Clears and forgets those whose targets are not marked.
  void clear_dead(const CellTable& cells);
  /// After that, once the marks are final: forgets those that lie in dead objects.
  void forget_homeless(const CellTable& cells);

 private:
  std::mutex mutex_;
  Table<Address, Address> targets_;
  List<Address> in_unmarked_;  // Between those two calls.
};

}  // namespace tenure::conservative
