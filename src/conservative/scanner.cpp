#include "conservative/scanner.hpp"

#include <algorithm>
#include <bit>

#include "base/report.hpp"
#include "platform/stack.hpp"

namespace tenure::conservative {
namespace {

using Form = Descriptor::Form;

// A descriptor that is reached through an object's first word lies this much lower than stated.
constexpr std::size_t indirect_bias = 16;

// An object that the client has yet to fill in is zero, and so has no pointers.
Descriptor own_descriptor(const Cell& object, Descriptor place) {
  if (static_cast<std::intptr_t>(place.value()) >= 0)
    return Descriptor{peek(object.start + place.value())};
  const Address type = peek(object.start);
  return Descriptor{type == 0 ? 0 : peek(type - place.value() - indirect_bias)};
}

}  // namespace

[[gnu::always_inline]] inline void Scanner::push(const Cell& object) {
  const Descriptor descriptor = layouts_.kind(object.kind).descriptor_for(object.bytes);
  if (descriptor.bits() == object.bytes && object.bytes <= Task::max_run_bytes) [[likely]] {
    queue_.push(Task::visit(object.range()));
  } else if (descriptor.bits() != 0) {
    queue_.push(Task::scan(Object::starting_at(object.start)));
  }
}

template <Sharing sharing, bool counts_anywhere>
[[gnu::always_inline]] inline void Scanner::follow(Address word) {
  if (!cells_.heap().contains(word)) return;
  const Cell cell = cells_.cell_in_heap(word);
  if (!cell || !(counts_anywhere || layouts_.counts_at(word - cell.start))) return;
  if (cells_.mark<sharing>(cell)) push(cell);
}

template <Sharing sharing>
struct Scanner::Tracer {
  Scanner& scanner;
  std::uint64_t scanned = 0;

  [[gnu::always_inline]] static void prefetch(Task task) {
    __builtin_prefetch(pointer_at(task.slots().begin));
  }
  [[gnu::always_inline]] void process(Task task) {
    ++scanned;
    if (task.kind() != Task::Kind::slots) [[unlikely]] {
      return scanner.scan_as_described(scanner.cells_.cell_in_heap(task.address()));
    }
    const Range words = task.slots();
    for (Address at = words.begin; at < words.end; at += word_bytes) {
      scanner.follow<sharing>(peek(at));
    }
  }
};

void Scanner::reach(Address word) { follow<Sharing::shared>(word); }

void Scanner::read_data(Range memory) {
  for_each_word(memory, [&](Address word) { follow<Sharing::shared>(word); });
}

void Scanner::read_stack(Range memory) {
  for_each_word(memory, [&](Address word) { follow<Sharing::shared, true>(word); });
}

void Scanner::queue_contents(const Cell& object) { push(object); }

void Scanner::scan_as_described(const Cell& object) {
  Descriptor descriptor = layouts_.kind(object.kind).descriptor_for(object.bytes);
  while (descriptor.form() == Form::per_object) descriptor = own_descriptor(object, descriptor);

  if (descriptor.form() == Form::length) {
    const std::size_t bytes = std::min(round_up(descriptor.value(), word_bytes), object.bytes);
    queue_words(Range::sized(object.start, bytes));
  } else if (descriptor.form() == Form::bitmap) {
    Range rest = object.range();
    for (std::uintptr_t bits = descriptor.value(); bits != 0 && !rest.empty(); bits <<= 1) {
      const Address at = rest.take_front(word_bytes).begin;
      if (std::countl_one(bits) != 0) reach(peek(at));
    }
  } else {
    const MarkProcedure procedure = layouts_.procedure(descriptor.procedure());
    TENURE_CHECK(procedure != nullptr, "a descriptor names a mark procedure that was never added");
    procedure(pointer_at(object.start), this, this + 1, descriptor.argument());
  }
}

std::uint64_t Scanner::drain(Sharing sharing) {
  const auto work = [&](auto tracer) {
    queue_.drain(tracer, never_stop);
    return tracer.scanned;
  };
  return sharing == Sharing::shared ? work(Tracer<Sharing::shared>{*this})
                                    : work(Tracer<Sharing::exclusive>{*this});
}

}  // namespace tenure::conservative
