#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "base/address.hpp"
#include "base/atomics.hpp"
#include "heap/stamp.hpp"
#include "heap/type.hpp"

namespace tenure::gc {

constexpr std::size_t header_bytes = TENURE_DETAIL_HEADER_BYTES;
constexpr std::size_t min_object_bytes = TENURE_DETAIL_MIN_OBJECT_BYTES;
constexpr std::size_t max_small_bytes = TENURE_DETAIL_MAX_SMALL_BYTES;

/// The bytes to leave free at `start`, so that an object after them has its payload aligned.
[[nodiscard]] constexpr std::size_t padding_at(Address start, std::size_t alignment) {
  return -(start + header_bytes) & (alignment - 1);
}
/// The most that this can be.
[[nodiscard]] constexpr std::size_t most_padding(std::size_t alignment) {
  return alignment - word_bytes;
}

/// The word before an object's payload.
///
///     bits 63-32     31-16        15-3                 2           1       0
///     identity hash  type index   size, if it is small  has slots   stays   forwarded
///
/// Until an object has a hash, it has the stamp there, or 0 if it needs padding when it moves. A
/// filler covers unused memory: it has type 0, and its size in place of the hash. Within a pause, a
/// forwarded header holds the address of the object's copy, and still the size, for walks.
class Header {
 public:
  explicit constexpr Header(std::uint64_t bits) : bits_{bits} {}

  [[nodiscard]] static constexpr Header for_type(std::size_t index, bool has_slots,
                                                 std::uint32_t stamp) {
    return Header{index << type_shift | (has_slots ? has_slots_bit : 0)}.with_hash(stamp);
  }
  [[nodiscard]] static constexpr Header for_object(const Type& type, std::size_t bytes) {
    return Header{type.header | (bytes <= max_small_bytes ? bytes : 0)};
  }
  [[nodiscard]] static constexpr Header filler(std::size_t bytes) {
    return Header{bytes << hash_shift};
  }

  [[nodiscard]] constexpr std::uint64_t bits() const { return bits_; }
  [[nodiscard]] constexpr std::size_t type_index() const { return bits_ >> type_shift & 0xffff; }
  [[nodiscard]] const Type& type() const { return TypeTable::at(type_index()); }
  [[nodiscard]] constexpr bool has_slots() const { return (bits_ & has_slots_bit) != 0; }
  /// 0 for a medium or large object.
  [[nodiscard]] constexpr std::size_t small_bytes() const { return bits_ & size_mask; }

  [[nodiscard]] constexpr bool is_filler() const { return type_index() == 0; }
  [[nodiscard]] constexpr std::size_t filler_bytes() const { return bits_ >> hash_shift; }

  /// False until someone asks for it.
  [[nodiscard]] bool has_hash() const { return hash() != 0 && hash() != Stamp::value(); }
  [[nodiscard]] constexpr std::uint32_t hash() const {
    return static_cast<std::uint32_t>(bits_ >> hash_shift);
  }
  [[nodiscard]] constexpr Header with_hash(std::uint32_t hash) const {
    return Header{(bits_ & UINT32_MAX) | std::uint64_t{hash} << hash_shift};
  }

  /// Whether a word that may be the program's data can be taken for a header. Uninitialized bytes
  /// may bring the stamp along from a stack, but hardly with a size and a type beside it.
  [[nodiscard]] bool is_stamped() const {
    return __builtin_expect(Stamp::is_trusted_as(hash()) && small_bytes() != 0 && !is_filler(),
                            1) != 0;
  }
  /// The same for a forwarded header, if its address is in a page. It has no room for the stamp, so
  /// only sizes under 512 bytes count, which makes a chance likeness about as rare.
  [[nodiscard]] bool looks_forwarded() const {
    constexpr std::uint64_t free_bits = ~std::uint64_t{7} << type_shift | 0x1f8;
    return (bits_ & ~free_bits) == forwarded_bit && Stamp::is_trusted();
  }

  [[nodiscard]] constexpr bool is_forwarded() const { return (bits_ & forwarded_bit) != 0; }
  [[nodiscard]] constexpr Address forwarded_start() const { return bits_ >> type_shift; }
  [[nodiscard]] constexpr Header forwarding_to(Address start) const {
    return Header{start << type_shift | small_bytes() | forwarded_bit};
  }

  /// Set within a pause on an object that stays behind on a page being evacuated.
  [[nodiscard]] constexpr bool stays() const { return (bits_ & stays_bit) != 0; }
  [[nodiscard]] constexpr Header staying(bool stays) const {
    return Header{stays ? bits_ | stays_bit : bits_ & ~stays_bit};
  }

 private:
  static constexpr std::uint64_t forwarded_bit = 1;
  static constexpr std::uint64_t stays_bit = 2;
  static constexpr std::uint64_t has_slots_bit = 4;
  static constexpr std::uint64_t size_mask = 0xfff8;
  static constexpr unsigned type_shift = 16;
  static constexpr unsigned hash_shift = 32;

  std::uint64_t bits_;
};

/// An object's present address, or null. Usable until this thread's next safepoint.
///
/// What a slot or an argument gives is only a *place*: its payload() is anywhere from an object's
/// payload to its end, so its start() is somewhere in the object. That finds its page. For anything
/// else, its apparent header must be stamped, or PageHeap::holder_of() must find the object.
class Object {
 public:
  constexpr Object() = default;

  [[nodiscard]] static constexpr Object with_payload(Address payload) { return Object{payload}; }
  [[nodiscard]] static Object with_payload(const void* payload) {
    return Object{address_of(payload)};
  }
  [[nodiscard]] static constexpr Object starting_at(Address start) {
    return Object{start + header_bytes};
  }

  explicit constexpr operator bool() const { return payload_ != 0; }
  friend constexpr auto operator<=>(Object, Object) = default;

  /// What the program's pointers hold.
  [[nodiscard]] constexpr Address payload() const { return payload_; }
  [[nodiscard]] constexpr Address start() const { return payload_ - header_bytes; }

  /// For a place in `holder`: the same place in `copy`.
  [[nodiscard]] constexpr Object moved_with(Object holder, Object copy) const {
    return Object{copy.payload_ + (payload_ - holder.payload_)};
  }

  /// The word before a place. It may be the program's own data, unaligned or being written.
  [[nodiscard, gnu::no_sanitize_thread]] Header apparent_header() const {
    using AnyWord [[gnu::aligned(1), gnu::may_alias]] = std::uint64_t;
    return Header{*static_cast<const volatile AnyWord*>(pointer_at(start()))};
  }

  // Atomic, because a thread may give the object a hash at any time.
  [[nodiscard]] Header header() const { return Header{load_acquire(header_word())}; }
  void set_header(Header header) const { store_relaxed(header_word(), header.bits()); }

  /// On failure, `expected` becomes the present header.
  template <Sharing sharing>
  [[nodiscard]] bool replace_header(Header& expected, Header desired) const {
    if constexpr (sharing == Sharing::shared) {
      std::uint64_t bits = expected.bits();
      if (compare_exchange(header_word(), bits, desired.bits())) return true;
      expected = Header{bits};
      return false;
    }
    set_header(desired);
    return true;
  }

  [[nodiscard]] const Type& type() const { return header().type(); }

  /// Of the trailing array, for a type that has one.
  [[nodiscard]] std::size_t& length(const Type& own) const {
    return *pointer_at<std::size_t>(payload_ + own.length_offset);
  }

  /// Header included.
  [[nodiscard]] std::size_t size(Header own) const {
    if (const std::size_t bytes = own.small_bytes(); bytes != 0) [[likely]] {
      return bytes;
    }
    const Type& layout = own.type();
    return round_up(header_bytes + layout.fixed_bytes + elements(layout).size(), word_bytes);
  }
  [[nodiscard]] std::size_t size() const { return size(header()); }
  [[nodiscard]] Range extent() const { return Range::sized(start(), size()); }

  /// The trailing array, if there is one.
  [[nodiscard]] Range elements(const Type& own) const {
    return Range::sized(payload_ + own.fixed_bytes,
                        own.element_bytes != 0 ? length(own) * own.element_bytes : 0);
  }
  /// The same, but empty unless it is all slots.
  [[nodiscard]] Range element_slots(const Type& own) const {
    return own.elements_are_slots ? elements(own) : Range{};
  }
  /// The same, but empty unless its elements mix slots with other data.
  [[nodiscard]] Range mixed_elements(const Type& own) const {
    return own.has_mixed_elements() ? elements(own) : Range{};
  }
  /// What `Type::later_words` stands for. Slots may lie among them.
  [[nodiscard]] Range later_doubtful_words() const {
    const Type& own = type();
    const std::size_t begin =
        std::min<std::size_t>(own.fixed_bytes, Type::bytes_before_later_words);
    const std::size_t end =
        own.fixed_bytes + (own.elements_can_be_pointers() ? elements(own).size() : 0);
    return {payload_ + round_down(begin, word_bytes), payload_ + round_down(end, word_bytes)};
  }

 private:
  explicit constexpr Object(Address payload) : payload_{payload} {}

  [[nodiscard]] std::uint64_t& header_word() const { return *pointer_at<std::uint64_t>(start()); }

  Address payload_ = 0;
};

/// Copies an object's words to a lower address, or to one that does not overlap.
inline void copy_words(Address to, Address from, std::size_t bytes) {
  constexpr std::size_t worth_a_call = 96;
  if (bytes > worth_a_call) {
    __builtin_memmove(pointer_at(to), pointer_at(from), bytes);
    return;
  }
  for (std::size_t offset = 0; offset < bytes; offset += word_bytes) {
    auto word = *pointer_at<std::uint64_t>(from + offset);
    asm("" : "+r"(word));  // Keeps the compiler from turning the loop into a call.
    *pointer_at<std::uint64_t>(to + offset) = word;
  }
}

}  // namespace tenure::gc
