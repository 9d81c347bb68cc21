#include "recording/database.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sqlite3.h>

#include <new>

#include "bad_input.hpp"
#include "recording/describe.hpp"
#include "recording/known_events.hpp"
#include "recording/virtual_table.hpp"

namespace tenure::tool {
namespace {

// SQLite rereads its list of tables for each new one.
constexpr std::size_t max_tables = 4000;

constexpr std::string_view no_table = "no such table: ";

sqlite3* open_in_memory() {
  sqlite3* connection = nullptr;
  constexpr int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
  if (sqlite3_open_v2(":memory:", &connection, flags, nullptr) != SQLITE_OK) throw std::bad_alloc{};
  // By default a misspelt "column" is taken for a string, and sums to zero.
  sqlite3_db_config(connection, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  sqlite3_limit(connection, SQLITE_LIMIT_ATTACHED, 0);
  return connection;
}

void truncate_stacktrace(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(arguments[0]));
  if (text == nullptr) return;
  const std::string_view trace{text};
  std::size_t end = 0;
  for (auto left = sqlite3_value_int64(arguments[1]); left > 0 && end < trace.size(); --left) {
    end = std::min(trace.find('\n', end + 1), trace.size());
  }
  sqlite3_result_text64(context, text, end, SQLITE_TRANSIENT, SQLITE_UTF8);
}

// SQL copied from a page can hold no-break spaces, which SQLite would take for letters of a name.
std::string with_plain_spaces(std::string sql) {
  constexpr std::string_view no_break = "\xC2\xA0";
  for (std::size_t at = 0; (at = sql.find(no_break, at)) != std::string::npos; ++at) {
    const bool is_quoted = sqlite3_complete((sql.substr(0, at) + ';').c_str()) == 0;
    if (!is_quoted) sql.replace(at, no_break.size(), " ");
  }
  return sql;
}

}  // namespace

Database::Database(const Recording& recording) : connection_{open_in_memory(), sqlite3_close_v2} {
  for (const auto& [name, events] : recording.event_types()) {
    add_table(name, events);
    for (const Type* declaration : events.declarations()) add_table(declaration->name, events);
  }
  sqlite3_create_function(connection_.get(), "truncate_stacktrace", 2,
                          SQLITE_UTF8 | SQLITE_DETERMINISTIC, nullptr, truncate_stacktrace, nullptr,
                          nullptr);
}

void Database::add_table(std::string_view name, const Events& events) {
  if (tables_.contains(name)) return;
  if (tables_.size() == max_tables) {
    throw BadInput{fmt::format("the recording declares more than {} event types", max_tables)};
  }
  EventTable& table = tables_.emplace(name, events).first->second;
  if (!add_virtual_table(connection_.get(), name, table)) {
    fmt::print(stderr, "tenure: warning: the events {} have no table: {}\n", printable(name),
               printable(sqlite3_errmsg(connection_.get())));
  }
}

bool Database::add_undeclared_table(std::string_view name) {
  std::optional<KnownEvent> known = find_known_event(name);
  if (!known || tables_.contains(known->name)) return false;
  const auto [place, is_new] = undeclared_.try_emplace(known->name, std::move(known->columns));
  return is_new && add_virtual_table(connection_.get(), place->first, place->second);
}

Rows Database::query(const std::string& sql) {
  const std::string plain = with_plain_spaces(sql);
  const char* rest = plain.c_str();
  // No column has a collation, so only this word brings one in. SQLite would not always tell a
  // table of it: for `(a, b) IN (SELECT ...)` it reports plain equalities.
  const bool may_collate = sqlite3_strlike("%collate%", rest, 0) == 0;
  for (auto& [name, table] : tables_) table.allow_text_indexes(!may_collate);
  const auto prepare_next = [&] {
    sqlite3_stmt* prepared = nullptr;
    const char* start = rest;
    while (sqlite3_prepare_v2(connection_.get(), start, -1, &prepared, &rest) != SQLITE_OK) {
      const std::string_view error = sqlite3_errmsg(connection_.get());
      if (!error.starts_with(no_table) || !add_undeclared_table(error.substr(no_table.size()))) {
        throw_error();
      }
    }
    return std::shared_ptr<sqlite3_stmt>{prepared, sqlite3_finalize};
  };
  const std::shared_ptr<sqlite3_stmt> statement = prepare_next();
  if (!statement) throw BadInput{"the SQL is empty"};
  if (!sqlite3_stmt_readonly(statement.get())) {
    throw BadInput{"a recording is read-only: give a SELECT statement"};
  }
  if (prepare_next()) throw BadInput{"give one SQL statement at a time"};

  Rows rows;
  const int width = sqlite3_column_count(statement.get());
  for (int i = 0; i < width; ++i)
    rows.columns.emplace_back(sqlite3_column_name(statement.get(), i));
  rows.next = [this, statement, width]() -> std::optional<Row> {
    const int status = sqlite3_step(statement.get());
    if (status == SQLITE_DONE) return {};
    if (status != SQLITE_ROW) throw_error();
    Row row;
    for (int i = 0; i < width; ++i)
      row.push_back(to_cell(sqlite3_column_value(statement.get(), i)));
    return row;
  };
  return rows;
}

Rows Database::list_tables() const {
  std::vector<Row> rows;
  for (const auto& [name, table] : tables_) {
    std::vector<std::string_view> columns;
    for (const Column& column : table.columns()) columns.push_back(column.name);
    rows.push_back({std::string{name}, static_cast<std::int64_t>(table.row_count()),
                    fmt::format("{}", fmt::join(columns, ", "))});
  }
  return Rows::of({"table", "rows", "columns"}, std::move(rows));
}

Rows Database::list_columns(std::string_view table) const {
  const auto found = tables_.find(table);
  const std::optional<KnownEvent> known = find_known_event(table);
  if (found == tables_.end() && !known) {
    const std::string error = fmt::format("no such table: {}", table);
    throw BadInput{error + advice_on(error)};
  }
  std::vector<Row> rows;
  for (const Column& column : found != tables_.end() ? found->second.columns() : known->columns) {
    rows.push_back({column.name, sql_name(column.type)});
  }
  return Rows::of({"column", "type"}, std::move(rows));
}

void Database::throw_error() const {
  const int status = sqlite3_errcode(connection_.get());
  const std::string_view error = sqlite3_errmsg(connection_.get());
  if (status == SQLITE_NOMEM || status == SQLITE_FULL || status == SQLITE_IOERR) {
    throw std::runtime_error{fmt::format("the query failed: {}", error)};
  }
  throw BadInput{fmt::format("bad SQL: {}{}", printable(error), advice_on(error))};
}

std::string Database::advice_on(std::string_view error) const {
  if (error.starts_with(no_table)) {
    const std::string ending = fmt::format(".{}", error.substr(no_table.size()));
    std::vector<std::string_view> names = known_event_names();
    for (const auto& [name, table] : tables_) names.push_back(name);
    for (const std::string_view name : names) {
      if (name == ending.substr(1) || name.ends_with(ending)) {
        return fmt::format(" (write \"{}\", with the double quotes)", printable(name));
      }
    }
    return " (--tables lists them)";
  }
  if (error.starts_with("no such column: ")) {
    return " (--columns TABLE lists them; text goes in single quotes)";
  }
  if (sqlite3_strlike("near \"when\":%", std::string{error}.c_str(), 0) == 0) {
    return " (as a column, \"when\" needs its double quotes)";
  }
  return "";
}

}  // namespace tenure::tool
