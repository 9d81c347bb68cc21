// Where the thread-local variables of a module lie, for a thread that cannot be asked.
#pragma once

#include <link.h>
#include <pthread.h>

#include <cstddef>
#include <optional>

#include "platform/memory_reader.hpp"

namespace tenure::gc {

/// One module's block of thread-local variables, of which each thread has its own.
class ThreadLocalBlock {
 public:
  /// For a module that was loaded at the start. `own` is this thread's block.
  [[nodiscard]] static ThreadLocalBlock at_start(Range own);
  /// For a later one, from its PT_TLS header and the loader's `record` of it.
  [[nodiscard]] static std::optional<ThreadLocalBlock> of_later_module(Address record, Address bias,
                                                                       const ElfW(Phdr) & header,
                                                                       MemoryReader& reader);

  /// Empty unless the block is static.
  [[nodiscard]] Range static_range_in(pthread_t thread) const;
  /// Empty if the thread has not yet used it. The thread must not exit meanwhile.
  [[nodiscard]] ForeignMemory find_in(pthread_t thread, MemoryReader& reader) const;

 private:
  std::size_t bytes_ = 0;
  bool may_vanish_ = false;
  // A static block lies at one distance from every thread's thread pointer.
  std::optional<std::ptrdiff_t> static_offset_;
  // Any other is made on first use, and entered under this index in the thread's vector of blocks.
  std::size_t module_id_ = 0;
};

}  // namespace tenure::gc
