#include "platform/memory_reader.hpp"

#include <algorithm>
#include <array>

#include "base/units.hpp"
#include "platform/stack.hpp"
#include "platform/virtual_memory.hpp"

namespace tenure::gc {
namespace {

constexpr std::size_t pipe_capacity = 64 * KiB;
constexpr std::size_t bytes_probed_at_once = 256 * KiB;

// From the kernel's mman-common.h. It takes the faults that reads would, and fails where they
// would.
constexpr int advice_populate_read = 22;

bool populate_for_reading(Range range) {
  const Address first = round_down(range.begin, system_page_bytes());
  return system_call(SYS_madvise, first, range.end - first, advice_populate_read) == 0;
}

// Before Linux 5.14 the advice fails even for this stack, and so tells nothing.
bool seems_readable(Range range) {
  return range.empty() || populate_for_reading(range) ||
         !populate_for_reading(Range::sized(address_of(__builtin_frame_address(0)), 1));
}

std::size_t bytes_left_in_page(Address at) {
  return system_page_bytes() - at % system_page_bytes();
}

// A program can only protect a page that one of its variables fills, so small ones cost no call.
void visit_in_place(Range rest, MemoryReader::Visitor visit) {
  while (!rest.empty()) {
    Range part = rest.take_front(bytes_probed_at_once - rest.begin % bytes_probed_at_once);
    if (seems_readable(whole_pages_in(part))) {
      visit(part, part);
      continue;
    }
    while (!part.empty()) {
      const Range page = part.take_front(bytes_left_in_page(part.begin));
      if (seems_readable(page)) visit(page, page);
    }
  }
}

// Only for want of a pipe: the memory could still vanish between the question and the reading.
std::size_t copy_directly(Address from, std::span<std::byte> to) {
  if (!seems_readable(Range::sized(from, to.size()))) return 0;
  for (std::byte& byte : to) {
    const Address word = peek(round_down(from, word_bytes));
    byte = std::as_bytes(std::span{&word, 1})[from++ % word_bytes];
  }
  return to.size();
}

}  // namespace

Range whole_pages_in(Range range) {
  const Address first = std::min(round_up(range.begin, system_page_bytes()), range.end);
  return {first, std::max(first, round_down(range.end, system_page_bytes()))};
}

void MemoryReader::for_each_readable(ForeignMemory memory, Visitor visit) {
  const Range words{round_up(memory.range.begin, word_bytes),
                    round_down(memory.range.end, word_bytes)};
  if (words.begin >= words.end) return;
  if (memory.may_vanish) return visit_copies(words, visit);
  visit_in_place(words, visit);
}

void MemoryReader::visit_copies(Range rest, Visitor visit) {
  buffer_.resize(std::max(buffer_.size(), std::min(rest.size(), pipe_capacity)));
  while (!rest.empty()) {
    const std::size_t wanted = std::min(rest.size(), buffer_.size());
    const std::size_t copied = copy(rest.begin, std::span{buffer_}.first(wanted));
    if (copied == 0) {
      rest.take_front(bytes_left_in_page(rest.begin));
    } else {
      visit(rest.take_front(copied), Range::sized(address_of(buffer_.data()), copied));
    }
  }
}

std::size_t MemoryReader::copy(Address from, std::span<std::byte> to) {
  std::size_t copied = 0;
  while (copied < to.size()) {
    const Address at = from + copied;
    const std::span rest = to.subspan(copied);
    std::size_t step = copy_some(at, rest);
    // A bad page may have spoilt the copying of a good one before it.
    if (step == 0 && rest.size() > bytes_left_in_page(at)) {
      step = copy_some(at, rest.first(bytes_left_in_page(at)));
    }
    if (step == 0) break;
    copied += step;
  }
  return copied;
}

std::size_t MemoryReader::copy_some(Address from, std::span<std::byte> to) {
  if (!read_end_.is_open()) {
    std::array<int, 2> ends{};
    if (system_call(SYS_pipe2, ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) {
      return copy_directly(from, to);
    }
    read_end_ = RawDescriptor{ends[0]};
    write_end_ = RawDescriptor{ends[1]};
  }
  const long written = system_call(SYS_write, write_end_.number(), from, to.size());
  // Also after a failure, which can leave an empty buffer to take up room in the pipe.
  const long arrived = system_call(SYS_read, read_end_.number(), to.data(), to.size());
  if (written == -EFAULT) return 0;
  return arrived > 0 ? static_cast<std::size_t>(arrived) : copy_directly(from, to);
}

}  // namespace tenure::gc
