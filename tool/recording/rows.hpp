// A query's result, and the ways to print it.
#pragma once

#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "recording/event_table.hpp"

namespace tenure::tool {

using Row = std::vector<Cell>;

/// Rows are made one at a time, so a result may be larger than memory.
struct Rows {
  std::vector<std::string> columns;
  std::function<std::optional<Row>()> next;

  static Rows of(std::vector<std::string> columns, std::vector<Row> rows);
};

enum class Format { table, csv, json };

void print_rows(const Rows& rows, Format format, std::ostream& out);

}  // namespace tenure::tool
