#include "telemetry/flight/chunk_queue.hpp"

#include <algorithm>
#include <utility>

namespace tenure::flight {

ChunkQueue::ChunkQueue(std::size_t chunk_bytes, Encoder preface)
    : chunk_bytes_{chunk_bytes}, preface_{std::move(preface)}, builder_{make_schema()} {}

std::vector<std::string> ChunkQueue::take(bool even_if_idle) {
  if (has_events_ || lost_events_ > 0 || even_if_idle) finish_chunk();
  return std::exchange(full_chunks_, {});
}

void ChunkQueue::finish_chunk() {
  preface_(builder_);
  if (lost_events_ > 0) builder_.add(TypeId::data_loss, Clock::now(), lost_events_);
  full_chunks_.push_back(builder_.finish(std::min(max_repeated_bytes, chunk_bytes_ / 2)));
  lost_events_ = 0;
  has_events_ = false;
}

}  // namespace tenure::flight
