// The one table of options. It drives the parser, the command's flags and the reference page.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <tenure/options.hpp>

#include "base/units.hpp"

namespace tenure {

constexpr std::size_t smallest_heap_bytes = 2 * MiB;
constexpr std::size_t largest_heap_bytes = 4096 * GiB;
constexpr std::size_t smallest_area_bytes = 16;
constexpr std::size_t most_workers = 256;
constexpr std::size_t most_log_files = 1000;

/// How an option reaches its member of `Options`.
struct Field {
  std::string_view placeholder;
  std::string range;
  std::function<void(Options&, std::string_view text)> set;
  std::function<void(Options&)> clear;
  std::function<void(const Options&)> check_range;
  std::function<void(Options&, const Options& fallback)> inherit;
  std::function<std::optional<std::string>(const Options&)> show;
};

/// A JVM's spelling of an option.
struct Alias {
  std::string_view flag;       ///< With the `:` or `=` that usually follows it.
  std::string_view implied{};  ///< The value that the flag stands for. Such a flag takes no other.
  /// For a value in the JVM's own syntax, which may set the option's neighbours too.
  void (*translate)(Options&, std::string_view text) = nullptr;
  std::string_view syntax{};
  /// Tells the values with which the JVM leaves the choice to itself.
  bool (*is_automatic)(std::string_view text) = nullptr;
};

struct Option {
  std::string_view group;
  std::string_view name;
  Field field;
  std::string_view help;
  std::vector<Alias> aliases{};
  std::string_view implied{};          ///< Its value when none follows. Empty if one must.
  std::string_view unset_as = "none";  ///< How it is shown when no value is in force.
};

[[nodiscard]] std::span<const Option> option_table();

}  // namespace tenure
