#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "recording/event_table.hpp"
#include "recording/recording.hpp"
#include "recording/rows.hpp"

struct sqlite3;

namespace tenure::tool {

/// A recording as a read-only SQLite database with one table per event type. A type of the JDK or
/// of Tenure that the recording does not declare has no rows, so one query suits many files.
class Database {
 public:
  /// The recording must outlive the database, and the database its results.
  explicit Database(const Recording& recording);

  /// Runs one statement. Bad SQL throws `BadInput`, here or when a row is fetched.
  [[nodiscard]] Rows query(const std::string& sql);

  /// Each table's name, number of rows and columns.
  [[nodiscard]] Rows list_tables() const;
  /// The name and type of each column of one table. Throws `BadInput` if there is no such table.
  [[nodiscard]] Rows list_columns(std::string_view table) const;

 private:
  void add_table(std::string_view name, const Events& events);
  /// Returns whether `name` is a known event type that had no table, and now has an empty one.
  bool add_undeclared_table(std::string_view name);
  [[noreturn]] void throw_error() const;
  [[nodiscard]] std::string advice_on(std::string_view error) const;

  std::map<std::string_view, EventTable> tables_;
  std::map<std::string_view, EventTable> undeclared_;  ///< Those that statements have asked for.
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace tenure::tool
