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

#include <tenure/cpp/layout.hpp>
#include <tenure/detail/slot_marks.hpp>

// GCC warns where a type is defined that was incomplete when it was asked about. Here that is
// meant, and the place is in the program's own code, so this lasts to the end of the file.
#if !defined(__clang__) && __GNUC__ >= 16
#pragma GCC diagnostic ignored "-Wsfinae-incomplete"
#endif

namespace tenure::detail {

// In the order in which those of a type's parts prevail.
enum class Contents {
  plain,
  unknown,
  found,   // It has slots, though a source file where it is incomplete would not know.
  evident  // Its name shows that it has slots.
};

// A compiler remembers each answer, even one about a type that is completed later. `Asker` gives
// every question an answer of its own. This one has a block of a type, so that is complete, and so
// are the elements of any containers in it.
struct WhenAllocating;

template <class T, class Asker>
struct ContentsOf;

template <class T, class Asker>
inline constexpr Contents contents = ContentsOf<std::remove_cv_t<T>, Asker>::value;

// These two are for a complete type.
template <class T>
inline constexpr bool has_slots = contents<T, WhenAllocating> >= Contents::found;
template <class T>
inline constexpr bool may_have_slots = contents<T, WhenAllocating> != Contents::plain;

template <class T>
concept ClassOrUnion = std::is_class_v<T> || std::is_union_v<T>;

template <class T, class Asker>
constexpr Contents look_inside() {
  if constexpr (!(ClassOrUnion<T> && requires { sizeof(T); })) {
    return ClassOrUnion<T> ? Contents::unknown : Contents::plain;
  } else if constexpr (HasReferences<T>) {
    return Contents::found;
  } else if constexpr (requires(T & node) { node._M_valptr(); }) {
    using Element = std::remove_pointer_t<decltype(std::declval<T&>()._M_valptr())>;
    return std::min(contents<Element, Asker>, Contents::found);
  } else if constexpr (has_mark<T, MaybeMark>()) {
    return has_mark<T, CertainMark>() ? Contents::found : Contents::unknown;
  } else {
    return Contents::plain;
  }
}

template <class T>
constexpr auto signature_naming() {
  return std::string_view{__PRETTY_FUNCTION__};  // It ends like "[T = Node]".
}

template <class T>
constexpr bool signature_has(std::string_view text) {
  return signature_naming<T>().find(text) != std::string_view::npos;
}

// Only its name shows that a class is a member of a template, whose arguments may be incomplete.
template <class T, class Asker>
constexpr Contents look_at_class() {
  if constexpr (ClassOrUnion<T> && signature_has<T>("<") &&
                !std::is_same_v<Asker, WhenAllocating>) {
    return Contents::unknown;
  } else {
    return look_inside<T, Asker>();
  }
}

template <class T, class Asker>
struct ContentsOf {
  static constexpr Contents value = look_at_class<T, Asker>();
};

template <class Asker>
struct ContentsOf<Slot, Asker> {
  static constexpr Contents value = Contents::evident;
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

template <class Argument, class Asker>
inline constexpr bool allocates_slots = false;
template <class T, class Asker>
inline constexpr bool allocates_slots<std::allocator<T>, Asker> =
    contents<T, Asker> >= Contents::found;

// Any other template is taken to hold the slots among its arguments. It is not instantiated before
// its time: it may need a class that is still being defined, or a std::hash that is yet to come.
template <class T, class Asker, class... Arguments>
constexpr Contents look_at_template() {
  if constexpr ((is_slot<Arguments> || ...)) {
    return Contents::evident;
  } else if constexpr ((allocates_slots<Arguments, Asker> || ...)) {
    return Contents::found;
  } else if constexpr (std::is_same_v<Asker, WhenAllocating>) {
    return look_inside<T, Asker>();
  } else if constexpr (signature_has<T>("T = std::")) {
    return std::min(ContentsOfParts<Asker, Arguments...>::value, Contents::unknown);
  } else {
    return Contents::unknown;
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
