#include "config/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/text.hpp"

namespace tenure {
namespace {

/// One unit of measure. Its first spelling is the one that is printed.
struct Unit {
  double factor;
  std::string_view spellings;
};

constexpr Unit size_units[] = {{1, "bytes byte b"},
                               {KiB, "KiB k kb ki"},
                               {MiB, "MiB m mb mi"},
                               {GiB, "GiB g gb gi"},
                               {1024 * GiB, "TiB t tb ti"}};
constexpr Unit time_units[] = {{1, "ns"},
                               {1e3, "us µs μs"},
                               {1e6, "ms msec millis millisecond milliseconds"},
                               {1e9, "s sec secs second seconds"},
                               {60e9, "min m mins minute minutes"},
                               {3600e9, "h hr hour hours"},
                               {86400e9, "d day days"}};
constexpr Unit cpu_units[] = {{0.001, "m"}};
constexpr Unit percent_units[] = {{1, "%"}};

[[noreturn]] void refuse(std::string_view text, std::string_view expected) {
  throw OptionError{fmt::format("{} is not {}", quote(text), expected)};
}

std::optional<double> factor_of(std::string_view suffix, std::span<const Unit> units) {
  for (const Unit& unit : units) {
    for (const std::string_view spelling : split(unit.spellings, " ")) {
      if (equal_ignoring_case(suffix, spelling)) return unit.factor;
    }
  }
  return std::nullopt;
}

// Reads a decimal number and its unit. A number alone is multiplied by `bare_factor`.
double parse_quantity(std::string_view text, std::span<const Unit> units,
                      std::optional<double> bare_factor, std::string_view expected) {
  text = trim(text);
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
  const std::string_view suffix = trim(text.substr(digits.size()));
  const std::optional<double> factor = suffix.empty() ? bare_factor : factor_of(suffix, units);
  double number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc{} || end != digits.data() + digits.size()) refuse(text, expected);
  if (number == 0 && suffix.empty()) return 0;
  if (!factor) refuse(text, expected);
  if (number * *factor >= 0x1p62) throw OptionError{quote(text) + " is too large"};
  return number * *factor;
}

// Prefers a short whole number, since 1791 MiB and 1792 MiB would both round to 1.75 GiB.
std::string format_quantity(double amount, std::span<const Unit> units) {
  const Unit* largest = units.data();
  const Unit* whole = nullptr;
  for (const Unit& unit : units) {
    if (unit.factor > amount) break;
    largest = &unit;
    if (std::fmod(amount, unit.factor) == 0 && amount / unit.factor < 100'000) whole = &unit;
  }
  const Unit& unit = whole != nullptr ? *whole : *largest;
  return fmt::format("{} {}", std::round(amount / unit.factor * 100) / 100,
                     cut(unit.spellings, " ").first);
}

Duration parse_time(std::string_view text, std::optional<double> bare_factor) {
  return Duration{
      std::llround(parse_quantity(text, time_units, bare_factor,
                                  "a time with a unit (ns, us, ms, s, min, h, d), as in 200ms"))};
}

std::size_t parse_count(std::string_view text) {
  const std::optional<std::uint64_t> count = to_unsigned(text);
  if (!count) refuse(text, "a whole number from 0 to 2^64 - 1");
  return *count;
}

std::string parse_path(std::string_view text) {
  if (trim(text).empty() || text.find('\0') != std::string_view::npos) refuse(text, "a path");
  return std::string{text};
}

template <class Value>
std::string format_plain(Value value) {
  return fmt::format("{}", value);
}

// In these lists, the first name of a value is the one that is printed.
constexpr Named<bool> switches[] = {{"on", true},  {"off", false}, {"true", true}, {"false", false},
                                    {"yes", true}, {"no", false},  {"1", true},    {"0", false}};
constexpr Named<CollectorKind> collectors[] = {{"serial", CollectorKind::serial},
                                               {"parallel", CollectorKind::parallel},
                                               {"regional", CollectorKind::regional},
                                               {"concurrent", CollectorKind::concurrent},
                                               {"conservative", CollectorKind::conservative}};
constexpr Named<Goal> goals[] = {
    {"balanced", Goal::balanced}, {"throughput", Goal::throughput}, {"latency", Goal::latency}};
constexpr Named<LogStyle> styles[] = {{"tenure", LogStyle::tenure}, {"jrockit", LogStyle::jrockit}};
constexpr Named<bool LogTopics::*> topics[] = {
    {"gc", &LogTopics::gc}, {"phases", &LogTopics::phases}, {"areas", &LogTopics::areas}};
constexpr Named<bool LogDecorations::*> decorations[] = {
    {"level", &LogDecorations::level},
    {"module", &LogDecorations::module},
    {"timestamp", &LogDecorations::timestamp},
    {"millis", &LogDecorations::millis},
    {"uptime", &LogDecorations::uptime},
    {"pid", &LogDecorations::pid},
    {"utc", &LogDecorations::utc},
    {"uptime-millis", &LogDecorations::uptime_millis},
    {"nanos", &LogDecorations::nanos},
    {"uptime-nanos", &LogDecorations::uptime_nanos},
    {"host", &LogDecorations::host},
    {"tid", &LogDecorations::tid}};

template <class Choices, class Value>
std::string_view name_of(Value value, const Choices& choices) {
  for (const auto& choice : choices) {
    if (choice.value == value) return choice.name;
  }
  return "unknown";
}

template <const auto& choices, class Value = decltype(choices[0].value)>
constexpr ValueKind<Value> one_of(std::string_view placeholder) {
  return {placeholder, [](std::string_view text) { return choose(text, choices); },
          [](Value value) { return std::string{name_of(value, choices)}; }};
}

// Reads names with commas between them. "all" and "none" are names too, and "off" means "none".
template <class Set, const auto& members>
Set parse_set(std::string_view text) {
  std::vector<std::string_view> names;
  for (const auto& member : members) names.push_back(member.name);
  names.insert(names.end(), {"all", "none", "off"});
  const std::vector<std::string_view> words = split(text, ",");
  if (words.empty()) refuse(text, "a list of names");
  Set set;
  for (const std::string_view word : words) {
    const std::size_t index = find_word(word, names);
    if (index < std::size(members)) {
      set.*members[index].value = true;
    } else {
      for (const auto& member : members) set.*member.value = names[index] == "all";
    }
  }
  return set;
}

template <class Set, const auto& members>
std::string format_set(Set set) {
  std::string text;
  for (const auto& member : members) {
    if (set.*member.value) text.append(text.empty() ? "" : ",").append(member.name);
  }
  return text.empty() ? "none" : text;
}

}  // namespace

namespace values {

constinit const ValueKind<std::size_t> size{"SIZE", parse_size, format_size};
constinit const ValueKind<std::size_t> count{"N", parse_count, format_plain};
constinit const ValueKind<std::size_t> period{
    "N",
    [](std::string_view text) {
      return equal_ignoring_case(trim(text), "off") ? 0 : parse_count(text);
    },
    [](std::size_t every) { return every == 0 ? "off" : format_plain(every); }};
constinit const ValueKind<Duration> duration{"TIME", parse_duration, format_duration};
constinit const ValueKind<Duration> pause{
    "TIME", [](std::string_view text) { return parse_time(text, 1e6); }, format_duration};
constinit const ValueKind<double> cpus{
    "N",
    [](std::string_view text) {
      return parse_quantity(text, cpu_units, 1, "a number of CPUs, such as 2, 1.5 or 1500m");
    },
    format_plain};
constinit const ValueKind<double> percent{
    "PERCENT",
    [](std::string_view text) {
      return parse_quantity(text, percent_units, 1, "a percentage, such as 75 or 62.5%");
    },
    format_plain};
constinit const ValueKind<bool> on_off = one_of<switches>("on|off");
constinit const ValueKind<bool> flag = one_of<switches>("");
constinit const ValueKind<std::string> file{"FILE", parse_path, format_plain};
constinit const ValueKind<std::string> directory{"DIR", parse_path, format_plain};
constinit const ValueKind<CollectorKind> collector = one_of<collectors>("NAME");
constinit const ValueKind<Goal> goal = one_of<goals>("GOAL");
constinit const ValueKind<LogStyle> log_style = one_of<styles>("STYLE");
constinit const ValueKind<LogTopics> log_topics{"TOPICS", parse_set<LogTopics, topics>,
                                                format_set<LogTopics, topics>};
constinit const ValueKind<LogDecorations> log_decorations{
    "LIST", parse_set<LogDecorations, decorations>, format_set<LogDecorations, decorations>};

}  // namespace values

std::string quote(std::string_view text) {
  constexpr std::size_t most_shown = 120;
  std::string shown{text.substr(0, most_shown)};
  std::ranges::replace_if(
      shown, [](unsigned char letter) { return letter < ' '; }, '?');
  return fmt::format("'{}{}'", shown, text.size() > most_shown ? "..." : "");
}

std::size_t find_word(std::string_view text, std::span<const std::string_view> words) {
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (equal_ignoring_case(trim(text), words[index])) return index;
  }
  refuse(text, fmt::format("one of {}", join(words, ", ")));
}

std::size_t parse_size(std::string_view text) {
  return static_cast<std::size_t>(
      parse_quantity(text, size_units, 1, "a size, such as 64k, 512m or 1.5g"));
}

Duration parse_duration(std::string_view text) { return parse_time(text, std::nullopt); }

std::string format_size(std::size_t bytes) {
  return format_quantity(static_cast<double>(bytes), size_units);
}

std::string format_duration(Duration duration) {
  return format_quantity(static_cast<double>(duration.count()), time_units);
}

std::string_view collector_name(CollectorKind kind) { return name_of(kind, collectors); }

}  // namespace tenure
