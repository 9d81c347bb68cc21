#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "base/function_ref.hpp"
#include "base/list.hpp"
#include "heap/page_heap.hpp"
#include "platform/memory_reader.hpp"
#include "platform/write_watch.hpp"

namespace tenure::gc {

/// One reading of the program's variables, for a collection of `oldest` and what is younger.
class GlobalSearch {
 public:
  using Sink = FunctionRef<void(std::span<const Address>)>;
  /// Is told the youngest generation that a word in `source` may lead into.
  using LeadVisitor = FunctionRef<void(Range source, Generation)>;

  GlobalSearch(const PageHeap& heap, Generation oldest, Sink sink)
      : heap_{heap}, oldest_{oldest}, sink_{sink} {}

  [[nodiscard]] Generation oldest() const { return oldest_; }
  [[nodiscard]] MemoryReader& reader() { return reader_; }
  [[nodiscard]] const WriteWatch::Access& watch_access() {
    return watch_access_ ? *watch_access_ : watch_access_.emplace();
  }
  [[nodiscard]] std::size_t bytes_read() const { return bytes_read_; }

  /// Reports the candidates that this collection needs.
  void read(ForeignMemory memory);
  /// The same for what the reader gave. Tells of each page of a PageSet that has leads.
  void read(Range origin, Range contents, LeadVisitor visit);

 private:
  const PageHeap& heap_;
  Generation oldest_;
  Sink sink_;
  MemoryReader reader_;
  std::optional<WriteWatch::Access> watch_access_;
  List<Address> wanted_;
  std::size_t bytes_read_ = 0;
};

}  // namespace tenure::gc
