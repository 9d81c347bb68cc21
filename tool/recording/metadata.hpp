// The types that a chunk declares. The format predefines none: even `long` is known only by name.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "recording/cursor.hpp"

namespace tenure::tool {

enum class Kind { boolean, int8, char16, int16, int32, int64, float32, float64, string, structure };

/// What an integer field's annotations say about time.
struct TimeUnit {
  enum Meaning { none, span, instant } meaning = none;
  std::int64_t nanoseconds = 0;  ///< In one unit; 0 for ticks of the chunk's clock.
};

struct Type;

struct Field {
  std::string_view name;
  const Type* type = nullptr;
  bool is_array = false;
  bool is_pooled = false;  ///< Stored as a key into the constant pool of its type.
  bool is_unsigned = false;
  TimeUnit time;
};

struct Type {
  std::uint64_t id = 0;
  std::string_view name;
  Kind kind = Kind::structure;
  bool is_event = false;
  bool is_wrapper = false;  ///< Stands for its only field.
  std::vector<Field> fields;
};

class Metadata {
 public:
  /// Parses the body of a metadata record. Throws `Malformed`.
  explicit Metadata(Cursor body);
  Metadata(const Metadata&) = delete;  // Types point at each other, and into `strings_`.
  Metadata& operator=(const Metadata&) = delete;

  [[nodiscard]] const std::map<std::uint64_t, Type>& types() const { return types_; }
  /// Null if no type has this id.
  [[nodiscard]] const Type* find(std::uint64_t id) const;

 private:
  std::vector<std::string> strings_;
  std::map<std::uint64_t, Type> types_;
};

/// Step over one stored value. The work is proportional to the bytes passed.
void skip_value(Cursor& cursor, const Type& type, int depth = 0);
void skip_element(Cursor& cursor, const Field& field, int depth = 0);
void skip_field(Cursor& cursor, const Field& field, int depth = 0);

/// JDK 9 put "com.oracle." before the names that later JDKs use.
[[nodiscard]] std::string_view modern_name(std::string_view type_name);

}  // namespace tenure::tool
