// Reads proc_pid_pagemap(5). mincore() would not do, as it takes a page in swap for an absent one.
#include "platform/page_map.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "base/text.hpp"
#include "platform/raw_descriptor.hpp"
#include "platform/virtual_memory.hpp"

namespace tenure::gc {
namespace {

constexpr std::uint64_t present_or_swapped = std::uint64_t{0b11} << 62;

class PageMap {
 public:
  explicit PageMap(ProcessLife since) {
    const ProcessLife now = ProcessLife::current();
    if (now.id == since.id && now.start_ticks != since.start_ticks) return;
    // An emulator may answer for other addresses than ours, and so miss this very stack.
    std::array<std::uint64_t, 1> own{};
    is_trusted_ = read(address_of(own.data()), own) && (own[0] & present_or_swapped) != 0;
  }

  /// The entries of the system pages from the one that holds `first`.
  void look_up(Address first, std::span<std::uint64_t> entries) const {
    if (!is_trusted_ || !read(first, entries)) std::ranges::fill(entries, present_or_swapped);
  }

 private:
  [[nodiscard]] bool read(Address first, std::span<std::uint64_t> entries) const {
    const std::size_t offset = first / system_page_bytes() * sizeof(std::uint64_t);
    return system_call(SYS_pread64, file_.number(), entries.data(), entries.size_bytes(), offset) ==
           static_cast<long>(entries.size_bytes());
  }

  RawDescriptor file_ = RawDescriptor::for_reading(own_page_map);
  bool is_trusted_ = false;
};

}  // namespace

ProcessLife ProcessLife::current() {
  std::array<char, KiB> room;
  const std::string_view text = read_proc_file("/proc/self/stat", room);
  // Field 22 of proc_pid_stat(5). The second is a name in brackets, which may hold anything.
  std::string_view rest = text.substr(text.rfind(')') + 1);
  for (int field = 2; field < 22; ++field) rest = cut(rest, " ").second;
  return {getpid(), to_unsigned(cut(rest, " ").first).value_or(0)};
}

void for_each_touched(Range range, std::size_t unit, ProcessLife since,
                      FunctionRef<void(Address)> visit) {
  const PageMap page_map{since};
  const std::size_t page_bytes = system_page_bytes();
  std::array<std::uint64_t, 512> entries{};
  Address next = range.begin;  // The first unit that has not been visited.
  for (Range rest{round_down(range.begin, page_bytes), range.end}; !rest.empty();) {
    const Range part = rest.take_front(entries.size() * page_bytes);
    const std::span found = std::span{entries}.first(divide_up(part.size(), page_bytes));
    page_map.look_up(part.begin, found);
    for (std::size_t index = 0; index < found.size(); ++index) {
      if ((found[index] & present_or_swapped) == 0) continue;
      const Address page = part.begin + index * page_bytes;
      const Address end = std::min(page + page_bytes, range.end);
      for (next = std::max(next, round_down(page, unit)); next < end; next += unit) visit(next);
    }
  }
}

}  // namespace tenure::gc
