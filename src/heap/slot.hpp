#pragma once

#include <algorithm>
#include <cstdint>

#include "heap/object.hpp"

namespace tenure::gc {

/// The low 16 bits of a stored reference. Each pair has one good bit at a time, and a barrier tests
/// for the other. Only `concurrent` ever flips a pair.
namespace colour {
constexpr std::uintptr_t immediate = TENURE_DETAIL_IMMEDIATE_BIT;
constexpr std::uintptr_t store_pair = 0b0000'0110;  ///< Flips at Mark Start. Both set is "armed".
constexpr std::uintptr_t minor_pair = 0b0001'1000;  ///< Flips at a minor Relocate Start.
constexpr std::uintptr_t major_pair = 0b0110'0000;  ///< Flips at a major Relocate Start.
constexpr std::uintptr_t poison = 0b1000'0000;      ///< Set only in dead memory.
constexpr std::uintptr_t signature = 0xa500;        ///< Lets the verifier tell a slot from data.
constexpr std::uintptr_t signature_mask = 0xff00 | poison | immediate;
constexpr unsigned width = TENURE_DETAIL_COLOUR_BITS;
}  // namespace colour

/// What `--poison` fills dead objects with. Both barriers fail on it.
constexpr std::uintptr_t poison_word = 0xdead'dead'dead'de80;

/// A slot's bits: an immediate, or an address and colours. The address may be stale.
class StoredRef {
 public:
  constexpr StoredRef() = default;
  explicit constexpr StoredRef(std::uintptr_t bits) : bits_{bits} {}
  constexpr StoredRef(Object object, std::uintptr_t colours)
      : bits_{object.payload() << colour::width | colours} {}

  [[nodiscard]] constexpr std::uintptr_t bits() const { return bits_; }
  [[nodiscard]] constexpr bool has_any(std::uintptr_t colours) const {
    return (bits_ & colours) != 0;
  }
  [[nodiscard]] constexpr bool is_immediate() const { return has_any(colour::immediate); }
  [[nodiscard]] constexpr bool is_reference() const { return !is_immediate() && object(); }

  /// Every reference in a slot has it, and one random word in 1,024.
  [[nodiscard]] constexpr bool has_signature() const {
    return (bits_ & colour::signature_mask) == colour::signature;
  }

  /// For anything but an immediate. It may be a place inside an object.
  [[nodiscard]] constexpr Object object() const {
    return Object::with_payload(bits_ >> colour::width);
  }
  [[nodiscard]] constexpr StoredRef moved_to(Object object) const {
    return {object, bits_ & ((1U << colour::width) - 1)};
  }
  /// The same reference, such that the next store over it takes the slow path.
  [[nodiscard]] constexpr StoredRef armed() const { return StoredRef{bits_ | colour::store_pair}; }

  friend constexpr bool operator==(StoredRef, StoredRef) = default;

 private:
  std::uintptr_t bits_ = 0;
};

/// Null with no colour that can go stale.
constexpr StoredRef armed_null = StoredRef{}.armed();

/// The good bit of each pair, from which every thread's three masks follow.
struct Colours {
  std::uintptr_t store = colour::store_pair & -colour::store_pair;
  std::uintptr_t minor = colour::minor_pair & -colour::minor_pair;
  std::uintptr_t major = colour::major_pair & -colour::major_pair;

  [[nodiscard]] constexpr std::uintptr_t stale_major() const { return major ^ colour::major_pair; }
  [[nodiscard]] constexpr std::uintptr_t load_bad() const {
    return (minor ^ colour::minor_pair) | stale_major() | colour::poison;
  }
  [[nodiscard]] constexpr std::uintptr_t store_bad() const {
    return load_bad() | (store ^ colour::store_pair) | colour::immediate;
  }
  [[nodiscard]] constexpr std::uintptr_t store_good() const {
    return colour::signature | store | minor | major;
  }
};

/// A logged store: the address of a slot, and the bits that it held.
using Overwrite = tenure_detail_overwrite;

/// A word that holds a StoredRef, in an object or in a root.
class Slot {
 public:
  explicit constexpr Slot(Address address) : address_{address} {}
  explicit Slot(const void* word) : address_{address_of(word)} {}

  [[nodiscard]] constexpr Address address() const { return address_; }

  // Invariant publication: whoever loads a reference sees the object, and its page, fully built.
  [[nodiscard]] StoredRef load() const { return StoredRef{load_acquire(word())}; }
  void store(StoredRef value) const { store_release(word(), value.bits()); }
  bool replace(StoredRef expected, StoredRef desired) const {
    std::uintptr_t bits = expected.bits();
    return compare_exchange(word(), bits, desired.bits());
  }

 private:
  [[nodiscard]] std::uintptr_t& word() const { return *pointer_at<std::uintptr_t>(address_); }

  Address address_;
};

/// Whether an object's type has a slot at this address.
[[nodiscard]] inline bool is_listed(Object holder, Address word) {
  const Type& type = holder.type();
  if (const Range mixed = holder.mixed_elements(type); mixed.contains(word)) {
    return std::ranges::binary_search(type.slots_in_element(),
                                      (word - mixed.begin) % type.element_bytes);
  }
  return holder.element_slots(type).contains(word) ||
         std::ranges::binary_search(type.slots(), word - holder.payload());
}

template <class Visit>
[[gnu::always_inline]] inline void for_each_slot(Range slots, Visit visit) {
  for (Address at = slots.begin; at < slots.end; at += word_bytes) visit(Slot{at});
}

template <class Visit>
[[gnu::always_inline]] inline void for_each_fixed_slot(Object object, const Type& type,
                                                       Visit visit) {
  for (const std::uint32_t offset : type.slots()) visit(Slot{object.payload() + offset});
}

/// For some whole elements of a type whose elements are mixed.
template <class Visit>
void for_each_slot_among(Range elements, const Type& type, Visit visit) {
  for (Address element = elements.begin; element < elements.end; element += type.element_bytes) {
    for (const std::uint32_t offset : type.slots_in_element()) visit(Slot{element + offset});
  }
}

template <class Visit>
[[gnu::always_inline]] inline void for_each_slot(Object object, Visit visit) {
  const Header header = object.header();
  if (!header.has_slots()) return;
  const Type& type = header.type();
  for_each_fixed_slot(object, type, visit);
  for_each_slot(object.element_slots(type), visit);
  if (type.has_mixed_elements()) [[unlikely]]
    for_each_slot_among(object.elements(type), type, visit);
}

}  // namespace tenure::gc
