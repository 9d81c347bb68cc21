#include "config/jvm_syntax.hpp"

#include <span>

#include "base/text.hpp"
#include "config/values.hpp"

namespace tenure::jvm {
namespace {

std::vector<std::string_view> split_list(std::string_view text) {
  std::vector<std::string_view> items = split(text, ",");
  if (items.empty()) throw OptionError{"a value is missing"};
  return items;
}

// Reads "key=value,key=value", where each key stands for an option.
void set_fields(Options& options, std::string_view fields,
                std::span<const Named<std::string_view>> keys) {
  for (const std::string_view field : split_list(fields)) {
    const std::size_t end = std::min(field.find_first_of("=:"), field.size());
    options.set(choose(field.substr(0, end), keys), field.substr(std::min(end + 1, field.size())));
  }
}

LogDecorations parse_decorators(std::string_view list) {
  static constexpr Named<bool LogDecorations::*> decorators[] = {
      {"time", &LogDecorations::timestamp},
      {"timemillis", &LogDecorations::millis},
      {"uptime", &LogDecorations::uptime},
      {"level", &LogDecorations::level},
      {"tags", &LogDecorations::module},
      {"pid", &LogDecorations::pid},
      {"none", nullptr}};
  LogDecorations decorations;
  for (const std::string_view name : split_list(list)) {
    if (const auto member = choose(name, decorators)) decorations.*member = true;
  }
  return decorations;
}

}  // namespace

void set_gc_mode(Options& options, std::string_view mode) {
  using enum CollectorKind;
  static constexpr Named<CollectorKind> modes[] = {
      {"throughput", parallel},     {"genpar", parallel},       {"singlepar", parallel},
      {"parallel", parallel},       {"genparpar", parallel},    {"singleparpar", parallel},
      {"pausetime", regional},      {"gencon", regional},       {"singlecon", regional},
      {"genconcon", regional},      {"singleconcon", regional}, {"genconpar", regional},
      {"singleconpar", regional},   {"genparcon", regional},    {"singleparcon", regional},
      {"deterministic", concurrent}};
  options.collector = choose(mode, modes);
}

void set_area_sizes(Options& options, std::string_view fields) {
  static constexpr Named<std::string_view> keys[] = {
      {"min", "area-min"}, {"preferred", "area-preferred"}, {"wasteLimit", "area-waste-limit"}};
  set_fields(options, fields, keys);
}

void add_verbose_modules(Options& options, std::string_view modules) {
  static constexpr Named<bool LogTopics::*> known[] = {{"gc", &LogTopics::gc},
                                                       {"memory", &LogTopics::gc},
                                                       {"memdbg", &LogTopics::areas},
                                                       {"gcpause", &LogTopics::phases}};
  LogTopics topics = options.log.value_or(LogTopics{});
  for (const std::string_view name : split_list(modules)) topics.*choose(name, known) = true;
  options.log = topics;
  options.log_style = LogStyle::jrockit;
}

void set_unified_log(Options& options, std::string_view text) {
  static constexpr Named<std::string_view> selectors[] = {
      {"gc", "gc"},        {"gc=info", "gc"},    {"gc*", "gc,phases"}, {"gc*=info", "gc,phases"},
      {"gc=debug", "all"}, {"gc*=debug", "all"}, {"gc=off", "none"},   {"disable", "none"}};
  const auto [selector, rest] = cut(text, ":");
  const auto [output, decorators] = cut(rest, ":");
  options.set("log", choose(selector, selectors));
  if (!output.empty()) {
    options.set("log-file", output.starts_with("file=") ? cut(output, "=").second : output);
  }
  if (!decorators.empty()) options.log_decorations = parse_decorators(decorators);
}

void start_recording(Options& options, std::string_view fields) {
  static constexpr Named<std::string_view> keys[] = {
      {"filename", "record"}, {"duration", "record-duration"}, {"maxsize", "record-max-size"}};
  if (!options.record) options.record = "tenure-%p.jfr";
  if (!fields.empty()) set_fields(options, fields, keys);
}

}  // namespace tenure::jvm
