#include "recording/value.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

namespace tenure::tool {
namespace {

// Wrappers may refer to each other in a ring.
constexpr int max_hops = 8;

constexpr std::int64_t forever = std::numeric_limits<std::int64_t>::max();

// The JDK writes the least `int` or `long` for a value that is not available.
template <class Signed>
bool is_available(std::uint64_t bits) {
  return sizeof(Signed) < 4 || static_cast<Signed>(bits) != std::numeric_limits<Signed>::min();
}

std::optional<double> if_available(double value) {
  if (std::isnan(value) || value == -std::numeric_limits<double>::infinity()) return {};
  return value;
}

template <class Signed>
std::optional<std::int64_t> narrow(std::uint64_t bits, bool is_unsigned) {
  if (!is_available<Signed>(bits)) return {};
  if (is_unsigned) return static_cast<std::make_unsigned_t<Signed>>(bits);
  return static_cast<Signed>(bits);
}

}  // namespace

Value Value::of_field(const Field& field, Cursor bytes, int hops) const {
  if (!field.is_array) return of_element(field, bytes, hops);
  Value array{*chunk_, *field.type, bytes};
  array.field_ = &field;
  array.is_array_ = true;
  return array;
}

Value Value::of_element(const Field& field, Cursor bytes, int hops) const {
  const Type& type = *field.type;
  std::optional<Cursor> stored = field.is_pooled ? chunk_->constant(type, bytes.varint()) : bytes;
  if (stored && type.kind == Kind::string) {
    Cursor string = *stored;
    const StringForm form{string.byte()};
    if (form == StringForm::null) return {};
    if (form == StringForm::pooled) stored = chunk_->constant(type, string.varint());
  }
  if (!stored || hops > max_hops) return {};
  if (type.is_wrapper) return of_field(type.fields.front(), *stored, hops + 1);
  Value value{*chunk_, type, *stored};
  value.field_ = &field;
  return value;
}

Value Value::operator[](std::string_view field_name) const {
  if (!is(Kind::structure)) return {};
  Cursor cursor = bytes_;
  for (const Field& field : type_->fields) {
    if (field.name == field_name) return of_field(field, cursor, 0);
    skip_field(cursor, field);
  }
  return {};
}

std::optional<std::int64_t> Value::stored_integer() const {
  if (is_null() || is_array_) return {};
  Cursor cursor = bytes_;
  switch (type_->kind) {
    case Kind::boolean: return cursor.byte() != 0;
    case Kind::int8: return narrow<std::int8_t>(cursor.byte(), field_->is_unsigned);
    case Kind::char16: return narrow<std::int16_t>(cursor.varint(), true);
    case Kind::int16: return narrow<std::int16_t>(cursor.varint(), field_->is_unsigned);
    case Kind::int32: return narrow<std::int32_t>(cursor.varint(), field_->is_unsigned);
    case Kind::int64: return narrow<std::int64_t>(cursor.varint(), false);
    default: return {};
  }
}

std::optional<std::int64_t> Value::integer() const {
  const std::optional<std::int64_t> stored = stored_integer();
  if (!stored || field_->time.meaning == TimeUnit::none || stored == forever) return stored;
  return chunk_->to_nanoseconds(*stored, field_->time);
}

std::optional<double> Value::real() const {
  Cursor cursor = bytes_;
  if (is(Kind::float32)) {
    return if_available(
        std::bit_cast<float>(static_cast<std::uint32_t>(cursor.big_endian(sizeof(float)))));
  }
  if (is(Kind::float64)) {
    return if_available(std::bit_cast<double>(cursor.big_endian(sizeof(double))));
  }
  return {};
}

std::string Value::string(std::size_t limit) const {
  return is(Kind::string) ? Cursor{bytes_}.string(limit) : std::string{};
}

}  // namespace tenure::tool
