// Barriers: 20 million random old-to-young stores into 2 million vertices.
#include <tenure/tenure.hpp>

#include "bench/random.hpp"
#include "bench/yardstick.hpp"

namespace tenure::tool {
namespace {

struct Payload {
  std::int64_t value;
};

struct Vertex {
  Ref<Vertex> a;
  Ref<Vertex> b;
  Ref<Payload> payload;
  static constexpr auto references = fields(&Vertex::a, &Vertex::b, &Vertex::payload);
};

}  // namespace

Outcome run_graph(Heap& /*heap*/, std::uint32_t scale, Progress& progress) {
  const std::uint32_t vertices = 2'000'000 * scale;
  const std::uint32_t updates = 20'000'000 * scale;
  Random random;
  Array<Ref<Vertex>>& all = *make_array<Ref<Vertex>>(vertices);
  for (std::uint32_t i = 0; i < vertices; ++i) {
    all[i] = make<Vertex>();
    all[i]->payload = make<Payload>(i);
  }
  for (std::uint32_t i = 0; i < vertices; ++i) {
    all[i]->a = all[random.below(vertices)];
    all[i]->b = all[random.below(vertices)];
  }
  std::int64_t sum = 0;
  for (std::uint32_t i = 0; i < updates; ++i) {
    Vertex* vertex = all[random.below(vertices)];
    sum += vertex->a->payload->value;
    vertex->payload = make<Payload>(i);
    if (i % 8 == 0) {
      vertex->a = vertex->b->b;
      progress.count(i, updates);
    }
  }
  return {{"checksum", sum}};
}

}  // namespace tenure::tool
