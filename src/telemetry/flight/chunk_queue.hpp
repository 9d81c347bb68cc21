#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <new>
#include <string>
#include <vector>

#include "telemetry/flight/chunk_builder.hpp"

namespace tenure::flight {

/// Holds events in memory, as chunks of bounded size, until the writer takes them. If the writer
/// falls far behind, events are counted and dropped: the program never waits for the disk.
class ChunkQueue {
 public:
  using Encoder = std::function<void(ChunkBuilder&)>;

  /// `preface` adds what every chunk must hold, since any chunk may become the file's first.
  ChunkQueue(std::size_t chunk_bytes, Encoder preface);

  template <class Encode>
  void add(Encode encode) noexcept {
    if (full_chunks_.size() * chunk_bytes_ >= max_queued_bytes) {
      ++lost_events_;
      return;
    }
    try {
      has_events_ = true;
      encode(builder_);
      if (builder_.size() >= chunk_bytes_) finish_chunk();
    } catch (const std::bad_alloc&) {
      ++lost_events_;
    }
  }

  void count_lost(std::size_t events) { lost_events_ += events; }

  [[nodiscard]] bool has_full_chunk() const { return !full_chunks_.empty(); }

  /// All that is queued. With `even_if_idle`, at least one chunk, which marks how far time has got.
  [[nodiscard]] std::vector<std::string> take(bool even_if_idle);

 private:
  static constexpr std::size_t max_queued_bytes = 16 * MiB;
  static constexpr std::size_t max_repeated_bytes = 32 * KiB;

  void finish_chunk();

  std::size_t chunk_bytes_;
  Encoder preface_;
  ChunkBuilder builder_;
  bool has_events_ = false;
  std::uint64_t lost_events_ = 0;
  std::vector<std::string> full_chunks_;
};

}  // namespace tenure::flight
