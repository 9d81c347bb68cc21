#include "bench/print.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

namespace tenure::tool {
namespace {

struct AsText {
  std::string operator()(std::int64_t number) const { return std::to_string(number); }
  std::string operator()(double number) const { return fmt::format("{:.3f}", number); }
  std::string operator()(const std::string& text) const { return text; }
  std::string operator()(const std::vector<std::int64_t>& numbers) const {
    return fmt::to_string(fmt::join(numbers, ", "));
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
    table += fmt::format("{:<24}", outcomes.front()[row].name);
    for (const Outcome& outcome : outcomes) {
      table += fmt::format(" {:>18}", std::visit(AsText{}, outcome[row].value));
    }
    table += '\n';
  }
  return table;
}

}  // namespace tenure::tool
