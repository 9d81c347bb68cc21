#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "telemetry/flight/bytes.hpp"
#include "telemetry/flight/schema.hpp"

namespace tenure::flight {

/// Stands for a constant in the events of one chunk.
enum class Key : std::uint64_t {};

/// Builds chunks one after another. Each is a whole recording, with its own types and constants.
///
/// Invariant fresh-keys: no key is given out twice, because the JDK's reader lets a key keep the
/// value that it had in the previous chunk.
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
  [[nodiscard]] Key this_thread();

  [[nodiscard]] Instant start() const { return start_; }
  /// Of the events and constants so far.
  [[nodiscard]] std::size_t size() const;

  /// Returns the chunk, and begins the next one.
  [[nodiscard]] std::string finish();

 private:
  struct Pool {
    std::map<std::string, Key, std::less<>> keys;
    std::size_t count = 0;
    Bytes entries;
  };

  template <class Encode>
  Key intern(TypeId type, std::string_view identity, Encode encode);
  [[nodiscard]] Bytes constants_record() const;

  Bytes metadata_;
  Instant start_ = Clock::now();
  /// Fixed for the whole recording, so that setting the system's clock cannot reorder its events.
  Duration epoch_offset_ =
      std::chrono::system_clock::now().time_since_epoch() - start_.time_since_epoch();
  std::uint64_t keys_given_ = 0;
  std::map<TypeId, Pool> pools_;
  Bytes events_;
};

}  // namespace tenure::flight
