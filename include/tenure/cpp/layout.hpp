// How a C++ type tells the collector where its slots are.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include <tenure/cpp/errors.hpp>
#include <tenure/cpp/slots.hpp>
#include <tenure/detail/bases.hpp>
#include <tenure/detail/members.hpp>

namespace tenure {

/// The result of `fields()`.
template <class... Members>
struct Fields {
  std::tuple<Members...> members;
};

/// Lists a type's slots, as `static constexpr auto references = fields(&Node::next)`. Each argument
/// is a base class's `references`, or a pointer to a member that is a slot, a struct with
/// `references` of its own, or an array of either.
template <class... Members>
[[nodiscard]] constexpr Fields<Members...> fields(Members... members) {
  return {{members...}};
}

namespace detail {

template <class T>
concept HasReferences = requires {
  T::references;
};

// A destructor may free something that points back at the object, as std::string's buffer does.
template <class T>
concept Immovable = !std::is_trivially_destructible_v<T> || requires {
  requires !T::movable;
};

template <class T>
inline constexpr bool is_std_array = false;
template <class T, std::size_t N>
inline constexpr bool is_std_array<std::array<T, N>> = true;

// A standard container of slots is traced whether it is listed or not.
template <class T>
inline constexpr bool is_scanned_container = requires {
  typename T::allocator_type::IsScanned;
}
|| requires { typename T::container_type::allocator_type::IsScanned; };

template <class T>
void add_slots(std::vector<std::size_t>& offsets, std::size_t base);

template <class T, class Member, class Owner>
void add_field(std::vector<std::size_t>& offsets, std::size_t base, Member Owner::*member) {
  // In the Itanium ABI, a pointer to a data member is the member's offset.
  if constexpr (std::is_convertible_v<Member Owner::*, Member T::*>) {
    const auto offset = std::bit_cast<std::size_t>(static_cast<Member T::*>(member));
    add_slots<std::remove_cv_t<Member>>(offsets, base + offset);
  } else {
    static_assert(std::is_convertible_v<T*, Owner*>,
                  "`references` must name members of the type itself, or of a public base");
    std::vector<std::size_t> shared;  // Several bases may list the members of a virtual one.
    add_field<Owner>(shared, base + offset_of_virtual_base<Owner, T>(), member);
    for (const std::size_t offset : shared) {
      if (std::find(offsets.begin(), offsets.end(), offset) == offsets.end())
        offsets.push_back(offset);
    }
  }
}

template <class T, class... Members>
void add_field(std::vector<std::size_t>& offsets, std::size_t base,
               const Fields<Members...>& list) {
  std::apply([&](const auto&... member) { (add_field<T>(offsets, base, member), ...); },
             list.members);
}

template <class T>
void add_slots(std::vector<std::size_t>& offsets, std::size_t base) {
  if constexpr (AnySlot<T>) {
    offsets.push_back(base);
  } else if constexpr (std::is_array_v<T> || is_std_array<T>) {
    using Element = std::remove_cvref_t<decltype(std::declval<T&>()[0])>;
    for (std::size_t at = 0; at + sizeof(Element) <= sizeof(T); at += sizeof(Element)) {
      add_slots<Element>(offsets, base + at);
    }
  } else if constexpr (HasReferences<T> || !is_scanned_container<T>) {
    static_assert(HasReferences<T>,
                  "`references` may list only Ref, Slot, structs that have `references`, and "
                  "arrays of these; a plain pointer in a heap object is not traced");
    add_field<T>(offsets, base, T::references);
  }
}

template <class T>
std::string name_of() {
  const std::string_view signature = __PRETTY_FUNCTION__;
  const std::size_t begin = signature.find("T = ") + 4;
  const std::size_t end = std::min(signature.find(';', begin), signature.size() - 1);
  return std::string{signature.substr(begin, end - begin)};
}

// `Element` is void for a type with no trailing array.
template <class T, class Element>
[[gnu::cold, gnu::noinline]] const tenure_type* define_type() {
  constexpr std::size_t alignment =
      std::max(alignof(T), alignof(std::conditional_t<std::is_void_v<Element>, T, Element>));
  static_assert(alignment <= TENURE_MAX_ALIGNMENT, "heap objects are aligned to at most 64 bytes");
  std::vector<std::size_t> offsets;
  if constexpr (HasReferences<T> || AnySlot<T>) add_slots<T>(offsets, 0);
  const std::string name = name_of<T>();
  if constexpr (std::is_class_v<T>) static_cast<void>(&announcement_of_heap_type<T>);
  tenure_type_spec spec{};
  if constexpr (std::is_void_v<Element>) spec.data = survey_members<T>(offsets);
  spec.name = name.c_str();
  spec.size = std::max(sizeof(T), alignment);  // Where any elements begin.
  spec.alignment = alignment;
  spec.inner_pointers = announces_inner_pointers<T>();
  spec.slot_offsets = offsets.data();
  spec.slot_count = offsets.size();
  spec.immovable = Immovable<T>;
  spec.uncopyable = std::is_void_v<Element> && !std::is_copy_constructible_v<T>;
  if constexpr (!std::is_void_v<Element>) {
    spec.data = survey_elements<Element>();
    spec.element_size = sizeof(Element);
    spec.elements_are_slots = AnySlot<Element>;
  }
  return check(tenure_define_type(&spec));
}

// Member offsets are not constant expressions, so a type is defined at its first use.
template <class T, class Element = void>
[[gnu::always_inline]] inline const tenure_type* type_of() {
  static const tenure_type* const type = define_type<T, Element>();
  return type;
}

}  // namespace detail
}  // namespace tenure
