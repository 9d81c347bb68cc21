// What the compiler knows of a class's bases. Not for direct use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>

#if defined(__cpp_rtti) && defined(__GLIBCXX__)
#include <cxxabi.h>

#include <typeinfo>
#define TENURE_DETAIL_CAN_LIST_BASES
#endif

namespace tenure::detail {

#ifdef TENURE_DETAIL_CAN_LIST_BASES
// In the Itanium ABI, a class with one public base at offset 0 has a kind of type_info of its own.
inline bool has_displaced_base(const std::type_info& type) {
  if (const auto* single = dynamic_cast<const abi::__si_class_type_info*>(&type)) {
    return has_displaced_base(*single->__base_type);
  }
  const auto* several = dynamic_cast<const abi::__vmi_class_type_info*>(&type);
  if (several == nullptr) return false;
  const abi::__base_class_type_info* base = several->__base_info;
  for (unsigned left = several->__base_count; left > 0; --left, ++base) {
    if (base->__is_virtual_p() || base->__offset() != 0) return true;
    if (has_displaced_base(*base->__base_type)) return true;
  }
  return false;
}
#endif

template <class T>
struct Sealed final : T {};

// Where a virtual base lies in an object that is a `T` and nothing more. No object is needed, since
// compilers consult none to convert a member whose class is final.
template <class Base, class T>
__attribute__((no_sanitize("undefined"))) std::size_t offset_of_virtual_base() {
  struct Outer {
    std::conditional_t<std::is_final_v<T>, T, Sealed<T>> whole;
  };
  static_assert(sizeof(Outer) == sizeof(T), "cannot find the virtual base; make the type final");
  const volatile std::uintptr_t anywhere = alignof(Outer);
  const Base& base = reinterpret_cast<const Outer*>(anywhere)->whole;
  return reinterpret_cast<std::uintptr_t>(std::addressof(base)) - anywhere;
}

// Whether a `T` is known to be held by pointers other than to its start. Where it is held so
// without this knowing, the collector finds out for itself.
template <class T>
bool announces_inner_pointers() {
  if constexpr (requires { requires T::inner_pointers; }) return true;
#ifdef TENURE_DETAIL_CAN_LIST_BASES
  if constexpr (!std::is_standard_layout_v<T>) return has_displaced_base(typeid(T));
#endif
  return false;
}

}  // namespace tenure::detail
