// Chunks made byte by byte, for what Tenure's own writer never produces.
#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "telemetry/flight/chunk_builder.hpp"

namespace tenure::test {

using flight::Bytes;
using flight::FieldSchema;
using flight::Role;
using flight::Storage;
using flight::TypeId;
using flight::TypeSchema;

constexpr TypeId sample_event{100};
constexpr TypeId extra_type{101};

/// Offsets of the header's eight-byte fields.
enum class HeaderField { size = 8, start_ns = 32, start_ticks = 48, ticks_per_second = 56 };

inline void overwrite(std::string& chunk, HeaderField field, std::uint64_t value) {
  chunk.replace(static_cast<std::size_t>(field), 8, Bytes{}.big_endian(value, 8).view());
}

/// A chunk with Tenure's types, `types` besides, and a record for each body.
inline std::string craft(const std::vector<TypeSchema>& types, const std::vector<Bytes>& bodies) {
  std::vector<TypeSchema> schema = flight::make_schema();
  schema.insert(schema.end(), types.begin(), types.end());
  std::string chunk = flight::ChunkBuilder{schema}.finish();
  for (const Bytes& body : bodies) chunk += body.as_record().view();
  overwrite(chunk, HeaderField::size, chunk.size());
  return chunk;
}

/// The event type whose table is `Sample`.
inline TypeSchema sample(std::initializer_list<FieldSchema> fields) {
  return {sample_event, "Sample", Role::event, fields};
}

/// The body of a record that holds one constant.
template <class... Values>
Bytes constant(TypeId type, std::uint64_t key, const Values&... values) {
  return Bytes{}.put(TypeId::constants, 0, 0, 0, 0, 1, type, 1, key, values...);
}

template <class... Values>
Bytes event(const Values&... values) {
  return Bytes{}.put(sample_event, values...);
}

}  // namespace tenure::test
