#include "recording/describe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace tenure::tool {
namespace {

// Constants may refer to each other in a ring.
constexpr int max_shown_depth = 5;

/// Every step adds text or goes deeper, and both are limited, so the work is too.
class Description {
 public:
  explicit Description(std::size_t limit) : limit_{limit} {}

  std::string finish() && { return std::move(text_) + (has_room() ? "" : "..."); }

  void add(const Value& value) {
    if (value.is_null() || !has_room()) return;
    if (const auto integer = value.integer()) {
      text_ += fmt::to_string(*integer);
    } else if (const auto real = value.real()) {
      text_ += fmt::to_string(*real);
    } else if (!value.is_array() && value.type().kind != Kind::structure) {
      text_ += value.string(limit_ - text_.size());
    } else if (depth_ == max_shown_depth) {
      text_ += "...";
    } else {
      ++depth_;
      value.is_array() ? add_list(value, "[", ", ", "]") : add_structure(value);
      --depth_;
    }
  }

 private:
  [[nodiscard]] bool has_room() const { return text_.size() < limit_; }

  void add_structure(const Value& value) {
    const std::string_view type = value.type().name;
    if (type == "java.lang.Class") {
      const auto start = static_cast<std::ptrdiff_t>(text_.size());
      add(value["name"]);
      std::replace(text_.begin() + start, text_.end(), '/', '.');
    } else if (type == "java.lang.Thread") {
      add(value[value["javaName"].string(1).empty() ? "osName" : "javaName"]);
    } else if (type.ends_with(".types.StackTrace")) {
      add_list(value["frames"], "", "\n", "");
    } else if (type.ends_with(".types.StackFrame")) {
      add_pair(value["method"], ':', value["lineNumber"]);
    } else if (type.ends_with(".types.Method")) {
      add_pair(value["type"], '.', value["name"]);
    } else if (const Value name = value["name"]; !name.is_null()) {
      add(name);
    } else if (type.ends_with(".types.ClassLoader")) {
      add(value["type"]);
    } else {
      add_fields(value);
    }
  }

  void add_pair(const Value& first, char separator, const Value& second) {
    add(first);
    text_ += separator;
    add(second);
  }

  void add_list(const Value& array, const char* open, const char* separator, const char* close) {
    text_ += open;
    array.each_element([&, before = ""](const Value& element) mutable {
      text_ += std::exchange(before, separator);
      add(element);
      return has_room();
    });
    text_ += close;
  }

  void add_fields(const Value& structure) {
    text_ += '{';
    structure.each_field([&, before = ""](const Field& field, const Value& member) mutable {
      text_ += fmt::format("{}{}=", std::exchange(before, ", "), field.name);
      add(member);
      return has_room();
    });
    text_ += '}';
  }

  std::size_t limit_;
  int depth_ = 0;
  std::string text_;
};

}  // namespace

std::string describe(const Value& value, std::size_t limit) {
  Description description{limit};
  description.add(value);
  return std::move(description).finish();
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    // In UTF-8, the controls U+0080 to U+009F are C2 and then their own code.
    const bool is_wide_control = code >= 0x80 && code < 0xa0 && shown.ends_with('\xc2');
    if (is_wide_control) shown.pop_back();
    if (letter == '\n') {
      shown += "\\n";
    } else if (code < 0x20 || code == 0x7f || is_wide_control) {
      shown += fmt::format("\\x{:02x}", code);
    } else {
      shown += letter;
    }
  }
  return shown;
}

}  // namespace tenure::tool
