#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "telemetry/flight/bytes.hpp"
#include "telemetry/flight/schema.hpp"
#include "telemetry/sample_tray.hpp"

namespace tenure::flight {

/// Stands for a constant. Valid until the chunk is finished.
enum class Key : std::uint64_t {};

/// Builds chunks one after another. Each is a whole recording, with its own types and constants.
///
/// Invariant one-meaning: a key never stands for two values, because the JDK's reader lets a key
/// keep the value that it had in the previous chunk. Its views count two keys as two classes or
/// threads, so constants carry over from chunk to chunk until there are too many. Stacks are too
/// many from the start, and never do.
class ChunkBuilder {
 public:
  explicit ChunkBuilder(std::span<const TypeSchema> types);

  /// The values follow the event's schema.
  template <class... Values>
  void add(TypeId event, const Values&... values) {
    events_.raw(Bytes{}.put(event, values...).as_record().view());
  }

  /// A constant of a type that wraps one string.
  [[nodiscard]] Key text(TypeId pool, std::string_view value);
  [[nodiscard]] Key class_named(std::string_view name);
  [[nodiscard]] Key thread(const ThreadLabel& label);
  [[nodiscard]] Key this_thread() { return thread(ThreadLabel::of_this_thread()); }
  [[nodiscard]] Key stack(std::span<const gc::Frame* const> frames, bool is_truncated);
  [[nodiscard]] Key object_of_class(std::string_view name);

  [[nodiscard]] Instant start() const { return start_; }
  [[nodiscard]] std::size_t size() const { return events_.size() + constant_bytes_; }

  /// Returns the chunk, and begins the next one. Constants carry over if they fit in `kept_bytes`.
  [[nodiscard]] std::string finish(std::size_t kept_bytes = 0);

 private:
  struct Pool {
    std::map<std::string, Key, std::less<>> keys;
    std::size_t count = 0;
    Bytes entries;
  };

  template <class Encode>
  Key intern(TypeId type, std::string_view identity, Encode encode);
  [[nodiscard]] Key method_of(const gc::Frame& frame);
  [[nodiscard]] std::string_view encoding_of(const gc::Frame& frame);
  [[nodiscard]] Bytes constants_record() const;

  Bytes metadata_;
  Instant start_ = Clock::now();
  /// Fixed for the whole recording, so that setting the system's clock cannot reorder its events.
  Duration epoch_offset_ =
      std::chrono::system_clock::now().time_since_epoch() - start_.time_since_epoch();
  std::uint64_t keys_given_ = 0;
  std::map<TypeId, Pool> pools_;
  std::unordered_map<const gc::Frame*, Bytes> encoded_frames_;  // They last as long as their keys.
  std::size_t constant_bytes_ = 0;
  Bytes events_;
};

}  // namespace tenure::flight
