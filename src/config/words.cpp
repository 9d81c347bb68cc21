#include "config/words.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <tenure/detail/spelling.hpp>
#include <tenure/options.hpp>

#include "base/text.hpp"
#include "base/units.hpp"

namespace tenure {
namespace {

constexpr std::size_t longest_text = 64 * KiB;

bool is_quote(char letter) { return letter == '"' || letter == '\''; }

// The bytes of the gap that `text` starts with. Pasted and saved text brings no-break spaces,
// byte order marks and a script's continued lines.
std::size_t gap_length(std::string_view text) {
  for (const std::string_view gap : {"\xC2\xA0", "\xEF\xBB\xBF", "\\\n", "\\\r\n"}) {
    if (text.starts_with(gap)) return gap.size();
  }
  return white_space.find(text.front()) == std::string_view::npos ? 0 : 1;
}

bool is_unit_of(std::string_view word, std::string_view previous) {
  const std::string_view number = previous.substr(previous.rfind('=') + 1);
  const auto is_letter = [](char letter) {
    return to_lower(letter) >= 'a' && to_lower(letter) <= 'z';
  };
  return !number.empty() && number.find_first_not_of("0123456789.") == std::string_view::npos &&
         std::ranges::all_of(word, is_letter);
}

// Mends the spaces that people type inside one option: "--heap = 1 GB", "--log=gc, phases".
std::vector<std::string> rejoin(const std::vector<std::string>& pieces) {
  std::vector<std::string> words;
  for (const std::string& piece : pieces) {
    const bool may_continue = !words.empty() && !piece.starts_with('-');
    if (may_continue && (piece.starts_with('=') || words.back().ends_with('='))) {
      words.back() += piece;
    } else if (may_continue && (words.back().ends_with(',') || is_unit_of(piece, words.back()))) {
      words.back().append(" ").append(piece);
    } else {
      words.push_back(piece);
    }
  }
  return words;
}

// Levenshtein's distance, in any letter case.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t index = 1; index < row.size(); ++index) {
      const std::size_t replaced = diagonal + (to_lower(letter) == to_lower(to[index - 1]) ? 0 : 1);
      diagonal =
          std::exchange(row[index], std::min({replaced, row[index] + 1, row[index - 1] + 1}));
    }
  }
  return row.back();
}

// A word without its value: "--heap=1g", "-Xmx1g" and "-Xgc:gencon" lose their ends, while
// "-XX:+UseG1GC" keeps its colon and its digit.
std::string_view flag_in(std::string_view word) {
  const bool is_long = equal_ignoring_case(word.substr(0, 4), "-XX:");
  return word.substr(0, word.find_first_of(is_long ? "=" : "=: 0123456789"));
}

}  // namespace

std::vector<std::string> split_words(std::string_view text) {
  if (text.size() > longest_text) {
    throw OptionError{"the options are longer than " + format_size(longest_text)};
  }
  std::vector<std::string> words;
  bool in_word = false;
  // An environment file for a container passes on the quotes around a whole value.
  for (text = unquoted(trim(text)); !text.empty();) {
    if (const std::size_t gap = gap_length(text)) {
      in_word = false;
      text.remove_prefix(gap);
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (is_quote(text.front())) {
      const std::size_t end = text.find(text.front(), 1);
      if (end == std::string_view::npos) throw OptionError{"a quote is never closed"};
      words.back() += text.substr(1, end - 1);
      text.remove_prefix(end + 1);
    } else {
      words.back() += text.front();
      text.remove_prefix(1);
    }
  }
  return rejoin(words);
}

std::vector<std::string_view> split_outside_quotes(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  std::size_t start = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == separator) {
      pieces.push_back(text.substr(start, at - start));
      start = at + 1;
    } else if (is_quote(text[at]) && (at == start || text[at - 1] == '=')) {
      // Elsewhere, or without its partner, it is an apostrophe in a name.
      const std::size_t end = text.find(text[at], at + 1);
      if (end != std::string_view::npos) at = end;
    }
  }
  pieces.push_back(text.substr(start));
  return pieces;
}

std::string_view unquoted(std::string_view text) {
  const bool is_wrapped =
      text.size() >= 2 && is_quote(text.front()) && text.find(text.front(), 1) == text.size() - 1;
  return is_wrapped ? text.substr(1, text.size() - 2) : text;
}

std::optional<std::string> detail::nearest_word(std::string_view typed,
                                                std::span<const std::string> words) {
  constexpr std::size_t longest_word = 64;
  typed = typed.substr(0, longest_word);
  std::optional<std::string> nearest;
  std::size_t least = typed.size() / 2 + 1;
  for (const std::string& word : words) {
    // The start of a name, such as "--pause", is as good as one slip.
    const std::size_t letters = typed.size() - std::min(typed.find_first_not_of('-'), typed.size());
    const bool starts_it = letters > 2 && word.starts_with(typed) && word != typed;
    const std::size_t distance = starts_it ? 1 : edit_distance(typed, word);
    if (distance < least) {
      least = distance;
      nearest = word;
    }
  }
  return nearest;
}

// Quotes go around single characters, so that none can seem to enclose the whole text.
std::string detail::with_words(std::string_view text, std::span<const std::string> words) {
  std::vector<std::string> all = split_words(text);
  all.insert(all.end(), words.begin(), words.end());
  std::string joined;
  for (const std::string& word : all) {
    if (!joined.empty()) joined += ' ';
    if (word.empty()) joined += "''";
    for (std::string_view rest = word; !rest.empty(); rest.remove_prefix(1)) {
      const bool is_plain = gap_length(rest) == 0 && !is_quote(rest.front());
      const std::string_view quote = is_plain ? "" : rest.front() == '"' ? "'" : "\"";
      joined.append(quote).append(1, rest.front()).append(quote);
    }
  }
  return joined;
}

std::optional<std::string> nearest_flag(std::string_view word, std::span<const std::string> flags) {
  return detail::nearest_word(flag_in(word), flags);
}

}  // namespace tenure
