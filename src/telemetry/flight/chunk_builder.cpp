#include "telemetry/flight/chunk_builder.hpp"

#include <utility>

#include "telemetry/flight/metadata_record.hpp"

namespace tenure::flight {
namespace {

constexpr std::size_t header_bytes = 68;
constexpr std::size_t max_name_bytes = 4 * KiB;

}  // namespace

ChunkBuilder::ChunkBuilder(std::span<const TypeSchema> types) : metadata_{metadata_record(types)} {}

template <class Encode>
Key ChunkBuilder::intern(TypeId type, std::string_view identity, Encode encode) {
  Pool& pool = pools_[type];
  if (const auto known = pool.keys.find(identity); known != pool.keys.end()) return known->second;
  const Key key{++keys_given_};
  Bytes entry;
  encode(entry.put(key));
  pool.entries.raw(entry.view());
  ++pool.count;
  constant_bytes_ += entry.size();
  pool.keys.emplace(identity, key);
  return key;
}

Key ChunkBuilder::text(TypeId pool, std::string_view value) {
  return intern(pool, value, [&](Bytes& entry) { entry.put(value); });
}

Key ChunkBuilder::class_named(std::string_view name) {
  return intern(TypeId::object_class, name, [&](Bytes& entry) {
    // The JDK's views take a class that has no loader for the system's, and pass over its frames.
    const Key loader = intern(TypeId::class_loader, "",
                              [&](Bytes& only) { only.put(text(TypeId::symbol, "program")); });
    entry.put(text(TypeId::symbol, name.substr(0, max_name_bytes)), loader);
  });
}

Key ChunkBuilder::thread(const ThreadLabel& label) {
  return intern(TypeId::thread, std::to_string(label.id) + ' ' + label.name,
                [&](Bytes& entry) { entry.put(label.name, label.id, label.name, label.id); });
}

// The file stands for the class. The JDK's readers fail on a descriptor with no parentheses.
Key ChunkBuilder::method_of(const gc::Frame& frame) {
  const std::string function = frame.function.substr(0, max_name_bytes);
  return intern(TypeId::method, frame.file + '/' + function, [&](Bytes& entry) {
    entry.put(class_named(frame.file), text(TypeId::symbol, function), text(TypeId::symbol, "()V"),
              /*modifiers=*/0, /*hidden=*/false);
  });
}

std::string_view ChunkBuilder::encoding_of(const gc::Frame& frame) {
  if (const auto known = encoded_frames_.find(&frame); known != encoded_frames_.end())
    return known->second.view();
  constexpr std::uint32_t unknown_line = -1;
  Bytes encoded;
  encoded.put(method_of(frame), frame.line > 0 ? frame.line : unknown_line, /*bytecodeIndex=*/0,
              text(TypeId::frame_type, frame.is_inlined ? "Inlined" : "Native"));
  return (encoded_frames_[&frame] = std::move(encoded)).view();
}

Key ChunkBuilder::stack(std::span<const gc::Frame* const> frames, bool is_truncated) {
  Bytes identity;
  identity.put(is_truncated)
      .raw({reinterpret_cast<const char*>(frames.data()), frames.size_bytes()});
  return intern(TypeId::stack_trace, identity.view(), [&](Bytes& entry) {
    entry.put(is_truncated, frames.size());
    for (const gc::Frame* frame : frames) entry.raw(encoding_of(*frame));
  });
}

Key ChunkBuilder::object_of_class(std::string_view name) {
  return intern(TypeId::old_object, name, [&](Bytes& entry) {
    entry.put(class_named(name), /*description=*/"", /*referrer=*/Key{});
  });
}

Bytes ChunkBuilder::constants_record() const {
  Bytes pools;
  std::size_t pool_count = 0;
  for (const auto& [type, pool] : pools_) {
    if (pool.count == 0) continue;  // The JDK refuses an empty pool.
    pools.put(type, pool.count).raw(pool.entries.view());
    ++pool_count;
  }
  constexpr int no_earlier_record = 0;
  constexpr int ordinary_kind = 0;
  return Bytes{}
      .put(TypeId::constants, start_, Duration{}, no_earlier_record, ordinary_kind, pool_count)
      .raw(pools.view())
      .as_record();
}

std::string ChunkBuilder::finish(std::size_t kept_bytes) {
  const Instant end = Clock::now();
  const Bytes constants = constants_record();
  const std::size_t constants_offset = header_bytes + metadata_.size();
  const auto nanoseconds = [](Duration span) { return static_cast<std::uint64_t>(span.count()); };
  constexpr std::uint64_t finished_with_varints = 1;

  Bytes chunk;
  chunk.raw({"FLR\0", 4}).big_endian(2, 2).big_endian(1, 2);  // Version 2.1.
  chunk.big_endian(constants_offset + constants.size() + events_.size(), 8);
  chunk.big_endian(constants_offset, 8);
  chunk.big_endian(header_bytes, 8);  // Where the metadata is.
  chunk.big_endian(nanoseconds(start_.time_since_epoch() + epoch_offset_), 8);
  chunk.big_endian(nanoseconds(end - start_), 8);
  chunk.big_endian(nanoseconds(start_.time_since_epoch()), 8);  // A tick is a nanosecond.
  chunk.big_endian(std::nano::den, 8);
  chunk.big_endian(finished_with_varints, 4);
  chunk.raw(metadata_.view()).raw(constants.view()).raw(events_.view());

  start_ = end;
  events_ = {};
  constant_bytes_ -= std::exchange(pools_[TypeId::stack_trace], {}).entries.size();
  if (constant_bytes_ > kept_bytes) {
    pools_.clear();
    encoded_frames_.clear();
    constant_bytes_ = 0;
  }
  return std::move(chunk).release();
}

}  // namespace tenure::flight
