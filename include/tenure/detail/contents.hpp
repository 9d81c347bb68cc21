// Whether a type holds slots, as far as a compiler can tell. Not for direct use.
//
// This is asked of the element of every standard container in a program, often while that type or
// a part of it is still incomplete. It must not instantiate such a type.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

#include <tenure/cpp/scanned_allocator.hpp>
#include <tenure/detail/aggregates.hpp>

// GCC warns where a type is defined that was incomplete when it was asked about. Here that is
// meant, and the place is in the program's own code, so this lasts to the end of the file.
#if !defined(__clang__) && __GNUC__ >= 16
#pragma GCC diagnostic ignored "-Wsfinae-incomplete"
#endif

namespace tenure::detail {

// In the order in which those of a type's parts prevail.
enum class Contents { plain, unknown, slots };

// A compiler remembers each answer, even one about a type that is completed later. `Asker` gives
// every question an answer of its own. This one asks only about types that are complete.
struct WhenComplete;
// This one has a block of them, so even the elements of the containers among them are complete.
struct WhenAllocating;

template <class Asker>
concept SeesCompleteTypes =
    std::is_same_v<Asker, WhenComplete> || std::is_same_v<Asker, WhenAllocating>;

template <class T, class Asker>
struct ContentsOf;

template <class T, class Asker>
inline constexpr Contents contents = ContentsOf<std::remove_cv_t<T>, Asker>::value;

template <class T>
struct HoldsSlots {
  static constexpr bool value = contents<T, WhenComplete> == Contents::slots;
};

template <class T, class Asker>
constexpr Contents look_inside() {
  if constexpr (!std::is_class_v<T>) {
    return Contents::plain;
  } else if constexpr (!requires { sizeof(T); }) {
    return Contents::unknown;
  } else if constexpr (requires { T::references.members; } || is_scanned_container<T>) {
    return Contents::slots;
  } else if constexpr (requires(T & node) { node._M_valptr(); }) {
    return contents<std::remove_pointer_t<decltype(std::declval<T&>()._M_valptr())>, Asker>;
  } else if constexpr (has_slot_mark<T>) {
    return Contents::slots;
  } else {
    return HasMember<T, HoldsSlots> ? Contents::slots : Contents::plain;
  }
}

// Only its name shows that a class is a member of a template, whose arguments may be incomplete.
template <class T>
constexpr bool has_hidden_arguments() {
  return std::is_class_v<T> &&
         std::string_view{__PRETTY_FUNCTION__}.find('<') != std::string_view::npos;
}

template <class T, class Asker, bool may_be_incomplete>
constexpr Contents look_inside_unless() {
  if constexpr (may_be_incomplete && !SeesCompleteTypes<Asker>) {
    return Contents::unknown;
  } else {
    return look_inside<T, Asker>();
  }
}

template <class T, class Asker>
struct ContentsOf {
  static constexpr Contents value = look_inside_unless<T, Asker, has_hidden_arguments<T>()>();
};

template <class Asker>
struct ContentsOf<Slot, Asker> {
  static constexpr Contents value = Contents::slots;
};
template <class T, class Asker>
struct ContentsOf<Ref<T>, Asker> : ContentsOf<Slot, Asker> {};

template <class Asker, class... Parts>
struct ContentsOfParts {
  static constexpr Contents value = std::max({Contents::plain, contents<Parts, Asker>...});
};

template <class T, std::size_t N, class Asker>
struct ContentsOf<T[N], Asker> : ContentsOfParts<Asker, T> {};
template <class T, std::size_t N, class Asker>
struct ContentsOf<std::array<T, N>, Asker> : ContentsOfParts<Asker, T> {};
template <class T, class Asker>
struct ContentsOf<std::optional<T>, Asker> : ContentsOfParts<Asker, T> {};
template <class First, class Second, class Asker>
struct ContentsOf<std::pair<First, Second>, Asker> : ContentsOfParts<Asker, First, Second> {};
template <class... Ts, class Asker>
struct ContentsOf<std::tuple<Ts...>, Asker> : ContentsOfParts<Asker, Ts...> {};
template <class... Ts, class Asker>
struct ContentsOf<std::variant<Ts...>, Asker> : ContentsOfParts<Asker, Ts...> {};

#ifdef __GLIBCXX__
// What std::make_shared() allocates.
template <class T, class Allocator, __gnu_cxx::_Lock_policy policy, class Asker>
struct ContentsOf<std::_Sp_counted_ptr_inplace<T, Allocator, policy>, Asker>
    : ContentsOfParts<Asker, T> {};
#endif

// These only point at their argument, so it need not be complete.
template <class T, class Asker>
struct ContentsOf<Root<T>, Asker> : ContentsOfParts<Asker> {};
template <class T, class Deleter, class Asker>
struct ContentsOf<std::unique_ptr<T, Deleter>, Asker> : ContentsOfParts<Asker> {};
template <class T, class Asker>
struct ContentsOf<std::shared_ptr<T>, Asker> : ContentsOfParts<Asker> {};

template <class Argument>
inline constexpr bool allocates_slots = false;
template <class T>
inline constexpr bool allocates_slots<std::allocator<T>> =
    contents<T, WhenAllocating> == Contents::slots;

// Any other template is taken to hold the slots among its arguments.
template <class T, class Asker, class... Arguments>
constexpr Contents look_at_template() {
  if constexpr ((is_slot<Arguments> || ...)) {
    return Contents::slots;
  } else if constexpr (std::is_same_v<Asker, WhenComplete>) {
    return look_inside<T, Asker>();
  } else if constexpr (std::is_same_v<Asker, WhenAllocating>) {
    return (allocates_slots<Arguments> || ...) ? Contents::slots : look_inside<T, Asker>();
  } else {
    constexpr bool has_unknown = ((contents<Arguments, Asker> == Contents::unknown) || ...);
    return look_inside_unless<T, Asker, has_unknown>();
  }
}

template <template <class...> class Template, class... Ts, class Asker>
struct ContentsOf<Template<Ts...>, Asker> {
  static constexpr Contents value = look_at_template<Template<Ts...>, Asker, Ts...>();
};
template <template <class, auto> class Template, class T, auto number, class Asker>
struct ContentsOf<Template<T, number>, Asker> {
  static constexpr Contents value = look_at_template<Template<T, number>, Asker, T>();
};

}  // namespace tenure::detail
