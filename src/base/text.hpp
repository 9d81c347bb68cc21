// ASCII text, handled the same whatever the host's locale.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tenure {

constexpr std::string_view white_space = " \t\n\v\f\r";

[[nodiscard]] constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

[[nodiscard]] constexpr char to_lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

[[nodiscard]] constexpr bool equal_ignoring_case(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, to_lower, to_lower);
}

[[nodiscard]] constexpr std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(white_space), text.size()));
  return text.substr(0, text.find_last_not_of(white_space) + 1);
}

/// What comes before and after the first `separator`. Without one, all the text comes before.
[[nodiscard]] constexpr std::pair<std::string_view, std::string_view> cut(
    std::string_view text, std::string_view separator) {
  const std::size_t at = text.find(separator);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + separator.size())};
}

/// The pieces between separators, without the empty ones.
[[nodiscard]] inline std::vector<std::string_view> split(std::string_view text,
                                                         std::string_view separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const auto [piece, rest] = cut(text, separator);
    if (!piece.empty()) pieces.push_back(piece);
    text = rest;
  }
  return pieces;
}

template <class Words>
[[nodiscard]] std::string join(const Words& words, std::string_view separator) {
  std::string text;
  std::string_view before;
  for (const auto& word : words) text.append(std::exchange(before, separator)).append(word);
  return text;
}

/// The rest of the first line that starts with `key`, trimmed. Empty if there is none.
[[nodiscard]] inline std::string_view value_of(std::string_view key, std::string_view lines) {
  for (const std::string_view line : split(lines, "\n")) {
    if (line.starts_with(key)) return trim(line.substr(key.size()));
  }
  return {};
}

/// The value of text that is one decimal number, with nothing but white space around it.
[[nodiscard]] inline std::optional<std::uint64_t> to_unsigned(std::string_view text) {
  text = trim(text);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace tenure
