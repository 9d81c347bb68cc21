#include "recording/event_table.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "recording/describe.hpp"

namespace tenure::tool {
namespace {

constexpr std::size_t max_columns = 500;
constexpr std::size_t max_members = 16;
constexpr std::size_t max_cell_bytes = 1 << 20;

ColumnType type_of(const Field& field) {
  if (field.is_array) return ColumnType::text;
  switch (field.type->kind) {
    case Kind::float32:
    case Kind::float64: return ColumnType::real;
    case Kind::string:
    case Kind::structure: return ColumnType::text;
    default: return ColumnType::integer;
  }
}

bool has_a_column_per_member(const Field& field) {
  const Type& type = *field.type;
  return type.kind == Kind::structure && !type.is_wrapper && !field.is_pooled && !field.is_array &&
         !type.fields.empty() && type.fields.size() <= max_members;
}

struct IgnoringCase {
  bool operator()(const std::string& left, const std::string& right) const {
    return sqlite3_stricmp(left.c_str(), right.c_str()) < 0;
  }
};

/// As in SQL, 3 equals 3.0.
std::size_t hash_of(const Cell& cell) {
  const auto* integer = std::get_if<std::int64_t>(&cell);
  return integer ? hash_of(static_cast<double>(*integer)) : std::hash<Cell>{}(cell);
}

}  // namespace

EventTable::EventTable(const Events& events) : events_{&events} {
  std::set<std::string, IgnoringCase> names;
  const auto add = [&](Column column) {
    if (columns_.size() < max_columns && names.insert(column.name).second) {
      columns_.push_back(std::move(column));
    }
  };
  for (const Type* declaration : events.declarations()) {
    for (const Field& field : declaration->fields) {
      if (!has_a_column_per_member(field)) {
        add({std::string{field.name}, type_of(field), field.name, {}});
        continue;
      }
      for (const Field& member : field.type->fields) {
        add({fmt::format("{}.{}", field.name, member.name), type_of(member), field.name,
             member.name});
      }
    }
  }
}

Cell EventTable::cell(std::size_t row, std::size_t column) const {
  const Column& place = columns_[column];
  Value value = (*events_)[row][place.field];
  if (!place.member.empty()) value = value[place.member];

  if (place.type == ColumnType::text) {
    return value.is_null() ? Cell{} : describe(value, max_cell_bytes);
  }
  if (const auto integer = value.integer()) return *integer;
  if (const auto real = value.real()) return *real;
  return {};
}

std::span<const EventTable::IndexEntry> EventTable::candidates(std::size_t column,
                                                               const Cell& wanted) {
  std::vector<IndexEntry>& index = indexes_[column];
  if (index.empty()) {
    index.reserve(row_count());
    for (std::size_t row = 0; row < row_count(); ++row) {
      index.push_back({hash_of(cell(row, column)), row});
    }
    std::ranges::stable_sort(index, {}, &IndexEntry::hash);
  }
  const std::size_t hash = hash_of(wanted);
  return {std::ranges::lower_bound(index, hash, {}, &IndexEntry::hash),
          std::ranges::upper_bound(index, hash, {}, &IndexEntry::hash)};
}

}  // namespace tenure::tool
