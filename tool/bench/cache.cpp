// Sharing: four threads copy the lists of one table, and put some of the copies back.
#include <atomic>
#include <tenure/tenure.hpp>

#include "bench/crew.hpp"
#include "bench/random.hpp"
#include "bench/yardstick.hpp"

namespace tenure::tool {
namespace {
namespace cache {

constexpr std::uint32_t threads = 4;
constexpr std::uint32_t list_length = 8;

struct Cell {
  Ref<Cell> next;
  std::int64_t value;
  static constexpr auto references = fields(&Cell::next);
};

using Table = Array<Ref<Cell>>;

// Threads race on the table's slots, but a list and its reversed copy have the same total. So the
// sum does not depend on who wins.
std::int64_t serve(Table& table, Random random, std::uint32_t requests, Progress* progress) {
  const auto slots = static_cast<std::uint32_t>(table.size());
  std::int64_t sum = 0;
  for (std::uint32_t i = 0; i < requests; ++i) {
    const std::uint32_t slot = random.below(slots);
    Cell* copy = nullptr;
    for (const Cell* cell = table[slot]; cell != nullptr; cell = cell->next) {
      copy = make<Cell>(copy, cell->value);
      sum += copy->value;
    }
    if (i % 4 == 0) table[slot] = copy;
    if (progress != nullptr) progress->count(i, requests);
  }
  return sum;
}

}  // namespace cache
}  // namespace

Outcome run_cache(Heap& heap, std::uint32_t scale, Progress& progress) {
  using cache::Cell;
  const std::uint32_t slots = 250'000 * scale;
  const std::uint32_t requests = 4'000'000 * scale;
  const Root<cache::Table> table = make_array<Ref<Cell>>(slots);
  for (std::uint32_t slot = 0; slot < slots; ++slot) {
    Cell* list = nullptr;
    for (std::uint32_t i = 0; i < cache::list_length; ++i) list = make<Cell>(list, slot + i);
    (*table)[slot] = list;
  }
  std::atomic<std::int64_t> sum = 0;
  Crew crew{heap};
  for (std::uint32_t thread = 0; thread < cache::threads; ++thread) {
    crew.start([&, thread] {
      sum += cache::serve(*table, Random{thread}, requests, thread == 0 ? &progress : nullptr);
    });
  }
  crew.join();
  return {{"checksum", sum.load()}};
}

}  // namespace tenure::tool
