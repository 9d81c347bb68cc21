// The cost of one allocation, load and store under each collector, beside code with no collector.
// Each iteration does a batch, and the `each` column is the time of one.
#include <benchmark/benchmark.h>

#include <cstddef>
#include <cstdlib>
#include <string>
#include <tenure/tenure.hpp>
#include <vector>

namespace {

// Small enough for a batch of nodes to stay in the first-level cache.
constexpr std::size_t batch = 512;
constexpr std::size_t heap_bytes = std::size_t{64} << 20;

struct Node {
  tenure::Ref<Node> next;
  long value = 0;
  static constexpr auto references = tenure::fields(&Node::next);
};

struct RawNode {
  RawNode* next = nullptr;
  long value = 0;
};

template <class Batch>
void time_batches(benchmark::State& state, Batch run_batch) {
  for ([[maybe_unused]] auto iteration : state) {
    run_batch();
    benchmark::ClobberMemory();
  }
  using benchmark::Counter;
  state.counters["each"] = Counter(batch, Counter::kIsIterationInvariantRate | Counter::kInvert);
}

template <class Allocate>
void time_allocations(benchmark::State& state, Allocate allocate) {
  time_batches(state, [&] {
    for (std::size_t i = 0; i < batch; ++i) benchmark::DoNotOptimize(allocate(i));
  });
}

// The floor: a bounds check and an addition, through as much memory as the heap has.
void allocate_bump_pointer(benchmark::State& state) {
  struct Cell {
    std::size_t header = sizeof(Cell);
    RawNode node;
  };
  std::vector<Cell> arena(heap_bytes / sizeof(Cell));
  Cell* top = arena.data();
  Cell* const limit = top + arena.size();
  time_allocations(state, [&](std::size_t) {
    if (top == limit) top = arena.data();
    return new (top++) Cell;
  });
}

// Includes the free(), as the collectors' figures include their collections.
void allocate_malloc(benchmark::State& state) {
  std::vector<void*> blocks(batch);
  time_allocations(state, [&](std::size_t i) {
    std::free(blocks[i]);
    blocks[i] = std::malloc(sizeof(RawNode));
    return new (blocks[i]) RawNode;
  });
  for (void* block : blocks) std::free(block);
}

template <class Slot>
void time_loads(benchmark::State& state, const Slot* slots) {
  time_batches(state, [slots] {
    for (std::size_t i = 0; i < batch; ++i) benchmark::DoNotOptimize(&*slots[i]);
  });
}

template <class Slot, class Target>
void time_stores(benchmark::State& state, Slot* slots, Target* target) {
  time_batches(state, [slots, target] {
    for (std::size_t i = 0; i < batch; ++i) {
      slots[i] = target;
      benchmark::ClobberMemory();  // Keeps raw stores from being merged into vector ones.
    }
  });
}

void load_raw(benchmark::State& state) {
  RawNode node;
  time_loads(state, std::vector<RawNode*>(batch, &node).data());
}

void store_raw(benchmark::State& state) {
  RawNode node;
  time_stores(state, std::vector<RawNode*>(batch).data(), &node);
}

tenure::Ref<Node>* filled_slots() {
  auto& slots = *tenure::make_array<tenure::Ref<Node>>(batch);
  for (auto& slot : slots) slot = tenure::make<Node>();
  return slots.data();
}

void allocate(benchmark::State& state) {
  time_allocations(state, [](std::size_t) { return tenure::make<Node>(); });
}

void load(benchmark::State& state) { time_loads(state, filled_slots()); }

void store(benchmark::State& state) { time_stores(state, filled_slots(), tenure::make<Node>()); }

void copy(benchmark::State& state) {
  time_batches(
      state, [to = filled_slots(), from = filled_slots()] { tenure::copy_slots(to, from, batch); });
}

void register_for_each_collector(const std::string& name, void (*run)(benchmark::State&)) {
  for (const char* collector : {"serial", "parallel", "regional", "concurrent"}) {
    benchmark::RegisterBenchmark((name + "/" + collector).c_str(), [=](benchmark::State& state) {
      tenure::Options options;
      options.set("collector", collector);
      options.heap = heap_bytes;
      const tenure::Heap heap{options};
      run(state);
    });
  }
}

}  // namespace

int main(int count, char** arguments) {
  benchmark::Initialize(&count, arguments);
  if (benchmark::ReportUnrecognizedArguments(count, arguments)) return 2;
  benchmark::RegisterBenchmark("allocate/bump-pointer", allocate_bump_pointer);
  benchmark::RegisterBenchmark("allocate/malloc", allocate_malloc);
  register_for_each_collector("allocate", allocate);
  benchmark::RegisterBenchmark("load/raw", load_raw);
  register_for_each_collector("load", load);
  benchmark::RegisterBenchmark("store/raw", store_raw);
  register_for_each_collector("store", store);
  register_for_each_collector("copy", copy);
  benchmark::RunSpecifiedBenchmarks();
}
