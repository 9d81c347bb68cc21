#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "recording/recording.hpp"

namespace tenure::tool {

using Cell = std::variant<std::monostate, std::int64_t, double, std::string>;

enum class ColumnType { integer, real, text };

/// A field of an event, or a member of a structure that the event holds inline.
struct Column {
  std::string name;
  ColumnType type;
  std::string_view field;
  std::string_view member;
};

/// The events of one name as rows and columns. It copies nothing: a stack trace that a million
/// events share is spelled out only for the rows that ask.
class EventTable {
 public:
  struct IndexEntry {
    std::size_t hash;
    std::size_t row;
  };

  explicit EventTable(const Events& events);
  /// With no rows.
  explicit EventTable(std::vector<Column> columns) : columns_{std::move(columns)} {}

  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  [[nodiscard]] std::size_t row_count() const { return events_ != nullptr ? events_->size() : 0; }
  [[nodiscard]] Cell cell(std::size_t row, std::size_t column) const;

  /// An index finds text byte for byte, so it cannot serve a statement that compares it otherwise.
  void allow_text_indexes(bool allows) { allows_text_indexes_ = allows; }
  [[nodiscard]] bool can_index(std::size_t column) const {
    return allows_text_indexes_ || columns_[column].type != ColumnType::text;
  }
  /// Every row whose cell equals `wanted`, and perhaps others. The first call indexes the column.
  [[nodiscard]] std::span<const IndexEntry> candidates(std::size_t column, const Cell& wanted);

 private:
  const Events* events_ = nullptr;
  bool allows_text_indexes_ = true;
  std::vector<Column> columns_;
  std::map<std::size_t, std::vector<IndexEntry>> indexes_;  ///< By column; each sorted by hash.
};

}  // namespace tenure::tool
