#include "soak/anchors.hpp"

namespace tenure::soak {
namespace {

constexpr std::ptrdiff_t interior_offset = 12;

Value displaced(Value value, std::ptrdiff_t bytes) {
  return value.is_object() ? Value{value.as<char>() + bytes} : value;
}

}  // namespace

Anchors::Anchors(Heap& heap)
    : callback_{heap, [this](RootVisitor visitor) { visitor.visit(outside_->reported); }},
      range_{heap, &outside_->interior_pointers, sizeof outside_->interior_pointers} {}

Anchors::~Anchors() {
  for (std::size_t index = 0; index < count; ++index) set(index, nullptr);
}

Value Anchors::get(std::size_t index) const {
  const std::size_t at = index % per_kind;
  switch (static_cast<Kind>(index / per_kind)) {
    case Kind::root: return outside_->roots[at].get();
    case Kind::callback: return outside_->reported[at];
    case Kind::range: return displaced(outside_->interior_pointers[at], -interior_offset);
    case Kind::pin: return outside_->pinned[at];
    case Kind::stack: break;
  }
  return on_stack_[at];
}

void Anchors::set(std::size_t index, Value value) {
  const std::size_t at = index % per_kind;
  switch (static_cast<Kind>(index / per_kind)) {
    case Kind::root: outside_->roots[at] = value; break;
    case Kind::callback: outside_->reported[at] = value; break;
    case Kind::range: outside_->interior_pointers[at] = displaced(value, interior_offset); break;
    case Kind::pin:
      if (value.is_object()) pin(value.as<void>());
      if (outside_->pinned[at].is_object()) unpin(outside_->pinned[at].as<void>());
      outside_->pinned[at] = value;
      break;
    case Kind::stack: on_stack_[at] = value; break;
  }
}

}  // namespace tenure::soak
