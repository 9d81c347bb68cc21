#include "recording/metadata.hpp"

#include <charconv>
#include <span>
#include <utility>

namespace tenure::tool {
namespace {

constexpr int max_nesting = 16;
constexpr std::size_t max_name_bytes = 512;

/// A node of the XML-like tree in which the types are described.
struct Element {
  std::string_view name;
  std::vector<std::pair<std::string_view, std::string_view>> attributes;
  std::vector<Element> children;

  /// Empty if absent.
  [[nodiscard]] std::string_view text(std::string_view attribute) const {
    for (const auto& [key, value] : attributes) {
      if (key != attribute) continue;
      if (value.size() > max_name_bytes) throw Malformed{"a name in the metadata is too long"};
      return value;
    }
    return {};
  }

  [[nodiscard]] std::uint64_t number(std::string_view attribute) const {
    const std::string_view digits = text(attribute);
    std::uint64_t value = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc{}) {
      throw Malformed{"a type id in the metadata is not a number"};
    }
    return value;
  }
};

Element read_element(Cursor& cursor, std::span<const std::string> strings, int depth) {
  if (depth > max_nesting) throw Malformed{"the metadata is nested too deeply"};
  const auto next_string = [&]() -> std::string_view {
    const std::uint64_t index = cursor.varint();
    if (index >= strings.size()) throw Malformed{"the metadata uses a string that it lacks"};
    return strings[index];
  };
  Element element;
  element.name = next_string();
  for (std::size_t left = cursor.count(); left > 0; --left) {
    const std::string_view key = next_string();
    element.attributes.emplace_back(key, next_string());
  }
  for (std::size_t left = cursor.count(); left > 0; --left) {
    element.children.push_back(read_element(cursor, strings, depth + 1));
  }
  return element;
}

std::vector<const Element*> find_classes(const Element& root) {
  std::vector<const Element*> classes;
  for (const Element& section : root.children) {
    if (section.name != "metadata") continue;
    for (const Element& child : section.children) {
      if (child.name == "class") classes.push_back(&child);
    }
  }
  return classes;
}

Kind kind_of(std::string_view type_name) {
  static const std::map<std::string_view, Kind> primitives{
      {"boolean", Kind::boolean}, {"byte", Kind::int8},      {"char", Kind::char16},
      {"short", Kind::int16},     {"int", Kind::int32},      {"long", Kind::int64},
      {"float", Kind::float32},   {"double", Kind::float64}, {"java.lang.String", Kind::string}};
  const auto found = primitives.find(type_name);
  return found == primitives.end() ? Kind::structure : found->second;
}

std::int64_t nanoseconds_in(std::string_view unit) {
  if (unit == "TICKS") return 0;
  if (unit == "SECONDS") return 1'000'000'000;
  if (unit.starts_with("MILLISECONDS")) return 1'000'000;
  if (unit == "MICROSECONDS") return 1'000;
  return 1;
}

Field read_field(const Element& element, const Metadata& metadata) {
  Field field;
  field.name = element.text("name");
  field.type = metadata.find(element.number("class"));
  if (field.type == nullptr) throw Malformed{"a field has an undeclared type"};
  field.is_array = element.text("dimension") == "1";
  field.is_pooled = element.text("constantPool") == "true";
  for (const Element& child : element.children) {
    const Type* annotation =
        child.name == "annotation" ? metadata.find(child.number("class")) : nullptr;
    if (annotation == nullptr) continue;
    if (annotation->name == "jdk.jfr.Unsigned") {
      field.is_unsigned = true;
    } else if (annotation->name == "jdk.jfr.Timespan") {
      field.time = {TimeUnit::span, nanoseconds_in(child.text("value"))};
    } else if (annotation->name == "jdk.jfr.Timestamp") {
      field.time = {TimeUnit::instant, nanoseconds_in(child.text("value"))};
    }
  }
  return field;
}

}  // namespace

Metadata::Metadata(Cursor body) {
  body.varint();  // Start time.
  body.varint();  // Duration.
  body.varint();  // Version of the metadata.
  for (std::size_t left = body.count(); left > 0; --left) strings_.push_back(body.string());
  const Element root = read_element(body, strings_, 0);

  // Two passes, because a field may use a type that is declared after it.
  const std::vector<const Element*> classes = find_classes(root);
  for (const Element* element : classes) {
    Type& type = types_[element->number("id")];
    type.id = element->number("id");
    type.name = element->text("name");
    type.kind = kind_of(type.name);
    type.is_event = type.kind == Kind::structure && element->text("superType") == "jdk.jfr.Event";
  }
  for (const Element* element : classes) {
    Type& type = types_[element->number("id")];
    if (type.kind != Kind::structure) continue;
    for (const Element& child : element->children) {
      if (child.name == "field") type.fields.push_back(read_field(child, *this));
    }
    type.is_wrapper = type.fields.size() == 1 && element->text("simpleType") == "true";
  }
}

const Type* Metadata::find(std::uint64_t id) const {
  const auto found = types_.find(id);
  return found == types_.end() ? nullptr : &found->second;
}

void skip_value(Cursor& cursor, const Type& type, int depth) {
  switch (type.kind) {
    case Kind::boolean:
    case Kind::int8: cursor.take(1); break;
    case Kind::char16:
    case Kind::int16:
    case Kind::int32:
    case Kind::int64: cursor.varint(); break;
    case Kind::float32: cursor.take(sizeof(float)); break;
    case Kind::float64: cursor.take(sizeof(double)); break;
    case Kind::string: cursor.skip_string(); break;
    case Kind::structure:
      if (depth > max_nesting) throw Malformed{"a value is nested too deeply"};
      // A member that takes no bytes would let a small file ask for any amount of work.
      if (depth > 0 && type.fields.empty()) throw Malformed{"a member's type has no fields"};
      for (const Field& field : type.fields) skip_field(cursor, field, depth + 1);
  }
}

void skip_element(Cursor& cursor, const Field& field, int depth) {
  if (field.is_pooled) {
    cursor.varint();
  } else {
    skip_value(cursor, *field.type, depth);
  }
}

void skip_field(Cursor& cursor, const Field& field, int depth) {
  for (std::size_t left = field.is_array ? cursor.count() : 1; left > 0; --left) {
    skip_element(cursor, field, depth);
  }
}

std::string_view modern_name(std::string_view type_name) {
  constexpr std::string_view vendor = "com.oracle.";
  return type_name.starts_with("com.oracle.jdk.") ? type_name.substr(vendor.size()) : type_name;
}

}  // namespace tenure::tool
