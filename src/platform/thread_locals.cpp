// The layouts are those of Drepper's "ELF Handling For Thread-Local Storage", as glibc has them.
#include "platform/thread_locals.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "base/units.hpp"
#include "platform/stack.hpp"

namespace tenure::gc {
namespace {

#ifdef __x86_64__
constexpr std::ptrdiff_t direction_of_static_blocks = -1;
constexpr std::size_t offset_of_vector = word_bytes;

Address thread_pointer_of(pthread_t thread) { return Address(thread); }
#else
constexpr std::ptrdiff_t direction_of_static_blocks = 1;
constexpr std::size_t offset_of_vector = 0;

// Every thread's handle is the same distance from its thread pointer.
Address thread_pointer_of(pthread_t thread) {
  return Address(thread) + (address_of(__builtin_thread_pointer()) - Address(pthread_self()));
}
#endif

// An entry starts with the block's address. The one before the first holds their number.
constexpr std::size_t vector_entry_bytes = 2 * word_bytes;

// These fields follow each other in the private part of a `link_map`. Where they start depends on
// glibc's version, but the first four repeat the PT_TLS header, which gives them away.
enum RecordField { image, image_size, block_size, alignment, misalignment, offset, id, fields };
constexpr std::size_t most_record_words = 256;

}  // namespace

ThreadLocalBlock ThreadLocalBlock::at_start(Range own) {
  ThreadLocalBlock block;
  block.bytes_ = own.size();
  block.static_offset_ = static_cast<std::ptrdiff_t>(own.begin - thread_pointer_of(pthread_self()));
  return block;
}

std::optional<ThreadLocalBlock> ThreadLocalBlock::of_later_module(Address record, Address bias,
                                                                  const ElfW(Phdr) & header,
                                                                  MemoryReader& reader) {
  std::array<Address, most_record_words> words{};
  reader.copy(record, std::as_writable_bytes(std::span{words}));
  const std::array<Address, 4> known{bias + header.p_vaddr, header.p_filesz, header.p_memsz,
                                     header.p_align};
  const std::span found{std::search(words.begin(), words.end(), known.begin(), known.end()),
                        words.end()};
  if (found.size() < RecordField::fields) return std::nullopt;

  ThreadLocalBlock block;
  block.bytes_ = header.p_memsz;
  block.may_vanish_ = true;
  block.module_id_ = found[RecordField::id];
  // The loader has a little room for static blocks of later modules. Other offsets mean "none".
  if (const auto distance = static_cast<std::ptrdiff_t>(found[RecordField::offset]); distance > 0) {
    block.static_offset_ = direction_of_static_blocks * distance;
  }
  return block;
}

Range ThreadLocalBlock::static_range_in(pthread_t thread) const {
  if (!static_offset_) return {};
  return Range::sized(thread_pointer_of(thread) + static_cast<Address>(*static_offset_), bytes_);
}

// Until the thread next updates its vector, an entry may be that of a module which is gone. Reading
// such a block can at worst keep garbage.
ForeignMemory ThreadLocalBlock::find_in(pthread_t thread, MemoryReader& reader) const {
  if (static_offset_) return {static_range_in(thread), may_vanish_};
  const Address vector = peek(thread_pointer_of(thread) + offset_of_vector);
  const Address start = reader.read<Address>(vector + module_id_ * vector_entry_bytes).value_or(0);
  // An unused entry holds 0 or -1.
  if (static_cast<std::ptrdiff_t>(start) <= 0) return {};
  if (module_id_ > reader.read<Address>(vector - vector_entry_bytes).value_or(0)) return {};
  return {Range::sized(start, bytes_), may_vanish_};
}

}  // namespace tenure::gc
