#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "base/address.hpp"
#include "base/function_ref.hpp"
#include "base/list.hpp"
#include "platform/raw_descriptor.hpp"

namespace tenure::gc {

/// Memory that belongs to the program or to the loader.
struct ForeignMemory {
  Range range;
  bool may_vanish = false;  ///< A thread that no pause stops may unmap it at any moment.
};

/// The system pages that lie wholly within a range.
[[nodiscard]] Range whole_pages_in(Range range);

/// Reads such memory without faulting. A pause may use one.
///
/// What may vanish is copied through a pipe, where a bad address is only an error. Unlike
/// process_vm_readv(), that works in emulators and under the usual seccomp filters. The pipe is
/// opened when it is first needed.
class MemoryReader {
 public:
  /// Is given some memory, and where its contents can be read during the call.
  using Visitor = FunctionRef<void(Range origin, Range contents)>;

  /// Visits the words that can be read, in order. Of memory that is made of whole pages, so is each
  /// part. Even memory that stays may have guard pages.
  void for_each_readable(ForeignMemory memory, Visitor visit);

  /// Copies up to the first page that cannot be read, and returns how many bytes that was.
  std::size_t copy(Address from, std::span<std::byte> to);

  template <class T>
  [[nodiscard]] std::optional<T> read(Address from) {
    T value{};
    if (copy(from, std::as_writable_bytes(std::span{&value, 1})) != sizeof value) return {};
    return value;
  }

 private:
  void visit_copies(Range rest, Visitor visit);
  [[nodiscard]] std::size_t copy_some(Address from, std::span<std::byte> to);

  RawDescriptor read_end_;
  RawDescriptor write_end_;
  List<std::byte> buffer_;
};

}  // namespace tenure::gc
