#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

namespace tenure::gc {

template <class Signature>
class FunctionRef;

/// A borrowed callable. Unlike std::function it never allocates, so a collection can use it.
template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <std::invocable<Args...> Callable>
  FunctionRef(const Callable& callable)
      : callable_{&callable}, call_{[](const void* borrowed, Args... args) -> Result {
          return (*static_cast<const Callable*>(borrowed))(std::forward<Args>(args)...);
        }} {}

  Result operator()(Args... args) const { return call_(callable_, std::forward<Args>(args)...); }

 private:
  const void* callable_;
  Result (*call_)(const void*, Args...);
};

}  // namespace tenure::gc
