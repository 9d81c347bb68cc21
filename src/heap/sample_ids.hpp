// A sampled object is known by its identity hash, which moves with it. So following it takes no
// weak reference, and nothing is pinned.
#pragma once

#include <cstdint>

#include "base/mix.hpp"
#include "heap/page_heap.hpp"
#include "telemetry/events.hpp"

namespace tenure::gc {

/// A sample's hash is a number of 24 bits times an odd constant, which serves a table as well as
/// any. Only one other hash in 256 is like that, so a census need not list all objects with a hash.
namespace sample_hash {
constexpr std::uint32_t factor = 0x9e37'79b1;
constexpr std::uint32_t inverse = 0x0e8b'2f51;
constexpr std::uint32_t count = 1 << 24;
static_assert(factor * inverse == 1);
}  // namespace sample_hash

/// None for most objects that are no sample.
[[nodiscard]] inline SampleId sample_id_in(Header header) {
  if (!header.has_hash() || header.hash() * sample_hash::inverse >= sample_hash::count) return {};
  return SampleId{std::uint64_t{header.hash()} << 16 | header.type_index()};
}

/// For a new object, which no other thread has seen.
[[nodiscard]] inline SampleId mark_as_sample(Object object, PageHeap& heap) {
  heap.note_start(object);
  Header header = object.header();
  for (Address seed = object.start() ^ Clock::now().time_since_epoch().count(); !header.has_hash();
       ++seed) {
    header = header.with_hash(mix(seed) % sample_hash::count * sample_hash::factor);
  }
  object.set_header(header);
  return sample_id_in(header);
}

}  // namespace tenure::gc
