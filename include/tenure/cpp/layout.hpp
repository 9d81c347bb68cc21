// How a C++ type tells the collector where its slots are.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <forward_list>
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
inline constexpr bool is_list_of_fields = false;
template <class... Members>
inline constexpr bool is_list_of_fields<const Fields<Members...>> = true;

// A class may have a member of that name for reasons of its own.
template <class T>
concept HasReferences = is_list_of_fields<const decltype(T::references)>;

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
concept ScannedContainer = requires {
  requires T::allocator_type::is_scanned();
}
|| requires { requires T::container_type::allocator_type::is_scanned(); };

template <class T>
void add_slots(std::vector<std::size_t>& offsets, std::size_t base);

template <class T, class Member, class Owner>
std::size_t offset_of_member(Member Owner::*member) {
  // In the Itanium ABI, a pointer to a data member is the member's offset.
  if constexpr (std::is_convertible_v<Member Owner::*, Member T::*>) {
    return std::bit_cast<std::size_t>(static_cast<Member T::*>(member));
  } else {
    static_assert(std::is_convertible_v<T*, Owner*>,
                  "`references` must name members of the type itself, or of a public base");
    return offset_of_virtual_base<Owner, T>() + std::bit_cast<std::size_t>(member);
  }
}

template <class T, class Member, class Owner>
void add_field(std::vector<std::size_t>& offsets, std::size_t base, Member Owner::*member) {
  if constexpr (std::is_convertible_v<Member Owner::*, Member T::*>) {
    add_slots<std::remove_cv_t<Member>>(offsets, base + offset_of_member<T>(member));
  } else {
    std::vector<std::size_t> shared;  // Several bases may list the members of a virtual one.
    add_slots<std::remove_cv_t<Member>>(shared, base + offset_of_member<T>(member));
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
  } else if constexpr (HasReferences<T> || !ScannedContainer<T>) {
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

template <auto member>
const char* signature_with() {
  return __PRETTY_FUNCTION__;  // It ends like "[member = &Node::next]".
}

// A template argument cannot be a Fields, so these two stand for one and for its entries.
template <class T>
struct ReferencesOf {
  static constexpr auto value = T::references;
};
template <class List, std::size_t index>
struct EntryOf {
  static constexpr auto value = std::get<index>(List::value.members);
};

class MemberNames {
 public:
  template <class T, class Entry>
  void add() {
    if constexpr (std::is_member_object_pointer_v<decltype(Entry::value)>) {
      add(signature_with<Entry::value>(), offset_of_member<T>(Entry::value),
          sizeof(std::declval<T&>().*Entry::value));
    } else {
      add_each<T, Entry>(
          std::make_index_sequence<std::tuple_size_v<decltype(Entry::value.members)>>{});
    }
  }

  [[nodiscard]] const std::vector<tenure_member>& all() const { return members_; }

 private:
  template <class T, class List, std::size_t... index>
  void add_each(std::index_sequence<index...> /*entries*/) {
    (add<T, EntryOf<List, index>>(), ...);
  }

  void add(std::string_view signature, std::size_t offset, std::size_t size) {
    const std::size_t begin = signature.rfind(':') + 1;
    const std::size_t end = signature.find_first_of(")]", begin);
    members_.push_back(
        {names_.emplace_front(signature.substr(begin, end - begin)).c_str(), offset, size});
  }

  std::forward_list<std::string> names_;
  std::vector<tenure_member> members_;
};

template <class T>
concept HasTail = requires {
  typename T::TailElement;
};

template <class T>
struct ElementOf {
  using type = void;
};
template <HasTail T>
struct ElementOf<T> {
  using type = typename T::TailElement;
};

// The tail's length comes first. It is no member, so no constructor can change it.
template <class T>
inline constexpr std::size_t tail_offset = (sizeof(T) + 7) / 8 * 8;

// Elements start as zeros, and are never destroyed. All their slots must be known.
template <class T>
concept CanBeElement = AnySlot<T> ||
                       (!Immovable<T> && (HasReferences<T> || members_of<T> != Members::unknown)) ||
                       std::is_trivially_copyable_v<T>;

template <class T>
std::vector<std::size_t> slots_of() {
  std::vector<std::size_t> offsets;
  if constexpr (HasReferences<T> || AnySlot<T>) add_slots<T>(offsets, 0);
  add_unlisted_slots<T>(offsets);
  return offsets;
}

// `Element` is void for a type with no trailing array.
template <class T, class Element>
[[gnu::cold, gnu::noinline]] const tenure_type* define_type() {
  constexpr bool is_array = !std::is_void_v<Element> && !HasTail<T>;
  constexpr std::size_t alignment =
      std::max(alignof(T), alignof(std::conditional_t<std::is_void_v<Element>, T, Element>));
  static_assert(alignment <= TENURE_MAX_ALIGNMENT, "heap objects are aligned to at most 64 bytes");
  static_assert(!HasTail<T> || !std::is_void_v<Element>,
                "a type with a TailElement comes from make_with_tail()");
  const std::string name = name_of<T>();
  std::vector<std::size_t> offsets;
  std::vector<std::size_t> element_offsets;
  tenure_type_spec spec{};
  spec.plain_data = true;
  if constexpr (!is_array) {
    offsets = slots_of<T>();
    spec.plain_data = is_plain_data<T>();
  }
  MemberNames names;
  if constexpr (!is_array && HasReferences<T>) names.add<T, ReferencesOf<T>>();
  spec.members = names.all().data();
  spec.member_count = names.all().size();
  spec.name = name.c_str();
  spec.size = std::max(sizeof(T), alignment);  // Where any elements begin.
  spec.alignment = alignment;
  spec.inner_pointers = announces_inner_pointers<T>();
  spec.slot_offsets = offsets.data();
  spec.slot_count = offsets.size();
  spec.immovable = Immovable<T>;
  spec.uncopyable = !is_array && !std::is_copy_constructible_v<T>;
  if constexpr (requires { static_cast<std::uintptr_t>(*&T::type_tag); }) {
    spec.tag = static_cast<std::uintptr_t>(T::type_tag);
  }
  if constexpr (HasTail<T>) {
    spec.length_offset = tail_offset<T>;
    spec.size = tail_offset<T> + sizeof(std::size_t);
  }
  if constexpr (!std::is_void_v<Element>) {
    static_assert(CanBeElement<Element>,
                  "an array holds Ref, Slot, plain data, or structs of those that have "
                  "`references` and no destructor");
    element_offsets = slots_of<Element>();
    spec.plain_data = spec.plain_data && is_plain_data<Element>();
    spec.element_size = sizeof(Element);
    spec.element_slot_offsets = element_offsets.data();
    spec.element_slot_count = element_offsets.size();
    spec.uncopyable = spec.uncopyable || !std::is_copy_constructible_v<Element>;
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

/// Whether an object was made as exactly a `T`. It needs a pointer to the object's start.
template <class T>
[[nodiscard, gnu::always_inline]] inline bool has_type(const void* start) {
  return tenure_has_type(start, detail::type_of<T, typename detail::ElementOf<T>::type>());
}

/// The `static constexpr` `type_tag` of the type that an object was made as, or else 0. It needs a
/// pointer to the object's start.
template <class Tag = std::uintptr_t>
[[nodiscard, gnu::always_inline]] inline Tag tag_at(const void* start) noexcept {
  return static_cast<Tag>(tenure_tag_at(start));
}

}  // namespace tenure
