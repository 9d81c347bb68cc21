#include "recording/virtual_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <memory>
#include <new>
#include <optional>
#include <string>

namespace tenure::tool {
namespace {

constexpr int no_column = -1;

struct Table : sqlite3_vtab {
  EventTable* events;
};

/// Passes over every row, or over the candidates that an index gave.
struct Scan : sqlite3_vtab_cursor {
  std::optional<std::span<const EventTable::IndexEntry>> candidates;
  std::size_t position = 0;

  [[nodiscard]] EventTable& table() const { return *static_cast<Table*>(pVtab)->events; }
  [[nodiscard]] std::size_t size() const {
    return candidates ? candidates->size() : table().row_count();
  }
  [[nodiscard]] std::size_t row() const {
    return candidates ? (*candidates)[position].row : position;
  }
};

Scan& as_scan(sqlite3_vtab_cursor* cursor) { return *static_cast<Scan*>(cursor); }

/// No exception may pass through SQLite.
template <class Work>
int status_of(Work work) {
  try {
    work();
    return SQLITE_OK;
  } catch (const std::bad_alloc&) {
    return SQLITE_NOMEM;
  }
}

std::string quoted_name(std::string_view name) {
  char* escaped = sqlite3_mprintf("\"%w\"", std::string{name}.c_str());
  if (escaped == nullptr) throw std::bad_alloc{};
  return std::unique_ptr<char, void (*)(void*)>{escaped, sqlite3_free}.get();
}

int connect(sqlite3* connection, void* table, int, const char* const*, sqlite3_vtab** out, char**) {
  int declared = SQLITE_OK;
  const int status = status_of([&] {
    auto* events = static_cast<EventTable*>(table);
    std::vector<std::string> columns;
    for (const Column& column : events->columns()) {
      columns.push_back(fmt::format("{} {}", quoted_name(column.name), sql_name(column.type)));
    }
    const std::string schema = fmt::format("CREATE TABLE events({})", fmt::join(columns, ", "));
    declared = sqlite3_declare_vtab(connection, schema.c_str());
    if (declared == SQLITE_OK) *out = new Table{{}, events};
  });
  return status == SQLITE_OK ? declared : status;
}

int disconnect(sqlite3_vtab* table) {
  delete static_cast<Table*>(table);
  return SQLITE_OK;
}

/// SQLite builds no index on a virtual table, so without this a join would take quadratic time.
int choose_index(sqlite3_vtab* table, sqlite3_index_info* plan) {
  plan->idxNum = no_column;
  const EventTable& events = *static_cast<Table*>(table)->events;
  plan->estimatedRows = static_cast<sqlite3_int64>(events.row_count());
  int chosen = -1;
  const std::vector<Column>& columns = events.columns();
  for (int i = 0; i < plan->nConstraint; ++i) {
    const auto& constraint = plan->aConstraint[i];
    // SQLite checks an IN that an index serves as `=`, without its list's collation and affinity.
    const bool is_equality = constraint.usable && constraint.op == SQLITE_INDEX_CONSTRAINT_EQ &&
                             sqlite3_vtab_in(plan, i, -1) == 0;
    // One pass finds a literal sooner than an index is built.
    sqlite3_value* literal = nullptr;
    sqlite3_vtab_rhs_value(plan, i, &literal);
    if (!is_equality || literal != nullptr || constraint.iColumn < 0) continue;
    if (!events.can_index(static_cast<std::size_t>(constraint.iColumn))) continue;
    // Numbers, such as ids, tell rows apart better than names do.
    if (chosen < 0 || columns[static_cast<std::size_t>(plan->idxNum)].type == ColumnType::text) {
      chosen = i;
      plan->idxNum = constraint.iColumn;
    }
  }
  if (chosen >= 0) {
    plan->aConstraintUsage[chosen].argvIndex = 1;
    plan->estimatedRows = 2;
  }
  plan->estimatedCost = static_cast<double>(plan->estimatedRows) + (chosen < 0 ? 10 : 0);
  return SQLITE_OK;
}

int start_scan(sqlite3_vtab_cursor* cursor, int column, const char*, int, sqlite3_value** values) {
  Scan& scan = as_scan(cursor);
  scan.position = 0;
  scan.candidates.reset();
  if (column == no_column) return SQLITE_OK;
  return status_of([&] {
    const auto index = static_cast<std::size_t>(column);
    const Cell wanted = to_cell(values[0]);
    // Between text and numbers, SQLite's own conversions decide what is equal.
    const bool is_text = scan.table().columns()[index].type == ColumnType::text;
    if (std::holds_alternative<std::monostate>(wanted)) {
      scan.candidates.emplace();
    } else if (is_text == std::holds_alternative<std::string>(wanted)) {
      scan.candidates = scan.table().candidates(index, wanted);
    }
  });
}

constexpr sqlite3_module make_module() {
  sqlite3_module module{};
  // With one function for both, SQLite would also list the module itself as a table.
  module.xCreate = [](auto... arguments) { return connect(arguments...); };
  module.xConnect = connect;
  module.xDisconnect = disconnect;
  module.xDestroy = disconnect;
  module.xBestIndex = choose_index;
  module.xFilter = start_scan;
  module.xOpen = [](sqlite3_vtab*, sqlite3_vtab_cursor** out) {
    return status_of([&] { *out = new Scan{}; });
  };
  module.xClose = [](sqlite3_vtab_cursor* cursor) {
    delete &as_scan(cursor);
    return SQLITE_OK;
  };
  module.xNext = [](sqlite3_vtab_cursor* cursor) {
    ++as_scan(cursor).position;
    return SQLITE_OK;
  };
  module.xEof = [](sqlite3_vtab_cursor* cursor) -> int {
    return as_scan(cursor).position >= as_scan(cursor).size();
  };
  module.xColumn = [](sqlite3_vtab_cursor* cursor, sqlite3_context* context, int column) {
    const Scan& scan = as_scan(cursor);
    return status_of([&] {
      set_result(context, scan.table().cell(scan.row(), static_cast<std::size_t>(column)));
    });
  };
  module.xRowid = [](sqlite3_vtab_cursor* cursor, sqlite3_int64* out) {
    *out = static_cast<sqlite3_int64>(as_scan(cursor).row()) + 1;
    return SQLITE_OK;
  };
  return module;
}

}  // namespace

bool add_virtual_table(sqlite3* connection, std::string_view name, EventTable& table) {
  static constexpr sqlite3_module module = make_module();
  const std::string module_name = fmt::format("events_{}", fmt::ptr(&table));
  const std::string create =
      fmt::format("CREATE VIRTUAL TABLE {} USING {}", quoted_name(name), module_name);
  return sqlite3_create_module(connection, module_name.c_str(), &module, &table) == SQLITE_OK &&
         sqlite3_exec(connection, create.c_str(), nullptr, nullptr, nullptr) == SQLITE_OK;
}

const char* sql_name(ColumnType type) {
  return type == ColumnType::integer ? "INTEGER" : type == ColumnType::real ? "REAL" : "TEXT";
}

Cell to_cell(sqlite3_value* value) {
  switch (sqlite3_value_type(value)) {
    case SQLITE_NULL: return {};
    case SQLITE_INTEGER: return std::int64_t{sqlite3_value_int64(value)};
    case SQLITE_FLOAT: return sqlite3_value_double(value);
    default:
      const auto* text = static_cast<const char*>(sqlite3_value_blob(value));
      return std::string{text, text + sqlite3_value_bytes(value)};
  }
}

void set_result(sqlite3_context* context, const Cell& cell) {
  if (const auto* integer = std::get_if<std::int64_t>(&cell)) {
    sqlite3_result_int64(context, *integer);
  } else if (const auto* real = std::get_if<double>(&cell)) {
    sqlite3_result_double(context, *real);
  } else if (const auto* text = std::get_if<std::string>(&cell)) {
    sqlite3_result_text64(context, text->data(), text->size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  }
}

}  // namespace tenure::tool
