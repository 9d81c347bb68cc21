#include "api/heap.hpp"

#include <fmt/format.h>

#include <array>
#include <memory>
#include <new>

#include <tenure/cpp/heap.hpp>

#include "api/errors.hpp"
#include "api/fork.hpp"
#include "collectors/concurrent/concurrent.hpp"
#include "collectors/generational/generational.hpp"
#include "collectors/regional/regional.hpp"
#include "inspection/server.hpp"
#include "platform/stack.hpp"
#include "runtime/attachment.hpp"
#include "runtime/runtimes.hpp"

using namespace tenure;
using namespace tenure::gc;

namespace {

// Spare addresses let a large object find a contiguous run.
constexpr std::array address_factors{4.0, 2.0, 1.0};

std::unique_ptr<Collector> make_moving_collector(Runtime& runtime) {
  const CollectorParts parts = runtime.collector_parts();
  switch (parts.plan.collector) {
    case CollectorKind::regional: return std::make_unique<RegionalCollector>(parts);
    case CollectorKind::concurrent: return std::make_unique<ConcurrentCollector>(parts);
    case CollectorKind::conservative:
      throw OptionError{
          "--collector: conservative is only for programs that were built for libgc; see `tenure "
          "run`"};
    default: return std::make_unique<GenerationalCollector>(parts);
  }
}

std::unique_ptr<tenure_heap> construct(const Plan& plan, const Topology& topology,
                                       tenure_heap::CollectorMaker make_collector) {
  const std::optional<std::size_t> limit = address_space_limit();
  // Under a limit, the rest of the process needs addresses too.
  for (const double factor : std::span{address_factors}.subspan(limit ? 1 : 0)) {
    try {
      return std::make_unique<tenure_heap>(plan, topology, factor, make_collector);
    } catch (const std::bad_alloc&) {
      continue;
    }
  }
  throw Failure{
      TENURE_OUT_OF_MEMORY,
      fmt::format("cannot reserve addresses for a heap of {} and its tables{}",
                  format_size(plan.max_heap_bytes),
                  limit ? "; the address-space limit (ulimit -v) is " + format_size(*limit) : "")};
}

[[gnu::noinline]] tenure_status await_collection(tenure_heap* heap, Effort effort) {
  return guarded([&] { blocking([&] { heap->admission().collect(effort); }); });
}

// The frames that wait are scanned, and their padding would show what earlier calls left there.
tenure_status collect(tenure_heap* heap, Effort effort) {
  wipe_returned_frames();
  return await_collection(heap, effort);
}

}  // namespace

tenure_heap::tenure_heap(const Plan& plan, const Topology& topology, double address_factor,
                         CollectorMaker make_collector)
    : Runtime{plan, topology, address_factor}, recorder{plan, TENURE_VERSION} {
  std::unique_ptr<Collector> made = make_collector(*this);
  ObjectGraph* const own_graph = made->own_graph();
  ObjectGraph& objects =
      own_graph != nullptr ? *own_graph : typed_graph.emplace(HeapView{heap(), roots(), *made});
  set_collector(std::move(made), objects);
}

Topology tenure_heap::topology_for(const Plan& plan) {
  const bool is_asked_for = plan.given.numa.has_value();
  return plan.numa ? Topology{NumaFacts::of_this_machine(is_asked_for)} : Topology{};
}

tenure_heap* tenure_heap::create(const Plan& plan, const Topology& topology) {
  tenure_heap* const heap = create(plan, topology, &make_moving_collector);
  heap->open_to_inspection();
  return heap;
}

void tenure_heap::open_to_inspection() {
  if (!plan().allows_inspection) return;
  blocking([&] { if_memory_allows([&] { inspection::offer(subject); }); });
}

tenure_heap* tenure_heap::create(const Plan& plan, const Topology& topology,
                                 CollectorMaker make_collector) {
  if (!handle_forks()) throw std::bad_alloc{};
  std::unique_ptr<tenure_heap> heap = construct(plan, topology, make_collector);
  heap->events().add(heap->log.emplace(plan));
  heap->events().add(heap->recorder);
  heap->events().add(heap->subject);
  if (plan.recording) heap->recorder.start(*plan.recording);
  attach(*heap);
  try {
    blocking([&] { runtimes::add(*heap); });
  } catch (...) {
    detach(*heap);
    throw;
  }
  return heap.release();
}

tenure_heap* detail::create_heap(const Options& options) noexcept {
  const CancellationDeferred deferred;
  return guarded([&] {
    const Plan plan = plan_for_this_process(options);
    return tenure_heap::create(plan, tenure_heap::topology_for(plan));
  });
}

tenure_heap* tenure_heap_create(const char* options) {
  return guarded(
      [&] { return detail::create_heap(Options::parse(options != nullptr ? options : "")); });
}

void tenure_heap_destroy(tenure_heap* heap) {
  if (heap == nullptr) return;
  const InLibrary inside;
  const CancellationDeferred deferred;
  blocking([&] { inspection::withdraw(heap->subject); });
  heap->shut_down();
  delete heap;
  reserve::release_spares();
}

tenure_heap* tenure_current_heap() { return static_cast<tenure_heap*>(current_runtime()); }

const char* tenure_collector_name(const tenure_heap* heap) {
  return collector_name(heap->plan().collector).data();
}

tenure_status tenure_collect(tenure_heap* heap) { return collect(heap, Effort::full); }

tenure_status tenure_collect_young(tenure_heap* heap) { return collect(heap, Effort::young); }

tenure_status tenure_trim(tenure_heap* heap) { return collect(heap, Effort::trim); }

tenure_status tenure_finish_collection(tenure_heap* heap) {
  return guarded([&] { blocking([&] { heap->collector().when_idle([] {}); }); });
}

tenure_status tenure_adjust_external_bytes(std::ptrdiff_t change) {
  return guarded([&] {
    // A destructor may give its memory back from inside blocking().
    Runtime* runtime = current_runtime();
    if (runtime == nullptr) runtime = &running_mutator().runtime();
    runtime->admission().adjust_external_bytes(change);
  });
}

tenure_status tenure_start_recording(tenure_heap* heap, const char* path) {
  return guarded([&] {
    require(path != nullptr, "a recording needs a path");
    const std::string file = path;  // It may lie in the heap.
    const std::size_t cap = heap->plan().given.record_max_size.value_or(0);
    blocking([&] { heap->recorder.start(file, std::nullopt, cap); });
  });
}

tenure_status tenure_stop_recording(tenure_heap* heap) {
  return guarded([&] { blocking([&] { heap->recorder.stop(); }); });
}
