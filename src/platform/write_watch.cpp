// Uses the asynchronous write protection of userfaultfd(2), and ioctl_pagemap_scan(2). Soft-dirty
// bits would not do: they can only be cleared for the whole process, the heap included.
#include "platform/write_watch.hpp"

#include <linux/ioctl.h>
#include <linux/userfaultfd.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "base/text.hpp"
#include "platform/page_map.hpp"

namespace tenure::gc {
namespace {

// The kernel's interface. The headers may be older than the kernel.
namespace kernel {

constexpr int user_mode_only = 1;  // With this, a process needs no privilege.
constexpr std::uint64_t feature_unpopulated = 1 << 13, feature_asynchronous = 1 << 15;
constexpr std::uint64_t register_for_writes = 1 << 1;

struct Protection {
  uffdio_range range;
  std::uint64_t mode;
};
constexpr unsigned long set_protection = _IOWR(UFFDIO, 6, Protection);

constexpr std::uint64_t is_written = 1 << 1, is_present = 1 << 3, is_swapped = 1 << 4;
constexpr std::uint64_t protect_matching = 1 << 0, fail_unless_registered = 1 << 1;

struct Run {
  std::uint64_t begin, end, categories;
};

struct Scan {
  std::uint64_t size = sizeof(Scan);
  std::uint64_t flags = fail_unless_registered;
  std::uint64_t begin = 0, end = 0, reached = 0;
  std::uint64_t runs = 0, most_runs = 0, most_pages = 0;
  std::uint64_t inverted = 0, all_of = is_written, any_of = 0, reported = is_written;
};
constexpr unsigned long scan_pages = _IOWR('f', 16, Scan);

}  // namespace kernel

/// The process's userfaultfd. Ranges stay registered only while it is open. The program may close
/// it and reuse its number, and in the child of a fork it still stands for the parent's memory.
class FaultDescriptor {
 public:
  [[nodiscard]] bool is_usable() const { return opener_ == getpid() && is_still_open(); }

  [[nodiscard]] bool reopen() {
    close();
    if (is_refused_) return false;
    const RawDescriptor made{system_call(SYS_userfaultfd, O_CLOEXEC | kernel::user_mode_only)};
    uffdio_api handshake{UFFD_API, kernel::feature_unpopulated | kernel::feature_asynchronous, 0};
    const long result = made.is_open()
                            ? system_call(SYS_ioctl, made.number(), UFFDIO_API, &handshake)
                            : made.number();
    is_refused_ = result == -ENOSYS || result == -EINVAL || result == -EPERM || result == -EACCES;
    if (result != 0) return false;
    number_ = system_call(SYS_fcntl, made.number(), F_DUPFD_CLOEXEC, lowest_number);
    opener_ = getpid();
    identity_ = identity_now();
    return number_ >= 0;
  }

  void close() {
    if (is_still_open()) system_call(SYS_close, number_);
    number_ = -1;
  }

  [[nodiscard]] bool request(unsigned long code, void* argument) const {
    return system_call(SYS_ioctl, number_, code, argument) == 0;
  }

 private:
  using Identity = std::pair<dev_t, ino_t>;

  // A program that has closed a low descriptor may count on getting that number again.
  static constexpr int lowest_number = 100;

  [[nodiscard]] bool is_still_open() const { return number_ >= 0 && identity_now() == identity_; }
  [[nodiscard]] Identity identity_now() const {
    struct stat status {};
    system_call(SYS_fstat, number_, &status);
    return {status.st_dev, status.st_ino};
  }

  long number_ = -1;
  pid_t opener_ = 0;
  Identity identity_;
  bool is_refused_ = false;
};

constinit FaultDescriptor fault_descriptor;

// A filter may kill the process for a call that it does not expect, and may come at any time.
bool is_free_of_filters() {
  std::array<char, 4 * KiB> room;
  const std::string_view status = read_proc_file("/proc/thread-self/status", room);
  return trim(cut(cut(status, "\nSeccomp:").second, "\n").first) == "0";
}

// Passing over this much takes the kernel about as long as another call.
constexpr std::size_t widest_gap_in_scan = MiB;

bool for_each_unprotected(const RawDescriptor& page_map, Range pages, kernel::Scan scan,
                          FunctionRef<void(Range)> visit) {
  std::array<kernel::Run, 64> runs{};
  scan.runs = address_of(runs.data());
  scan.most_runs = runs.size();
  scan.end = pages.end;
  for (scan.begin = pages.begin; scan.begin < scan.end; scan.begin = scan.reached) {
    const long count = system_call(SYS_ioctl, page_map.number(), kernel::scan_pages, &scan);
    if (count < 0) return false;
    for (const kernel::Run& run : std::span{runs}.first(static_cast<std::size_t>(count))) {
      visit({run.begin, run.end});
    }
  }
  return true;
}

}  // namespace

constinit WriteWatch* WriteWatch::first_ = nullptr;

std::mutex& WriteWatch::mutex() {
  static constinit std::mutex instance;
  return instance;
}

WriteWatch::Access::Access() {
  if (is_free_of_filters()) page_map_ = RawDescriptor::for_reading(own_page_map);
}

WriteWatch::WriteWatch(Range pages) : pages_{pages}, written_{pages} {
  const std::scoped_lock lock{mutex()};
  next_ = std::exchange(first_, this);
}

WriteWatch::~WriteWatch() {
  const std::scoped_lock lock{mutex()};
  WriteWatch** link = &first_;
  while (*link != this) link = &(*link)->next_;
  *link = next_;
  if (first_ == nullptr) fault_descriptor.close();
}

bool WriteWatch::take_written(const Access& access, PageSet& into) {
  const std::scoped_lock lock{mutex()};
  if (!access.is_granted() || !arm()) return false;
  if (!read_bits(access)) {
    disarm_all();  // Some bits may have been cleared and not reported.
    return false;
  }
  into.add_all(written_);
  written_.remove(pages_);
  return true;
}

// Registering again does nothing to pages that are registered. It takes in a new mapping, whose
// pages count as written, and fails if the pages belong to another userfaultfd.
bool WriteWatch::arm() {
  if (!fault_descriptor.is_usable()) {
    disarm_all();
    if (!fault_descriptor.reopen()) return false;
  }
  const uffdio_range range{pages_.begin, pages_.size()};
  uffdio_register registration{range, kernel::register_for_writes, 0};
  if (!fault_descriptor.request(UFFDIO_REGISTER, &registration)) return false;
  // A page counts as written when it is not protected.
  kernel::Protection none{range, 0};
  is_armed_ = is_armed_ || fault_descriptor.request(kernel::set_protection, &none);
  return is_armed_;
}

void WriteWatch::disarm_all() {
  for (WriteWatch* watch = first_; watch != nullptr; watch = watch->next_) watch->is_armed_ = false;
}

// The kernel is several times faster when asked only whether pages are protected. But absent pages
// are not, and protecting those would take page tables. So a second question covers what is left.
bool WriteWatch::read_bits(const Access& access) {
  const auto take_bits_of = [&](Range pages) {
    const kernel::Scan present{.flags = kernel::protect_matching | kernel::fail_unless_registered,
                               .any_of = kernel::is_present | kernel::is_swapped};
    return for_each_unprotected(access.page_map_, pages, present, [](Range run) { tell_all(run); });
  };
  bool is_complete = true;
  Range stretch = Range::sized(pages_.begin, 0);
  const auto extend = [&](Range run) {
    if (run.begin > stretch.end + widest_gap_in_scan) {
      is_complete = is_complete && take_bits_of(stretch);
      stretch.begin = run.begin;
    }
    stretch.end = run.end;
  };
  return for_each_unprotected(access.page_map_, pages_, {}, extend) && is_complete &&
         take_bits_of(stretch);
}

void WriteWatch::tell_all(Range written) {
  for (WriteWatch* watch = first_; watch != nullptr; watch = watch->next_) {
    const Range shared{std::max(written.begin, watch->pages_.begin),
                       std::min(written.end, watch->pages_.end)};
    if (shared.begin < shared.end) watch->written_.add(shared);
  }
}

}  // namespace tenure::gc
