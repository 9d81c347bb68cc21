#include "recording/chunk.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

namespace tenure::tool {
namespace {

constexpr std::uint64_t metadata_id = 0;
constexpr std::uint64_t constants_id = 1;

// Any number of events may use one constant, so its size bounds the work that each can cause.
constexpr std::size_t max_constant_bytes = 256 * 1024;

// Holds every 64-bit integer exactly, on x86-64 and on AArch64.
using Wide = long double;

std::int64_t saturate(Wide value) {
  using Limits = std::numeric_limits<std::int64_t>;
  return static_cast<std::int64_t>(std::clamp<Wide>(value, Limits::min(), Limits::max()));
}

}  // namespace

ChunkHeader ChunkHeader::parse(std::string_view bytes) {
  if (!magic.starts_with(bytes.substr(0, magic.size()))) throw Malformed{"no chunk begins there"};
  if (bytes.size() < size) throw Malformed{"it is cut off inside a chunk's header"};
  Cursor cursor{bytes.substr(magic.size())};
  const auto next_long = [&] { return static_cast<std::int64_t>(cursor.big_endian(8)); };

  const std::uint64_t major = cursor.big_endian(2);
  const std::uint64_t minor = cursor.big_endian(2);
  if (major != 1 && major != 2) {
    throw Malformed{
        fmt::format("its format is {}.{}, and only 1.x and 2.x are read", major, minor)};
  }
  const std::int64_t chunk_bytes = next_long();
  if (std::cmp_less_equal(chunk_bytes, size)) throw Malformed{"a chunk was never flushed"};
  if (!std::in_range<std::uint32_t>(chunk_bytes)) throw Malformed{"a chunk claims 4 GiB or more"};
  next_long();  // Where the last constants are, and the metadata. Walking the records finds both,
  next_long();  // even in a chunk that is cut off.

  ChunkHeader header;
  header.chunk_bytes = static_cast<std::uint32_t>(chunk_bytes);
  header.start_ns = next_long();
  header.duration_ns = next_long();
  header.start_ticks = next_long();
  header.ticks_per_ns = static_cast<double>(next_long()) / 1e9;
  if (header.ticks_per_ns <= 0) throw Malformed{"a chunk's clock has no frequency"};
  header.is_finished = cursor.byte() == 0;
  return header;
}

template <class Visit>
void Chunk::for_each_record(Visit visit) {
  try {
    for (Cursor cursor{records_}; !cursor.rest().empty();) {
      const std::uint64_t size = Cursor{cursor}.varint();
      Cursor body{cursor.take(size)};
      body.varint();
      const std::uint64_t type_id = body.varint();
      visit(type_id, body);
    }
  } catch (const Malformed&) {
    damage_ = "a record has an impossible size";
  }
}

Chunk::Chunk(const ChunkHeader& header, std::string records, const Chunk* previous)
    : header_{header}, records_{std::move(records)} {
  read_metadata(previous);
  for_each_record([&](std::uint64_t type_id, Cursor body) {
    try {
      if (type_id == constants_id) {
        index_constants(body);
      } else if (const Type* type = metadata_->find(type_id); type_id != metadata_id && type) {
        index_event(*type, body);
      }
    } catch (const Malformed& error) {
      damage_ = error.what();
    }
  });
  for (auto& [type_id, pool] : pools_) std::ranges::stable_sort(pool, {}, &Constant::key);
}

void Chunk::read_metadata(const Chunk* previous) {
  // A later record repeats the types of the earlier ones.
  for_each_record([&](std::uint64_t type_id, Cursor body) {
    if (type_id == metadata_id) metadata_record_ = body.rest();
  });
  if (metadata_record_.empty()) throw Malformed{"a chunk has no metadata"};
  const bool is_unchanged = previous != nullptr && previous->metadata_record_ == metadata_record_;
  metadata_ =
      is_unchanged ? previous->metadata_ : std::make_shared<Metadata>(Cursor{metadata_record_});
}

void Chunk::index_constants(Cursor body) {
  body.varint();  // Start time.
  body.varint();  // Duration.
  body.varint();  // Distance to the previous record of constants.
  body.byte();    // Why it was written.
  for (std::size_t pools = body.count(); pools > 0; --pools) {
    const Type* type = metadata_->find(body.varint());
    if (type == nullptr) throw Malformed{"a constant has an undeclared type"};
    std::vector<Constant>& pool = pools_[type->id];
    for (std::size_t left = body.count(); left > 0; --left) {
      const std::uint64_t key = body.varint();
      const std::uint32_t offset = offset_of(body);
      skip_value(body, *type);
      if (offset_of(body) - offset > max_constant_bytes) throw Malformed{"a constant is too large"};
      pool.push_back({key, offset});
    }
  }
}

void Chunk::index_event(const Type& type, Cursor body) {
  if (!type.is_event) return;
  const std::uint32_t offset = offset_of(body);
  skip_value(body, type);
  events_[type.id].push_back(offset);
}

std::uint32_t Chunk::offset_of(Cursor cursor) const {
  return static_cast<std::uint32_t>(cursor.rest().data() - records_.data());
}

Cursor Chunk::at(std::uint32_t offset) const {
  return Cursor{std::string_view{records_}.substr(offset)};
}

std::optional<Cursor> Chunk::constant(const Type& type, std::uint64_t key) const {
  const auto pool = pools_.find(type.id);
  if (pool == pools_.end()) return {};
  const auto found = std::ranges::lower_bound(pool->second, key, {}, &Constant::key);
  if (found == pool->second.end() || found->key != key) return {};
  return at(found->offset);
}

std::int64_t Chunk::to_nanoseconds(std::int64_t value, TimeUnit unit) const {
  if (unit.nanoseconds != 0) return saturate(Wide(value) * Wide(unit.nanoseconds));
  // In doubles, as the JDK divides, so that totals agree with its tools to the nanosecond.
  const auto span = [&](Wide ticks) {
    return saturate(static_cast<double>(ticks) / header_.ticks_per_ns);
  };
  if (unit.meaning == TimeUnit::span) return span(Wide(value));
  return saturate(Wide(header_.start_ns) + Wide(span(Wide(value) - Wide(header_.start_ticks))));
}

}  // namespace tenure::tool
