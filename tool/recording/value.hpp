#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "recording/chunk.hpp"

namespace tenure::tool {

/// An event, or something in one. It is a view into its chunk, decoded only when asked. Pool keys
/// and wrapper types are already followed. Asking a null value for anything gives null again.
class Value {
 public:
  Value() = default;
  Value(const Chunk& chunk, const Type& type, Cursor bytes)
      : chunk_{&chunk}, type_{&type}, bytes_{bytes} {}

  [[nodiscard]] bool is_null() const { return type_ == nullptr; }
  [[nodiscard]] bool is_array() const { return is_array_; }
  /// Of an array, the type of its elements. The value must not be null.
  [[nodiscard]] const Type& type() const { return *type_; }
  /// Equal for all uses of one constant.
  [[nodiscard]] const void* identity() const { return bytes_.rest().data(); }

  [[nodiscard]] Value operator[](std::string_view field_name) const;

  /// Times are in nanoseconds. A number is empty where the JDK shows it as N/A.
  [[nodiscard]] std::optional<std::int64_t> integer() const;
  [[nodiscard]] std::optional<double> real() const;
  /// About the first `limit` bytes of a string; empty for anything else.
  [[nodiscard]] std::string string(std::size_t limit) const;

  /// Call `visit` with each element of an array, or each field of a structure and its value, until
  /// it returns false.
  template <class Visit>
  void each_element(Visit visit) const {
    if (!is_array_) return;
    Cursor cursor = bytes_;
    for (std::size_t left = cursor.count(); left > 0; --left) {
      if (!visit(of_element(*field_, cursor, 0))) return;
      skip_element(cursor, *field_);
    }
  }
  template <class Visit>
  void each_field(Visit visit) const {
    if (!is(Kind::structure)) return;
    Cursor cursor = bytes_;
    for (const Field& field : type_->fields) {
      if (!visit(field, of_field(field, cursor, 0))) return;
      skip_field(cursor, field);
    }
  }

 private:
  [[nodiscard]] bool is(Kind kind) const { return !is_null() && !is_array_ && type_->kind == kind; }
  [[nodiscard]] Value of_field(const Field& field, Cursor bytes, int hops) const;
  [[nodiscard]] Value of_element(const Field& field, Cursor bytes, int hops) const;
  [[nodiscard]] std::optional<std::int64_t> stored_integer() const;

  const Chunk* chunk_ = nullptr;
  const Type* type_ = nullptr;
  const Field* field_ = nullptr;  ///< Null for an event.
  Cursor bytes_;
  bool is_array_ = false;
};

}  // namespace tenure::tool
