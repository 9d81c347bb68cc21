#include "explain/print.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "explain/hotspot.hpp"

namespace tenure::tool {

using Json = nlohmann::ordered_json;

namespace {

std::string section(std::string_view title, const std::vector<Finding>& rows,
                    std::string_view name_prefix = "") {
  std::string text = fmt::format("{}\n", title);
  for (const Finding& row : rows) {
    text += fmt::format("  {:<21} {:<11} {}", std::string{name_prefix} + row.name, row.value,
                        row.origin);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::vector<Finding> side_by_side(const Explanation& ours) {
  const HotSpotChoice theirs = hotspot_choice(ours.cpus, ours.memory_bytes);
  using std::to_string;
  return {
      {"", "Tenure", "HotSpot"},
      {"collector", std::string{collector_name(ours.collector)}, std::string{theirs.collector}},
      {"initial heap", format_size(ours.min_heap_bytes), format_size(theirs.initial_heap_bytes)},
      {"maximum heap", format_size(ours.max_heap_bytes), format_size(theirs.max_heap_bytes)},
      {"parallel threads", to_string(ours.parallel_workers), to_string(theirs.parallel_gc_threads)},
      {"concurrent threads", to_string(ours.concurrent_workers),
       to_string(theirs.concurrent_gc_threads)},
      {"common pool threads", "-", to_string(theirs.common_pool_threads)}};
}

Json to_json(const std::vector<Finding>& findings, const char* origin_key) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    list.push_back(
        {{"name", finding.name}, {"value", finding.value}, {origin_key, finding.origin}});
  }
  return list;
}

Json to_json(const HotSpotChoice& hotspot) {
  return {{"collector", hotspot.collector},
          {"initial_heap_bytes", hotspot.initial_heap_bytes},
          {"max_heap_bytes", hotspot.max_heap_bytes},
          {"parallel_gc_threads", hotspot.parallel_gc_threads},
          {"concurrent_gc_threads", hotspot.concurrent_gc_threads},
          {"common_pool_threads", hotspot.common_pool_threads}};
}

}  // namespace

std::string explanation_as_text(const Explanation& explanation) {
  std::string text = section("Found", explanation.found) + "\n" +
                     section("Chosen", explanation.choices) + "\n" +
                     section("Beside a JVM with no flags, as measured on JDK 17 and 25",
                             side_by_side(explanation));
  if (explanation.prints_flags) {
    text.append("\n").append(section("Options in force", explanation.settings, "--"));
  }
  for (const std::string& warning : explanation.warnings) text += "\nWarning: " + warning + ".\n";
  return text;
}

std::string explanation_as_json(const Explanation& explanation) {
  Json json{{"cpus", explanation.cpus},
            {"memory_bytes", explanation.memory_bytes},
            {"collector", collector_name(explanation.collector)},
            {"min_heap_bytes", explanation.min_heap_bytes},
            {"max_heap_bytes", explanation.max_heap_bytes},
            {"parallel_workers", explanation.parallel_workers},
            {"concurrent_workers", explanation.concurrent_workers},
            {"area_min_bytes", explanation.area_min_bytes},
            {"area_preferred_bytes", explanation.area_preferred_bytes},
            {"area_waste_limit_bytes", explanation.area_waste_limit_bytes},
            {"hotspot", to_json(hotspot_choice(explanation.cpus, explanation.memory_bytes))},
            {"found", to_json(explanation.found, "source")},
            {"choices", to_json(explanation.choices, "reason")},
            {"warnings", explanation.warnings}};
  if (explanation.prints_flags) {
    for (const Finding& setting : explanation.settings)
      json["options"][setting.name] = setting.value;
  }
  // A path need not be UTF-8.
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace tenure::tool
