#include "runtime/globals.hpp"

#include <algorithm>
#include <array>

#include "heap/type.hpp"
#include "platform/known_threads.hpp"

namespace tenure::gc {
namespace {

using ForeignVisitor = FunctionRef<void(ForeignMemory)>;

// Leaves out the library's large tables. The reserve also holds a collection's own addresses.
void for_each_global(const Variables& variables, ForeignVisitor visit) {
  const std::array own{
      Range::sized(address_of(&TypeTable::at(0)), TypeTable::capacity * sizeof(Type)),
      reserve::fixed_memory()};
  for (const ForeignMemory data : variables.data) for_each_part_outside(own, data, visit);
}

void for_each_thread_local(const Variables& variables, MemoryReader& reader, ForeignVisitor visit) {
  if (variables.thread_locals.empty()) return;
  for_each_known_thread([&](const KnownThread& thread) {
    for (const ThreadLocalBlock& block : variables.thread_locals) {
      for_each_part_outside(thread.own_state, block.find_in(thread.handle, reader), visit);
    }
  });
}

bool is_large(ForeignMemory memory) { return memory.range.size() >= LargeSegment::least_bytes; }

}  // namespace

void for_each_part_outside(std::span<const Range> holes, ForeignMemory memory,
                           ForeignVisitor visit) {
  if (memory.range.empty()) return;
  if (holes.empty()) return visit(memory);
  const auto [begin, end] = memory.range;
  const Range before{begin, std::clamp(holes.front().begin, begin, end)};
  const Range after{std::clamp(holes.front().end, begin, end), end};
  for_each_part_outside(holes.subspan(1), {before, memory.may_vanish}, visit);
  for_each_part_outside(holes.subspan(1), {after, memory.may_vanish}, visit);
}

void Globals::for_each(MemoryReader& reader, ForeignVisitor visit) {
  later_.look_again(reader);
  for (const Variables* variables : {&startup_.variables(), &later_.variables()}) {
    for_each_global(*variables, visit);
    for_each_thread_local(*variables, reader, visit);
  }
}

void Globals::find(Generation oldest, GlobalSearch::Sink sink) {
  GlobalSearch search{heap_, oldest, sink};
  Segments still_there;
  const auto read = [&](ForeignMemory memory) {
    if (!is_large(memory)) return search.read(memory);
    const Range pages = whole_pages_in(memory.range);
    move_segment({pages, memory.may_vanish}, still_there).search(search);
    for_each_part_outside({&pages, 1}, memory, [&](ForeignMemory edge) { search.read(edge); });
  };
  for_each(search.reader(), read);
  segments_.swap(still_there);
  bytes_read_ = search.bytes_read();
}

void Globals::catch_up() {
  const auto ignore = [](std::span<const Address>) {};
  GlobalSearch search{heap_, Generation::young, ignore};
  for_each_global(startup_.variables(), [&](ForeignMemory memory) {
    if (is_large(memory)) move_segment({whole_pages_in(memory.range)}, segments_).catch_up(search);
  });
}

LargeSegment& Globals::move_segment(ForeignMemory pages, Segments& to) {
  const auto known = std::ranges::find(segments_, pages.range, &LargeSegment::range);
  if (known == segments_.end()) return to.emplace_back(pages, life_);
  to.splice(to.end(), segments_, known);
  return to.back();
}

}  // namespace tenure::gc
