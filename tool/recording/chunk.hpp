// A recording is a row of chunks. Each has its own types, constants and clock.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "recording/metadata.hpp"

namespace tenure::tool {

struct ChunkHeader {
  static constexpr std::size_t size = 68;
  static constexpr std::string_view magic{"FLR\0", 4};

  /// Throws `Malformed`.
  static ChunkHeader parse(std::string_view bytes);

  std::uint32_t chunk_bytes = 0;  ///< The header included.
  std::int64_t start_ns = 0;      ///< Since the Unix epoch.
  std::int64_t duration_ns = 0;
  std::int64_t start_ticks = 0;
  double ticks_per_ns = 1;
  bool is_finished = false;
};

/// A chunk's records, and an index of them. Only values that decode are indexed, so reading an
/// indexed value cannot fail.
class Chunk {
 public:
  /// `records` is what follows the header, and may stop short. Shares the types of `previous` if
  /// they are the same. Throws `Malformed` if the chunk's types cannot be read.
  Chunk(const ChunkHeader& header, std::string records, const Chunk* previous);
  Chunk(const Chunk&) = delete;
  Chunk& operator=(const Chunk&) = delete;

  [[nodiscard]] const ChunkHeader& header() const { return header_; }
  [[nodiscard]] const Metadata& metadata() const { return *metadata_; }
  /// Why records were left out, or empty if none was.
  [[nodiscard]] const std::string& damage() const { return damage_; }

  /// Where the events' fields begin, by type id.
  [[nodiscard]] const auto& events() const { return events_; }
  [[nodiscard]] Cursor at(std::uint32_t offset) const;
  [[nodiscard]] std::optional<Cursor> constant(const Type& type, std::uint64_t key) const;

  /// A span in nanoseconds, or an instant in nanoseconds since the Unix epoch. Saturates.
  [[nodiscard]] std::int64_t to_nanoseconds(std::int64_t value, TimeUnit unit) const;

 private:
  struct Constant {
    std::uint64_t key;
    std::uint32_t offset;
  };

  template <class Visit>
  void for_each_record(Visit visit);
  void read_metadata(const Chunk* previous);
  void index_constants(Cursor body);
  void index_event(const Type& type, Cursor body);
  [[nodiscard]] std::uint32_t offset_of(Cursor cursor) const;

  ChunkHeader header_;
  std::string records_;
  std::string_view metadata_record_;
  std::shared_ptr<const Metadata> metadata_;
  std::map<std::uint64_t, std::vector<std::uint32_t>> events_;
  std::map<std::uint64_t, std::vector<Constant>> pools_;  ///< By type id; each sorted by key.
  std::string damage_;
};

}  // namespace tenure::tool
