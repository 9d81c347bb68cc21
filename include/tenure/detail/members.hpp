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
#include <new>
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
inline constexpr bool is_plain_member<std::atomic<T>> = std::is_arithmetic_v<T>;
template <class First, class Second>
inline constexpr bool is_plain_member<std::pair<First, Second>> = (is_plain_member<First> &&
                                                                   is_plain_member<Second>);

template <class T>
concept KnownMember =
    is_plain_member<std::remove_cv_t<T>> || is_pointer_member<std::remove_cv_t<T>>;

template <class T>
concept UnknownMember = !KnownMember<T> && !std::is_aggregate_v<T>;

// Whether the program has code that makes a `T`, which is a class. It is set before main(), so that
// it does not matter which type is used first, and reading it needs no complete type.
template <class T>
inline constinit bool is_heap_type = false;
template <class T>
inline const bool announcement_of_heap_type = (is_heap_type<T> = true);

template <class T>
tenure_data data_of_member() {
  if constexpr (std::is_pointer_v<T>) {
    if (is_heap_type<std::remove_cv_t<std::remove_pointer_t<T>>>) return TENURE_DATA_HEAP_POINTERS;
  }
  return is_pointer_member<T> ? TENURE_DATA_POINTERS : TENURE_DATA_PLAIN;
}

struct MemberInitializer {
  tenure_data* worst;

  template <KnownMember T>
  operator T() && {
    *worst = std::max(*worst, data_of_member<std::remove_cv_t<T>>());
    return T();
  }
  template <UnknownMember T>
  operator T() && = delete;
  template <KnownMember T>
  operator T&() const&& = delete;  // For a member that is a reference.
};

struct AnyInitializer {
  template <class T>
  operator T() &&;
};

// Braces would reach only a union's first member, and would take a C slot for a number. A class
// whose constructor takes anything accepts this too.
struct OpaqueInitializer {
  template <class T>
  requires std::is_union_v<T> || std::same_as<std::remove_cv_t<T>, tenure_slot>
  operator T() &&;
};

template <class T>
struct Specimen {
  T value;
};

// Any other has a member that is unknown. Clang 14 crashes when it is asked more about some.
template <class T>
concept WorthASurvey = KnownMember<T> ||(std::is_aggregate_v<T>&& requires { Specimen<T>{}; });

template <std::size_t>
using NthInitializer = MemberInitializer;

inline constexpr std::size_t most_known_members = 64;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

// How many members `T` has in all, or 0 if any is unknown.
template <class T, std::size_t... index>
constexpr std::size_t count_known_members(std::index_sequence<index...> /*so_far*/) {
  constexpr std::size_t count = sizeof...(index);
  // NOLINTNEXTLINE(bugprone-branch-clone): the second question must not be asked of these.
  if constexpr (count > most_known_members || !WorthASurvey<T>) {
    return 0;
  } else if constexpr (requires { Specimen<T>{NthInitializer<index>{}..., OpaqueInitializer{}}; }) {
    return 0;
  } else if constexpr (requires { Specimen<T>{NthInitializer<index>{}..., MemberInitializer{}}; }) {
    return count_known_members<T>(std::make_index_sequence<count + 1>{});
  } else {
    // Is that the end, or an unknown member? Hardly a type refuses both of these.
    const bool takes_braces = requires { Specimen<T>{NthInitializer<index>{}..., {}}; };
    const bool takes_any = requires { Specimen<T>{NthInitializer<index>{}..., AnyInitializer{}}; };
    return takes_braces || takes_any ? 0 : count;
  }
}

// Says what the members hold. What it builds owns nothing, and is never destroyed.
template <class T, std::size_t... index>
tenure_data build_specimen(void* memory, std::index_sequence<index...> /*members*/) {
  tenure_data worst = TENURE_DATA_PLAIN;
  ::new (memory) Specimen<T>{NthInitializer<index>{&worst}...};
  return worst;
}

#pragma GCC diagnostic pop

// Adds the slots that `offsets` lacks, if it can tell, and says what else a `T` holds.
template <class T>
tenure_data survey_members(std::vector<std::size_t>& offsets) {
  constexpr std::size_t count = count_known_members<T>(std::index_sequence<>{});
  tenure_data data = TENURE_DATA_UNKNOWN;
  if constexpr (count != 0) {
    alignas(T) alignas(std::uintptr_t) std::array<std::byte, sizeof(T)> memory{};
    keep_alive(&memory);  // So that its padding stays zero.
    data = build_specimen<T>(&memory, std::make_index_sequence<count>{});
    keep_alive(&memory);
    for (std::size_t at = 0; at + sizeof unset_slot <= sizeof(T); at += sizeof unset_slot) {
      const bool is_slot_here = std::memcmp(&memory[at], &unset_slot, sizeof unset_slot) == 0;
      if (is_slot_here && std::count(offsets.begin(), offsets.end(), at) == 0)
        offsets.push_back(at);
    }
  }
  constexpr bool is_declared_plain = requires { requires T::plain_data; };
  return is_declared_plain ? TENURE_DATA_PLAIN : data;
}

}  // namespace detail
}  // namespace tenure
