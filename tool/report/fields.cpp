#include "report/fields.hpp"

#include <fmt/format.h>

#include <map>

#include "recording/describe.hpp"

namespace tenure::tool {
namespace {

constexpr std::size_t max_label_bytes = 200;

/// A JVM names an array of bytes "[B", and one of strings "[Ljava.lang.String;".
std::string source_spelling(std::string name) {
  static const std::map<std::string_view, std::string_view> primitives{
      {"Z", "boolean"}, {"B", "byte"}, {"C", "char"},  {"S", "short"},
      {"I", "int"},     {"J", "long"}, {"F", "float"}, {"D", "double"}};
  const std::size_t dimensions = name.find_first_not_of('[');
  if (dimensions == 0 || dimensions == std::string::npos) return name;
  std::string element = name.substr(dimensions);
  if (const auto primitive = primitives.find(element); primitive != primitives.end()) {
    element = primitive->second;
  } else if (element.starts_with('L') && element.ends_with(';')) {
    element = element.substr(1, element.size() - 2);
  } else {
    return name;
  }
  for (std::size_t i = 0; i < dimensions; ++i) element += "[]";
  return element;
}

std::string line_suffix(const Value& frame) {
  const std::int64_t line = frame["lineNumber"].integer().value_or(0);
  return line > 0 ? fmt::format(":{}", line) : "";
}

}  // namespace

std::string text(const Value& value) { return describe(value, max_label_bytes); }

std::optional<double> known_amount(const Value& value) {
  const auto integer = value.integer();
  if (!integer || *integer < 0) return {};
  return static_cast<double>(*integer);
}

double amount(const Value& value) { return known_amount(value).value_or(0); }

std::string type_name(const Value& type) { return source_spelling(text(type)); }

std::string frame_name(const Value& frame, const Setup& setup) {
  const Value method = frame["method"];
  std::string function = text(method["name"]);
  if (function.empty()) function = "[unknown]";
  // Where a JVM has the method's class, Tenure has its source file, or else its module.
  const std::string owner = text(method["type"]);
  if (owner.empty()) return function;
  return setup.is_tenure ? fmt::format("{} ({}{})", function, owner, line_suffix(frame))
                         : fmt::format("{}.{}", owner, function);
}

std::string frame_with_line(const Value& frame, const Setup& setup) {
  return frame_name(frame, setup) + (setup.is_tenure ? "" : line_suffix(frame));
}

}  // namespace tenure::tool
