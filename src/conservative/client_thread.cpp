#include "conservative/client_thread.hpp"

#include "platform/memory_reader.hpp"

namespace tenure::conservative {
namespace {

// The usual limit on a stack.
constexpr std::size_t longest_unknown_stack = 8 * MiB;

// Nothing says where it ends, so it is taken to reach the first page that cannot be read.
void scan_unknown_stack(Address deepest, RangeVisitor read) {
  MemoryReader reader;
  List<std::byte> copy(64 * KiB);
  for (Range rest = Range::sized(deepest, longest_unknown_stack); !rest.empty();) {
    const std::size_t copied = reader.copy(rest.take_front(copy.size()).begin, copy);
    read(Range::sized(address_of(copy.data()), copied));
    if (copied < copy.size()) return;
  }
}

}  // namespace

void ClientThread::scan_stack(const Mutator& mutator, RangeVisitor read) {
  const CallStack& own = mutator.own_stack();
  if (const std::optional<Address> deepest = own.stray_depth()) {
    const ClientThread* thread = of(mutator);
    const Address end = thread != nullptr ? thread->stack_end.load() : 0;
    // A client that names its fiber's stack reports the others itself, the thread's own among them.
    const bool is_named = end > *deepest && !own.memory().contains(end - 1);
    if (is_named) return read({*deepest, end});
    scan_unknown_stack(*deepest, read);
  }
  mutator.scan_stack(read);
}

}  // namespace tenure::conservative
