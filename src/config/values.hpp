// The kinds of value that options take. A parser throws an `OptionError` that says what is allowed;
// its caller adds the option's name.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include <tenure/options.hpp>

#include "base/units.hpp"

namespace tenure {

template <class Value>
struct ValueKind {
  std::string_view placeholder;
  Value (*parse)(std::string_view text);
  std::string (*format)(Value value);
};

namespace values {
extern const ValueKind<std::size_t> size;
extern const ValueKind<std::size_t> count;
extern const ValueKind<std::size_t> period;  ///< A count, where 0 is written "off".
extern const ValueKind<Duration> duration;
extern const ValueKind<Duration> pause;  ///< A duration, where a bare number is milliseconds.
extern const ValueKind<double> cpus;
extern const ValueKind<double> percent;
extern const ValueKind<bool> on_off;
extern const ValueKind<bool> flag;  ///< On when it stands alone.
extern const ValueKind<std::string> file;
extern const ValueKind<std::string> directory;
extern const ValueKind<CollectorKind> collector;
extern const ValueKind<Goal> goal;
extern const ValueKind<LogTopics> log_topics;
extern const ValueKind<LogStyle> log_style;
extern const ValueKind<LogDecorations> log_decorations;
}  // namespace values

/// Text from the user, fit for a message: in quotes, short, and without control characters.
[[nodiscard]] std::string quote(std::string_view text);

/// The position of `text` among `words`, in any letter case.
[[nodiscard]] std::size_t find_word(std::string_view text, std::span<const std::string_view> words);

template <class Value>
struct Named {
  std::string_view name;
  Value value;
};

/// The value that `text` names, from an array of `Named`.
template <class Choices>
[[nodiscard]] auto choose(std::string_view text, const Choices& choices) {
  std::vector<std::string_view> names;
  names.reserve(std::size(choices));
  for (const auto& choice : choices) names.push_back(choice.name);
  return choices[find_word(text, names)].value;
}

}  // namespace tenure
