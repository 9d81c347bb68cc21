#include "config/jvm_syntax.hpp"

#include <utility>

#include "base/text.hpp"
#include "config/values.hpp"
#include "config/words.hpp"

namespace tenure::jvm {
namespace {

std::vector<std::string_view> split_list(std::string_view text) {
  std::vector<std::string_view> items = split_outside_quotes(text, ',');
  std::erase(items, "");
  if (items.empty()) throw OptionError{"a value is missing"};
  return items;
}

// Reads "key=value" or "key:value".
std::pair<std::string_view, std::string_view> cut_field(std::string_view field) {
  const std::size_t end = std::min(field.find_first_of("=:"), field.size());
  return {field.substr(0, end), unquoted(field.substr(std::min(end + 1, field.size())))};
}

void check_anything(std::string_view /*value*/) {}
void check_switch(std::string_view value) { values::on_off.parse(value); }
void check_time(std::string_view value) { values::duration.parse(value); }

void check_settings(std::string_view value) {
  static constexpr std::string_view predefined[] = {"default", "profile", "none"};
  if (value.find_first_of("./") == std::string_view::npos) (void)find_word(value, predefined);
}

/// A key of `-XX:StartFlightRecording`. One with no option chooses among the JVM's events or tunes
/// its buffers, so its value is only checked.
struct RecordingKey {
  std::string_view option{};
  void (*check)(std::string_view value) = check_anything;
};

}  // namespace

bool is_zero(std::string_view number) {
  return to_unsigned(number.substr(0, number.find_first_of("kKmMgG"))) == 0U;
}

bool is_zero_or_less(std::string_view number) {
  return number.starts_with('-') ? to_unsigned(number.substr(1)).has_value() : is_zero(number);
}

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
  for (const std::string_view field : split_list(fields)) {
    const auto [key, value] = cut_field(field);
    options.set(choose(key, keys), value);
  }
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

void start_recording(Options& options, std::string_view fields) {
  static constexpr Named<RecordingKey> keys[] = {{"filename", {"record"}},
                                                 {"duration", {"record-duration"}},
                                                 {"delay", {"record-delay"}},
                                                 {"maxsize", {"record-max-size"}},
                                                 {"maxage", {"record-max-age"}},
                                                 {"settings", {.check = check_settings}},
                                                 {"disk", {.check = check_switch}},
                                                 {"dumponexit", {.check = check_switch}},
                                                 {"path-to-gc-roots", {.check = check_switch}},
                                                 {"flush-interval", {.check = check_time}},
                                                 {"name", {}},
                                                 {"report-on-exit", {}},
                                                 // The options of the JDK's default.jfc.
                                                 {"gc", {}},
                                                 {"allocation-profiling", {}},
                                                 {"compiler", {}},
                                                 {"method-profiling", {}},
                                                 {"thread-dump", {}},
                                                 {"exceptions", {}},
                                                 {"memory-leaks", {}},
                                                 {"locking-threshold", {}},
                                                 {"method-timing", {}},
                                                 {"method-trace", {}},
                                                 {"class-loading", {}}};
  if (!options.record) options.record = default_recording;
  if (fields.empty()) return;
  for (const std::string_view field : split_list(fields)) {
    const auto [name, value] = cut_field(field);
    const bool is_event_setting = name.find('#') != std::string_view::npos;
    const RecordingKey key = is_event_setting ? RecordingKey{} : choose(name, keys);
    key.check(value);
    if (!key.option.empty()) options.set(key.option, value);
  }
}

}  // namespace tenure::jvm
