// Shows event tables to SQLite.
#pragma once

#include <sqlite3.h>

#include <string_view>

#include "recording/event_table.hpp"

namespace tenure::tool {

/// Returns false if SQLite refuses the name. `table` must outlive the connection.
[[nodiscard]] bool add_virtual_table(sqlite3* connection, std::string_view name, EventTable& table);

[[nodiscard]] const char* sql_name(ColumnType type);
[[nodiscard]] Cell to_cell(sqlite3_value* value);
void set_result(sqlite3_context* context, const Cell& cell);

}  // namespace tenure::tool
