#include "config/parser.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "config/table.hpp"
#include "config/values.hpp"
#include "config/words.hpp"

namespace tenure {
namespace {

// Runs `action`, and puts `culprit` in front of its complaint.
template <class Action>
void blame(std::string_view culprit, Action action) {
  try {
    action();
  } catch (const OptionError& error) {
    throw OptionError{fmt::format("{}: {}", culprit, error.what())};
  }
}

std::string flag_of(const Option& option) { return fmt::format("--{}", option.name); }

std::string_view flag_of(const Alias& alias) {
  return alias.flag.substr(0, alias.flag.find_last_not_of(":=") + 1);
}

const Option* find_option(std::string_view name) {
  const auto fold = [](char letter) { return letter == '_' ? '-' : to_lower(letter); };
  for (const Option& option : option_table()) {
    if (std::ranges::equal(name, option.name, {}, fold)) return &option;
  }
  return nullptr;
}

/// What one word of a command line asks for.
struct Request {
  const Option* option;
  const Alias* alias;  ///< Null for the option's own name.
  std::optional<std::string_view> value;
};

// Scripts for JVMs vary the letter case, and join the value with ':', '=' or nothing.
std::optional<Request> match_alias(std::string_view word, const Option& option,
                                   const Alias& alias) {
  const std::string_view flag = flag_of(alias);
  if (!equal_ignoring_case(word.substr(0, flag.size()), flag)) return std::nullopt;
  const std::string_view rest = word.substr(flag.size());
  if (!alias.implied.empty()) {
    if (!rest.empty()) return std::nullopt;
    return Request{&option, &alias, alias.implied};
  }
  if (rest.empty()) return Request{&option, &alias, std::nullopt};
  if (rest[0] == ':' || rest[0] == '=') return Request{&option, &alias, rest.substr(1)};
  if (is_digit(rest[0]) || flag == alias.flag) return Request{&option, &alias, rest};
  return std::nullopt;
}

std::optional<Request> match(std::string_view word) {
  if (word.starts_with("--")) {
    const auto [flag, value] = cut(word, "=");
    const Option* option = find_option(flag.substr(2));
    if (option == nullptr) return std::nullopt;
    return Request{option, nullptr, flag == word ? std::nullopt : std::optional{value}};
  }
  for (const Option& option : option_table()) {
    for (const Alias& alias : option.aliases) {
      if (const std::optional<Request> request = match_alias(word, option, alias)) return request;
    }
  }
  return std::nullopt;
}

[[noreturn]] void refuse_unknown(std::string_view word, std::span<const std::string> own_flags) {
  std::vector<std::string> flags{own_flags.begin(), own_flags.end()};
  for (const Option& option : option_table()) {
    flags.push_back(flag_of(option));
    for (const Alias& alias : option.aliases) flags.emplace_back(flag_of(alias));
  }
  const std::optional<std::string> nearest = nearest_flag(word, flags);
  const std::string hint = nearest                 ? fmt::format("did you mean {}?", *nearest)
                           : word.starts_with('-') ? "`tenure explain --help` lists the options"
                                                   : "a value with spaces in it needs quotes";
  throw OptionError{fmt::format("unknown option {}; {}", quote(word), hint)};
}

void carry_out(const Request& request, Options& options) {
  const Option& option = *request.option;
  const Alias* alias = request.alias;
  blame(alias != nullptr ? std::string{flag_of(*alias)} : flag_of(option), [&] {
    if (alias != nullptr && alias->translate != nullptr) {
      alias->translate(options, request.value.value_or(""));
    } else if (alias != nullptr && alias->is_automatic != nullptr &&
               alias->is_automatic(request.value.value_or(""))) {
      option.field.clear(options);
    } else if (request.value || !option.implied.empty()) {
      option.field.set(options, request.value.value_or(option.implied));
      option.field.check_range(options);
    } else {
      throw OptionError{fmt::format("a value ({}) is missing", option.field.placeholder)};
    }
  });
}

// A negative number is a bad value, and is reported as one.
bool is_value(std::string_view word) {
  return !word.starts_with('-') || (word.size() > 1 && is_digit(word[1]));
}

}  // namespace

Options Options::parse(std::string_view text) {
  Options options;
  options.set_all(split_words(text));
  return options;
}

void Options::set(std::string_view name, std::string_view value) {
  if (name.starts_with("--")) name.remove_prefix(2);
  const Option* option = find_option(name);
  if (option == nullptr) refuse_unknown(fmt::format("--{}", name), {});
  carry_out({option, nullptr, value}, *this);
}

void Options::set_all(std::span<const std::string> words, std::span<const std::string> own_flags) {
  for (std::size_t index = 0; index < words.size(); ++index) {
    std::optional<Request> request = match(words[index]);
    if (!request) refuse_unknown(words[index], own_flags);
    if (!request->value && index + 1 < words.size() && is_value(words[index + 1])) {
      request->value = words[++index];
    }
    carry_out(*request, *this);
  }
}

void check_ranges(const Options& options) {
  for (const Option& option : option_table()) {
    blame(flag_of(option), [&] { option.field.check_range(options); });
  }
}

Options merge_with_variable(Options options, std::string_view variable) {
  Options fallback;
  blame("TENURE_OPTIONS", [&] { fallback = Options::parse(variable); });
  // An option also overrides those in the variable that would outrank it.
  if (options.goal) fallback.collector.reset();
  if (options.heap) fallback.min_heap.reset();
  if (options.heap || options.max_heap_percent) fallback.max_heap.reset();
  if (options.max_heap_percent) fallback.heap.reset();
  if (!options.log && options.more_logs.empty()) options.more_logs = fallback.more_logs;
  for (const Option& option : option_table()) option.field.inherit(options, fallback);
  return options;
}

}  // namespace tenure
