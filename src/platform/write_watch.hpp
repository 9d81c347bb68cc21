#pragma once

#include <mutex>

#include "base/address.hpp"
#include "platform/page_set.hpp"
#include "platform/raw_descriptor.hpp"

namespace tenure::gc {

/// Learns from the kernel which pages of a range have been written, on Linux 6.7 and later. The
/// kernel write-protects them and lifts that by itself, so the program gets no signal and no error,
/// only a minor fault. Pages that were never touched stay so.
///
/// The kernel keeps one bit for a page, and reading it clears it. Invariant no-write-unseen: what
/// one watch reads goes to every watch of that page, and a watch that may have missed a write has
/// all touched pages count as written.
class WriteWatch {
 public:
  /// Access to the kernel's bits, for one thread and a short while.
  class Access {
   public:
    Access();
    [[nodiscard]] bool is_granted() const { return page_map_.is_open(); }

   private:
    friend class WriteWatch;
    RawDescriptor page_map_;
  };

  /// For whole system pages, which may be unmapped and mapped again. Throws std::bad_alloc.
  explicit WriteWatch(Range pages);
  WriteWatch(const WriteWatch&) = delete;
  WriteWatch& operator=(const WriteWatch&) = delete;
  ~WriteWatch();

  /// Adds the pages written since the last call that succeeded, or all the touched ones at first.
  /// Returns false if the kernel will not say. A pause may call it.
  [[nodiscard]] bool take_written(const Access& access, PageSet& into);

  /// Held across a fork. No other lock is taken under it.
  [[nodiscard]] static std::mutex& mutex();

 private:
  [[nodiscard]] bool arm();
  [[nodiscard]] bool read_bits(const Access& access);
  static void tell_all(Range written);
  static void disarm_all();

  Range pages_;
  // The mutex guards these.
  PageSet written_;
  bool is_armed_ = false;
  WriteWatch* next_ = nullptr;
  static WriteWatch* first_;
};

}  // namespace tenure::gc
