#include "recording/known_events.hpp"

#include <sqlite3.h>

#include <string>
#include <utility>

namespace tenure::tool {
namespace {

constexpr char known_events_text[] =
#include "recording/known_events.inc"
    ;

Column column_named(std::string_view word) {
  const ColumnType type = word.ends_with(":text")   ? ColumnType::text
                          : word.ends_with(":real") ? ColumnType::real
                                                    : ColumnType::integer;
  return {std::string{word.substr(0, word.find(':'))}, type, {}, {}};
}

std::vector<KnownEvent> read_known_events() {
  constexpr std::string_view text{known_events_text, sizeof known_events_text - 1};
  constexpr std::string_view gaps = " \n";
  std::vector<KnownEvent> events;
  for (std::size_t end = 0, at = 0; (at = text.find_first_not_of(gaps, end)) < text.size();) {
    end = text.find_first_of(gaps, at);
    const std::string_view word = text.substr(at, end - at);
    if (text[at - 1] == '\n') {
      events.push_back({word, {}});
    } else {
      events.back().columns.push_back(column_named(word));
    }
  }
  return events;
}

}  // namespace

std::optional<KnownEvent> find_known_event(std::string_view name) {
  for (KnownEvent& event : read_known_events()) {
    if (event.name.size() == name.size() &&
        sqlite3_strnicmp(event.name.data(), name.data(), static_cast<int>(name.size())) == 0) {
      return std::move(event);
    }
  }
  return {};
}

std::vector<std::string_view> known_event_names() {
  std::vector<std::string_view> names;
  for (const KnownEvent& event : read_known_events()) names.push_back(event.name);
  return names;
}

}  // namespace tenure::tool
