// What can be learnt of a type's members without being told. Not for direct use.
//
// An aggregate is built once, in scratch memory, from initializers that convert to whatever member
// they meet. Brace elision takes them into bases, nested aggregates and arrays. They refuse any
// member whose constructor is not known to be harmless, so none of the program's code runs.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <tenure/cpp/slots.hpp>

namespace tenure {

class Mutex;
class String;
template <class T>
class Vector;
template <class Key, class Mapped, class Hash, class Equal>
class HashMap;
template <class T, class Hash, class Equal>
class InternTable;
template <class Key, AnySlot Mapped>
class WeakMap;

namespace detail {

template <class T>
inline constexpr bool is_pointer_member = std::same_as<T, Value> ||
                                          (std::is_pointer_v<T> &&
                                           !std::is_function_v<std::remove_pointer_t<T>>);
template <class Char>
inline constexpr bool is_pointer_member<std::basic_string_view<Char>> = true;
template <class T>
inline constexpr bool is_pointer_member<std::span<T>> = true;

// Whether it holds no reference to the heap, other than in slots that its constructor makes.
template <class T>
inline constexpr bool is_plain_member =
    (std::is_scalar_v<T> && !is_pointer_member<T>) || AnySlot<T> ||
    (std::is_empty_v<T> && std::is_trivial_v<T>);
template <>
inline constexpr bool is_plain_member<Mutex> = true;
template <>
inline constexpr bool is_plain_member<String> = true;
template <class T>
inline constexpr bool is_plain_member<Vector<T>> = true;
template <class Key, class Mapped, class Hash, class Equal>
inline constexpr bool is_plain_member<HashMap<Key, Mapped, Hash, Equal>> = (is_plain_member<Hash> &&
                                                                            is_plain_member<Equal>);
template <class T, class Hash, class Equal>
inline constexpr bool is_plain_member<InternTable<T, Hash, Equal>> = true;
template <class Key, AnySlot Mapped>
inline constexpr bool is_plain_member<WeakMap<Key, Mapped>> = true;
template <class Char>
inline constexpr bool is_plain_member<std::basic_string<Char>> = true;
template <class T>
inline constexpr bool is_plain_member<std::vector<T>> = true;
template <class T>
inline constexpr bool is_plain_member<std::unique_ptr<T>> = true;
template <class T, std::size_t size>
inline constexpr bool is_plain_member<std::array<T, size>> = is_plain_member<T>;
template <class T>
inline constexpr bool is_plain_member<std::atomic<T>> = std::is_arithmetic_v<T>;
template <class T>
inline constexpr bool is_plain_member<std::optional<T>> = std::is_arithmetic_v<T>;
template <class First, class Second>
inline constexpr bool is_plain_member<std::pair<First, Second>> = (is_plain_member<First> &&
                                                                   is_plain_member<Second>);

template <class T>
concept PlainMember = is_plain_member<std::remove_cv_t<T>>;

template <class T>
concept KnownMember = PlainMember<T> || is_pointer_member<std::remove_cv_t<T>>;

// Braces would reach only a union's first member, and would take a C slot for a number.
template <class T>
concept OpaqueAggregate = std::is_union_v<T> || std::same_as<std::remove_cv_t<T>, tenure_slot>;

template <class T>
concept UnknownMember = !KnownMember<T> && !std::is_aggregate_v<T> && !OpaqueAggregate<T>;

// A conversion is noexcept if its member is of the wanted kind. So one question tells whether all
// of them are, however many there may be.
template <bool wants_plain>
struct MemberInitializer {
  template <KnownMember T>
  operator T() && noexcept(!wants_plain || PlainMember<T>) {
    return T();
  }
  template <OpaqueAggregate T>
  operator T() &&;
  template <UnknownMember T>
  operator T() && = delete;
  template <KnownMember T>
  operator T&() const&& = delete;  // For a member that is a reference.
};

struct AnyInitializer {
  template <class T>
  operator T() &&;
};

// For a member that is a reference, and has a default.
struct AnyReferent {
  template <class T>
  operator T&() const;
};

// For a member whose constructor takes anything, so that a conversion is ambiguous.
struct AnyArgument {};

template <class T>
struct Specimen {
  T value;
};

// Any other has a member that is unknown. Clang 14 crashes when it is asked more about some.
template <class T>
concept WorthASurvey = KnownMember<T> ||(std::is_aggregate_v<T>&& requires { Specimen<T>{}; });

template <std::size_t, bool wants_plain = false>
using NthInitializer = MemberInitializer<wants_plain>;

enum class Members { plain, with_pointers, unknown };

// Each element of an array counts as one. More would slow the compiler down.
inline constexpr std::size_t most_known_members = 1100;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

template <class T, std::size_t... index>
constexpr bool takes_initializers(std::index_sequence<index...> /*members*/) {
  return requires { Specimen<T>{NthInitializer<index>{}...}; };
}

// The most initializers that `T` takes. It doubles the number until one fails, and then halves.
template <class T, std::size_t taken = 0, std::size_t refused = 0>
constexpr std::size_t count_initializers() {
  constexpr std::size_t next =
      refused == 0 ? std::min(2 * taken + 1, most_known_members) : (taken + refused) / 2;
  if constexpr (next == taken) {
    return taken;
  } else if constexpr (takes_initializers<T>(std::make_index_sequence<next>{})) {
    return count_initializers<T, next, refused>();
  } else {
    return count_initializers<T, taken, next>();
  }
}

template <class T, class Next, std::size_t... index>
inline constexpr bool takes_one_more = requires {
  Specimen<T>{NthInitializer<index>{}..., Next{}};
};

template <class T, std::size_t... index>
constexpr Members judge_members(std::index_sequence<index...> /*members*/) {
  // Is that the end, or an unknown member? Hardly a type refuses all of these.
  constexpr bool has_more = requires { Specimen<T>{NthInitializer<index>{}..., {}}; }
  || takes_one_more<T, AnyInitializer, index...> || takes_one_more<T, AnyReferent, index...> ||
      takes_one_more<T, AnyArgument, index...>;
  if (has_more || !noexcept(Specimen<T>{NthInitializer<index>{}...})) {
    return Members::unknown;
  }
  return noexcept(Specimen<T>{NthInitializer<index, true>{}...}) ? Members::plain
                                                                 : Members::with_pointers;
}

// What it builds owns nothing, and is never destroyed.
template <class T, std::size_t... index>
void build_specimen(void* memory, std::index_sequence<index...> /*members*/) {
  ::new (memory) Specimen<T>{NthInitializer<index>{}...};
}

#pragma GCC diagnostic pop

template <class T>
using EachMember = std::make_index_sequence<count_initializers<T>()>;

template <class T>
inline constexpr Members members_of = Members::unknown;
template <WorthASurvey T>
inline constexpr Members members_of<T> = judge_members<T>(EachMember<T>{});

// Whether a `T` holds no reference outside the slots that are listed or can be found.
template <class T>
constexpr bool is_plain_data() {
  if constexpr (requires { std::bool_constant<T::plain_data>{}; }) {
    return T::plain_data;
  } else {
    return members_of<T> == Members::plain;
  }
}

// Adds the slots that `offsets` lacks, if it can tell.
template <class T>
void add_unlisted_slots(std::vector<std::size_t>& offsets) {
  if constexpr (!std::is_trivially_copyable_v<T> && members_of<T> != Members::unknown) {
    alignas(T) alignas(std::uintptr_t) std::array<std::byte, sizeof(T)> memory{};
    keep_alive(&memory);  // So that its padding stays zero.
    build_specimen<T>(&memory, EachMember<T>{});
    keep_alive(&memory);
    for (std::size_t at = 0; at + sizeof unset_slot <= sizeof(T); at += sizeof unset_slot) {
      const bool is_slot_here = std::memcmp(&memory[at], &unset_slot, sizeof unset_slot) == 0;
      if (is_slot_here && std::count(offsets.begin(), offsets.end(), at) == 0)
        offsets.push_back(at);
    }
  }
}

}  // namespace detail
}  // namespace tenure
