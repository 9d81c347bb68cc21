#include "bench/print.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <nlohmann/json.hpp>
#include <string_view>

#include "report/figures.hpp"

namespace tenure::tool {
namespace {

/// A key in words, as "Total pause" for `total_pause_ms`. Its unit goes with the value.
std::string label_of(std::string_view key) {
  static const std::map<std::string_view, std::string_view> unusual{
      {"seconds", "Run time"},
      {"cpus", "CPUs"},
      {"gc_cpu_seconds", "Collector's CPU time"},
      {"pause_count", "Pauses"},
      {"stall_count", "Stalls"},
      {"max_pause_ms", "Longest pause"},
      {"max_delay_ms", "Longest delay"},
      {"p99_pause_ms", "Pause, 99th percentile"},
      {"p99_delay_ms", "Delay, 99th percentile"},
      {"mb_per_s", "Rate asked for"},
      {"achieved_mb_per_s", "Rate achieved"},
      {"relocated_bytes_by_node", "Relocated, by node"}};
  if (const auto found = unusual.find(key); found != unusual.end())
    return std::string{found->second};
  for (const std::string_view unit : {"_ms", "_bytes"}) {
    if (key.ends_with(unit)) key.remove_suffix(unit.size());
  }
  std::string label{key};
  std::ranges::replace(label, '_', ' ');
  label.front() = static_cast<char>(std::toupper(label.front()));
  return label;
}

/// Shows a value in the unit that its key names.
struct AsText {
  std::string_view key;

  std::string operator()(double number) const {
    if (key.find("_bytes") != std::string_view::npos) return format_bytes(number);
    if (key.ends_with("_ms")) return format_time(number * 1e6);
    if (key.ends_with("seconds")) return format_time(number * 1e9);
    if (key.ends_with("mb_per_s")) return fmt::format("{:.0f} MB/s", number);
    if (key.ends_with("_share")) return fmt::format("{:.1f}%", 100 * number);
    return fmt::format("{:.0f}", number);
  }
  std::string operator()(std::int64_t number) const {
    return key == "checksum" ? std::to_string(number) : (*this)(static_cast<double>(number));
  }
  std::string operator()(const std::string& text) const { return text; }
  std::string operator()(const std::vector<std::int64_t>& numbers) const {
    std::vector<std::string> texts(numbers.size());
    std::ranges::transform(numbers, texts.begin(), *this);
    return fmt::to_string(fmt::join(texts, ", "));
  }
};

nlohmann::ordered_json as_object(const Outcome& outcome) {
  nlohmann::ordered_json object;
  for (const Measurement& measurement : outcome) {
    std::visit([&](const auto& value) { object[measurement.name] = value; }, measurement.value);
  }
  return object;
}

}  // namespace

std::string as_json(const Outcome& outcome) { return as_object(outcome).dump() + '\n'; }

std::string as_json(std::span<const Outcome> outcomes) {
  nlohmann::ordered_json array;
  for (const Outcome& outcome : outcomes) array.push_back(as_object(outcome));
  return array.dump() + '\n';
}

std::string as_table(std::span<const Outcome> outcomes) {
  std::string table;
  for (std::size_t row = 0; row < outcomes.front().size(); ++row) {
    const std::string& key = outcomes.front()[row].name;
    table += fmt::format("{:<24}", label_of(key));
    for (const Outcome& outcome : outcomes) {
      table += fmt::format(" {:>18}", std::visit(AsText{key}, outcome[row].value));
    }
    table += '\n';
  }
  return table;
}

}  // namespace tenure::tool
