#pragma once

#include <array>
#include <cstddef>
#include <memory>

#include <tenure/tenure.hpp>

namespace tenure::soak {

/// The roots of one thread's graph, spread over every way to hold an object. It must be on a stack.
class Anchors {
 public:
  static constexpr std::size_t per_kind = 8;
  static constexpr std::size_t count = 5 * per_kind;

  explicit Anchors(Heap& heap);
  Anchors(const Anchors&) = delete;
  Anchors& operator=(const Anchors&) = delete;
  ~Anchors();

  [[nodiscard]] Value get(std::size_t index) const;
  void set(std::size_t index, Value value);

 private:
  enum class Kind { root, callback, range, pin, stack };

  // Off the stack, or the stack scan would do the work of all the others.
  struct Outside {
    std::array<ValueRoot, per_kind> roots;
    std::array<Value, per_kind> reported;
    std::array<Value, per_kind> interior_pointers;
    std::array<Value, per_kind> pinned;
  };

  std::unique_ptr<Outside> outside_ = std::make_unique<Outside>();
  std::array<Value, per_kind> on_stack_;
  RootCallback callback_;
  RootRange range_;
};

}  // namespace tenure::soak
