#pragma once

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <optional>
#include <string>
#include <type_traits>

namespace tenure::tool {

/// The longest run that a flag may ask for.
constexpr double max_seconds = 1'000'000;

/// Reads a decimal number within bounds. CLI11's own reading takes "010" for eight, and lets "nan"
/// through a range check.
template <class Number>
Number read_number(const std::string& flag, const std::string& typed, Number least, Number most) {
  const std::string text = CLI::detail::trim_copy(typed);
  const char* end = text.data() + text.size();
  Number number{};
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error == std::errc{} && stop == end && number >= least && number <= most) return number;
  throw CLI::ValidationError{flag,
                             fmt::format("\"{}\" is not a {}number from {} to {}", typed,
                                         std::is_integral_v<Number> ? "whole " : "", least, most)};
}

/// Adds a flag that sets an optional number.
template <class Number>
CLI::Option* add_number(CLI::App& command, const std::string& flag, std::optional<Number>& target,
                        std::type_identity_t<Number> least, std::type_identity_t<Number> most,
                        const std::string& help) {
  const auto set = [=, &target](const auto& text) {
    target = read_number(flag, text, least, most);
  };
  return command.add_option_function<std::string>(flag, set, help)->type_name("N");
}

/// Adds a flag that sets a number, whose present value is the default.
template <class Number>
CLI::Option* add_number(CLI::App& command, const std::string& flag, Number& target,
                        std::type_identity_t<Number> least, std::type_identity_t<Number> most,
                        const std::string& help) {
  const auto set = [=, &target](const auto& text) {
    target = read_number(flag, text, least, most);
  };
  return command.add_option_function<std::string>(flag, set, help)
      ->type_name("N")
      ->default_str(fmt::format("{}", target));
}

}  // namespace tenure::tool
