#pragma once

#include <pthread.h>

#include <cstdint>
#include <mutex>

#include "base/list.hpp"
#include "conservative/scanner.hpp"

namespace tenure::libgc {

/// What threads have returned, kept alive until they are joined. A thread uses it while it runs
/// inside the library.
class ThreadResults {
 public:
  /// A thread that can be joined has begun. Throws std::bad_alloc.
  void expect(pthread_t thread) {
    const std::scoped_lock lock{mutex_};
    entries_[thread] = {++latest_serial_, nullptr};
  }
  void keep(pthread_t thread, void* result) {
    const std::scoped_lock lock{mutex_};
    if (const auto entry = entries_.find(thread); entry != entries_.end())
      entry->second.result = result;
  }

  /// A new thread may have the same handle as soon as one is joined. This tells them apart.
  [[nodiscard]] std::uint64_t latest_serial() {
    const std::scoped_lock lock{mutex_};
    return latest_serial_;
  }
  void forget(pthread_t thread, std::uint64_t latest_serial_before) {
    const std::scoped_lock lock{mutex_};
    const auto entry = entries_.find(thread);
    if (entry != entries_.end() && entry->second.serial <= latest_serial_before)
      entries_.erase(entry);
  }

  /// In a pause.
  void push_roots(conservative::Scanner& scanner) const {
    for (const auto& [thread, entry] : entries_) {
      scanner.read_stack(gc::Range::sized(gc::address_of(&entry.result), word_bytes));
    }
  }

 private:
  struct Entry {
    std::uint64_t serial;
    void* result;
  };

  std::mutex mutex_;
  std::uint64_t latest_serial_ = 0;
  Table<pthread_t, Entry> entries_;
};

}  // namespace tenure::libgc
