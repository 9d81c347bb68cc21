#include "heap/type.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <string>
#include <vector>

#include "base/failure.hpp"
#include "heap/object.hpp"

namespace tenure::gc {
namespace {

constexpr std::size_t max_part_bytes = GiB;

// Large enough to fail every fast path, and small enough to overflow none.
constexpr std::size_t never_inline = 2 * GiB;

struct OwnedParts {
  std::string name;
  std::vector<std::uint32_t> slot_offsets;
  std::vector<Member> members;
};

// Under the table's lock. Never destroyed, since a heap may outlive this file's statics.
std::vector<const OwnedParts*>& owned_parts() {
  static auto& parts = *new std::vector<const OwnedParts*>;
  return parts;
}

[[noreturn]] void reject(const std::string& name, std::string_view reason) {
  throw Failure{TENURE_INVALID_ARGUMENT, fmt::format("cannot define type {}: {}", name, reason)};
}

void check_sizes(const tenure_type_spec& spec, const std::string& name) {
  if (spec.size > max_part_bytes || spec.element_size > max_part_bytes) {
    reject(name, "its size and its element size may be at most 1 GiB");
  }
  const bool has_length = spec.length_offset % word_bytes == 0 && spec.size >= word_bytes &&
                          spec.length_offset <= spec.size - word_bytes;
  if (spec.element_size != 0 && !has_length) {
    reject(name,
           "a type with a trailing array must begin with a size_t for its length, or have an "
           "aligned one at length_offset");
  }
  if (spec.elements_are_slots && (spec.element_size != word_bytes || spec.size % word_bytes != 0)) {
    reject(name,
           "an array of slots needs an element size of 8, and a size that is a multiple of 8");
  }
  if (spec.element_slot_count != 0 && (spec.element_size | spec.size) % word_bytes != 0) {
    reject(name, "elements with slots need a size and an element size that are multiples of 8");
  }
  if (spec.element_slot_count > std::min<std::size_t>(spec.element_size / word_bytes, UINT16_MAX)) {
    reject(name, "an element has more slots than fit in it, or more than 65,535");
  }
  if (spec.element_slot_count != 0 && spec.element_slot_offsets == nullptr)
    reject(name, "element_slot_offsets is null");
  if (spec.alignment > TENURE_MAX_ALIGNMENT || std::popcount(spec.alignment) > 1) {
    reject(name, "its alignment must be a power of two, and at most 64");
  }
  if (spec.slot_count > spec.size / word_bytes) reject(name, "it has more slots than fit in it");
  if (spec.slot_count != 0 && spec.slot_offsets == nullptr) reject(name, "slot_offsets is null");
}

std::vector<std::uint32_t> checked_offsets(std::span<const std::size_t> listed, std::size_t bytes,
                                           std::size_t length_offset, const std::string& name) {
  std::vector<std::uint32_t> offsets;
  for (const std::size_t offset : listed) {
    if (offset % word_bytes != 0 || offset == length_offset || offset > bytes - word_bytes) {
      reject(name, fmt::format("a slot at offset {} is misaligned, outside its {} bytes, or on the "
                               "array's length",
                               offset, bytes));
    }
    offsets.push_back(static_cast<std::uint32_t>(offset));
  }
  std::ranges::sort(offsets);
  if (const auto twice = std::ranges::adjacent_find(offsets); twice != offsets.end()) {
    reject(name, fmt::format("the slot at offset {} is listed twice", *twice));
  }
  return offsets;
}

std::vector<Member> checked_members(const tenure_type_spec& spec, const std::string& name) {
  if (spec.member_count != 0 && spec.members == nullptr) reject(name, "members is null");
  std::vector<Member> members;
  for (const tenure_member& member : std::span{spec.members, spec.member_count}) {
    if (member.name == nullptr) reject(name, "a member has no name");
    if (member.offset > spec.size || member.size > spec.size - member.offset) {
      reject(name, fmt::format("the member {} is outside its {} bytes", member.name, spec.size));
    }
    members.push_back({member.name, member.offset, member.size});
  }
  return members;
}

std::uint32_t words_with_room_for_pointers(const Type& type) {
  std::uint32_t words = type.elements_can_be_pointers() ? Type::later_words : 0;
  for (std::uint32_t offset = 0; offset + word_bytes <= type.fixed_bytes; offset += word_bytes) {
    const bool is_length = type.element_bytes != 0 && offset == type.length_offset;
    if (is_length || std::ranges::binary_search(type.slots(), offset)) continue;
    if (offset >= Type::bytes_before_later_words) return words | Type::later_words;
    words |= 1U << offset / word_bytes;
  }
  return words;
}

}  // namespace

constinit std::array<Type, TypeTable::capacity> TypeTable::types_{};

std::mutex& TypeTable::mutex() {
  static constinit std::mutex instance;
  return instance;
}

const Type& TypeTable::define(const tenure_type_spec& spec, bool is_ephemeron) {
  const std::string name = spec.name != nullptr ? spec.name : "(unnamed)";
  check_sizes(spec, name);
  std::vector<std::uint32_t> offsets =
      checked_offsets({spec.slot_offsets, spec.slot_count}, spec.size,
                      spec.element_size != 0 ? spec.length_offset : SIZE_MAX, name);
  std::vector<std::uint32_t> in_element = checked_offsets(
      {spec.element_slot_offsets, spec.element_slot_count}, spec.element_size, SIZE_MAX, name);
  const bool elements_are_slots =
      spec.elements_are_slots ||
      (!in_element.empty() && in_element.size() * word_bytes == spec.element_size);
  if (elements_are_slots) in_element.clear();
  offsets.insert(offsets.end(), in_element.begin(), in_element.end());
  std::vector<Member> members = checked_members(spec, name);

  const std::scoped_lock lock{mutex()};
  std::vector<const OwnedParts*>& parts = owned_parts();
  const std::size_t index = parts.size() + 1;
  if (index == capacity) reject(name, "a process can define at most 65,535 types");
  const OwnedParts& owned =
      *parts.emplace_back(new OwnedParts{name, std::move(offsets), std::move(members)});

  Stamp::choose();
  if (spec.inner_pointers) Stamp::distrust();

  Type& type = types_[index];
  const bool has_slots = !owned.slot_offsets.empty() || elements_are_slots;
  const bool is_padded = spec.alignment > word_bytes;
  type.header = Header::for_type(index, has_slots, is_padded ? 0 : Stamp::value()).bits();
  type.inline_bytes = static_cast<std::uint32_t>(
      spec.immovable || is_padded ? never_inline : header_bytes + spec.size);
  type.element_bytes = static_cast<std::uint32_t>(spec.element_size);
  type.length_offset = static_cast<std::uint32_t>(spec.element_size != 0 ? spec.length_offset : 0);
  type.element_slot_count = static_cast<std::uint16_t>(in_element.size());
  type.name = owned.name.c_str();
  type.slot_offsets = owned.slot_offsets.data();
  type.tag = spec.tag;
  type.slot_count = static_cast<std::uint32_t>(spec.slot_count);
  type.fixed_bytes = static_cast<std::uint32_t>(spec.size);
  type.alignment = static_cast<std::uint8_t>(std::max(spec.alignment, word_bytes));
  type.elements_are_slots = elements_are_slots;
  type.immovable = spec.immovable;
  type.is_ephemeron = is_ephemeron;
  type.can_be_cloned = !spec.uncopyable && !spec.immovable && !is_ephemeron;
  type.doubtful_words = spec.plain_data ? 0 : words_with_room_for_pointers(type);
  return type;
}

std::span<const Member> TypeTable::members_of(std::size_t index) {
  const std::scoped_lock lock{mutex()};
  return owned_parts()[index - 1]->members;
}

std::optional<std::size_t> Type::object_bytes(std::size_t length) const {
  std::size_t array_bytes = 0;
  if (__builtin_mul_overflow(length, std::size_t{element_bytes}, &array_bytes) ||
      array_bytes > SIZE_MAX / 2) {
    return std::nullopt;
  }
  const std::size_t bytes = tenure_detail_object_bytes(header_bytes + fixed_bytes + array_bytes);
  // Neighbours of one alignment then need no padding, which would count as garbage that never goes.
  return bytes <= max_small_bytes ? bytes + (-bytes & (alignment - 1U)) : bytes;
}

}  // namespace tenure::gc

const void* const tenure_detail_types = &tenure::gc::TypeTable::at(0);
