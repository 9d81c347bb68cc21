#include "recording/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "recording/describe.hpp"

namespace tenure::tool {
namespace {

constexpr std::size_t rows_that_set_widths = 1000;
constexpr std::size_t max_padded_width = 80;

bool is_text(const Cell& cell) { return std::holds_alternative<std::string>(cell); }

std::string to_text(const Cell& cell) {
  if (const auto* integer = std::get_if<std::int64_t>(&cell)) return fmt::to_string(*integer);
  if (const auto* real = std::get_if<double>(&cell)) return fmt::to_string(*real);
  return is_text(cell) ? std::get<std::string>(cell) : "";
}

std::size_t count_characters(std::string_view utf8) {
  return static_cast<std::size_t>(
      std::ranges::count_if(utf8, [](char byte) { return (byte & 0xc0) != 0x80; }));
}

struct ColumnLayout {
  std::size_t width = 0;
  bool is_numeric = false;
};

void print_aligned(const Row& row, const std::vector<ColumnLayout>& layout, std::ostream& out) {
  std::string line;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const std::string text = printable(to_text(row[i]));
    const std::string gap(layout[i].width - std::min(layout[i].width, count_characters(text)), ' ');
    line += (layout[i].is_numeric ? gap + text : text + gap) + "  ";
  }
  line.erase(line.find_last_not_of(' ') + 1);
  out << line << '\n';
}

void print_table(const Rows& rows, std::ostream& out) {
  std::vector<Row> first_rows{Row(rows.columns.begin(), rows.columns.end())};
  std::optional<Row> row = rows.next();
  for (; row && first_rows.size() < rows_that_set_widths; row = rows.next()) {
    first_rows.push_back(std::move(*row));
  }
  std::vector<ColumnLayout> layout(rows.columns.size());
  for (const Row& sample : first_rows) {
    for (std::size_t i = 0; i < layout.size(); ++i) {
      const std::size_t width = count_characters(printable(to_text(sample[i])));
      layout[i].width = std::clamp(width, layout[i].width, max_padded_width);
      layout[i].is_numeric |= width > 0 && !is_text(sample[i]);
    }
  }
  for (const Row& sample : first_rows) print_aligned(sample, layout, out);
  for (; row && out; row = rows.next()) print_aligned(*row, layout, out);
}

std::string to_csv(const Cell& cell) {
  std::string text = to_text(cell);
  if (!is_text(cell)) return text;
  // A spreadsheet would run this as a formula.
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(text.begin(), '\'');
  if (!text.empty() && text.find_first_of("\",;\t\r\n") == std::string::npos) return text;
  std::string quoted{'"'};
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

void print_csv(const Rows& rows, std::ostream& out) {
  std::optional<Row> row = Row(rows.columns.begin(), rows.columns.end());
  // A query that fails at once should leave no heading behind.
  for (std::optional<Row> next = rows.next(); row && out;) {
    const char* separator = "";
    for (const Cell& cell : *row) out << std::exchange(separator, ",") << to_csv(cell);
    out << '\n';
    row = std::move(next);
    next = row ? rows.next() : std::nullopt;
  }
}

std::string to_json(const Cell& cell) {
  nlohmann::json value;
  if (const auto* integer = std::get_if<std::int64_t>(&cell)) value = *integer;
  if (const auto* real = std::get_if<double>(&cell)) value = *real;
  if (is_text(cell)) value = std::get<std::string>(cell);
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// A join can give two columns one name, and an object can hold only one of them.
std::vector<std::string> unique_keys(const std::vector<std::string>& columns) {
  std::vector<std::string> keys;
  std::set<std::string> taken;
  for (const std::string& column : columns) {
    std::string key = column;
    for (int copy = 2; !taken.insert(key).second; ++copy) key = fmt::format("{}:{}", column, copy);
    keys.push_back(to_json(key));
  }
  return keys;
}

void print_json(const Rows& rows, std::ostream& out) {
  const std::vector<std::string> keys = unique_keys(rows.columns);
  std::optional<Row> row = rows.next();
  out << '[';
  for (const char* separator = "\n  {"; row && out; row = rows.next()) {
    out << std::exchange(separator, ",\n  {");
    for (std::size_t i = 0; i < keys.size(); ++i) {
      out << (i == 0 ? "" : ", ") << keys[i] << ": " << to_json((*row)[i]);
    }
    out << '}';
  }
  out << "\n]\n";
}

}  // namespace

Rows Rows::of(std::vector<std::string> columns, std::vector<Row> rows) {
  return {std::move(columns), [all = std::move(rows), position = std::size_t{0}]() mutable {
            return position < all.size() ? std::optional{all[position++]} : std::nullopt;
          }};
}

void print_rows(const Rows& rows, Format format, std::ostream& out) {
  switch (format) {
    case Format::table: print_table(rows, out); break;
    case Format::csv: print_csv(rows, out); break;
    case Format::json: print_json(rows, out); break;
  }
  if (!out.flush()) throw std::runtime_error{"cannot write the result"};
}

}  // namespace tenure::tool
