#pragma once

#include <mutex>
#include <string>

#include "conservative/cell_table.hpp"
#include "platform/stack.hpp"
#include "runtime/object_graph.hpp"

namespace tenure::conservative {

/// Objects have no types, so their kind and size stand in. Large ones go by powers of two.
[[nodiscard]] TypeKey type_key_of(KindId kind, std::size_t cell_bytes);
[[nodiscard]] std::string name_of(TypeKey type, const Layouts& layouts);

/// The objects whose allocations were sampled, for as long as they live.
class SampledCells {
 public:
  /// For a thread that runs inside the library. None if too many are alive.
  [[nodiscard]] SampleId add(Address object);

  // For a pause.

  [[nodiscard]] SampleId find(Address object) const;
  void forget_the_dead(const CellTable& cells);
  [[nodiscard]] List<SampleId> all() const;

 private:
  std::mutex mutex_;
  std::uint64_t latest_ = 0;
  Table<Address, SampleId> ids_;
};

/// Memory whose words may be roots, and static text that says what it is.
using RootVisitor = FunctionRef<void(const char* name, Range words)>;

/// Walks the objects without marking them, and without the client's callbacks, which expect a
/// collection around them. So it reads every word of an object that may have pointers.
void walk_cells(PageHeap& heap, const CellTable& cells, const Layouts& layouts,
                const SampledCells& samples, FunctionRef<void(RootVisitor)> for_each_root,
                SeenObjects& seen, GraphVisitor& visitor);

}  // namespace tenure::conservative
