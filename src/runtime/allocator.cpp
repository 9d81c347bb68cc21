#include "runtime/allocator.hpp"

#include <fmt/format.h>

#include <cstring>
#include <utility>

#include "base/failure.hpp"
#include "base/mix.hpp"
#include "heap/sample_ids.hpp"
#include "platform/doorbell.hpp"
#include "runtime/runtime.hpp"

namespace tenure::gc {
namespace {

// From this size on, the parts of an object that the program never writes take no memory.
constexpr std::size_t least_lazy_bytes = 8 * MiB;

// The ceiling moves from the plan's only once a limit has been found.
bool is_under_memory_limit(const Plan& plan, const PageHeap& heap) {
  return plan.follows_memory_limit &&
         (plan.given.memory || plan.environment.memory_limit || plan.environment.memory_throttle ||
          heap.ceiling() != plan.max_heap_bytes);
}

}  // namespace

struct Allocator::Attempt {
  Mutator& mutator;
  const Type& type;
  std::size_t length;
  Request& request;

  /// What is sure to hold the object, wherever it begins.
  [[nodiscard]] std::size_t padded_bytes() const {
    return request.bytes + most_padding(request.alignment);
  }

  [[nodiscard]] Object initialize(Address start) const {
    const Object object = Object::starting_at(start);
    object.set_header(Header::for_object(type, request.bytes));
    if (type.element_bytes != 0) object.length(type) = length;
    return object;
  }
};

// The first touch of a huge page can take milliseconds, so it is made here, on the clock.
std::optional<Chunk> Allocator::take_timed(FunctionRef<std::optional<Chunk>()> take) {
  const Delay delay{runtime_.delays(), DelayCause::new_memory};
  const std::optional<Chunk> chunk = take();
  if (chunk && chunk->is_zeroed) {
    const auto [begin, end] = chunk->range;
    for (const Address word : {begin, std::max(begin, round_down(end - 1, huge_page_bytes))}) {
      *pointer_at<volatile Address>(word) = 0;
    }
  }
  return chunk;
}

Object Allocator::allocate(Mutator& mutator, const Type& type, std::size_t length) {
  const std::optional<std::size_t> bytes = type.object_bytes(length);
  if (!bytes || *bytes > runtime_.largest_heap_bytes()) {
    announce_failure(bytes.value_or(INT64_MAX));
    throw Failure{
        TENURE_OUT_OF_MEMORY,
        fmt::format("cannot allocate {} with {} elements: it would never fit in a heap of "
                    "{} bytes",
                    type.name, length, runtime_.largest_heap_bytes())};
  }
  Object object;
  const auto try_once = [&](Request& request) {
    Attempt attempt{mutator, type, length, request};
    object = request.space == Space::small   ? try_small(attempt)
             : request.space == Space::large ? try_large(attempt)
                                             : try_outside(attempt);
    return static_cast<bool>(object);
  };
  if (!persist(mutator, {space_for(*bytes, type.immovable), *bytes, type.alignment}, try_once)) {
    fail_to_allocate(type, *bytes);
  }
  runtime_.heap().note_arrival(object, type);
  return object;
}

bool Allocator::persist(Mutator& mutator, const Request& wanted,
                        FunctionRef<bool(Request&)> attempt) {
  collect_if_forced();
  doorbell::answer_if_rung();
  runtime_.errands().run_posted();
  runtime_.admission().before_allocation();
  runtime_.prefaulter().help();
  Shortage shortage{wanted};
  if (shortage.request.space == Space::large && runtime_.plan().follows_memory_limit) {
    blocking([&] { runtime_.admission().before_large_object(); });
  }
  for (bool may_retry = true; may_retry;) {
    mutator.poll();
    if (attempt(shortage.request)) [[likely]]
      return true;
    blocking([&] { may_retry = runtime_.admission().make_room(shortage); });
  }
  announce_failure(wanted.bytes);
  return false;
}

void Allocator::announce_failure(std::size_t bytes) {
  const PageHeap& heap = runtime_.heap();
  runtime_.events().on_out_of_memory({bytes, heap.used_bytes(), heap.ceiling()});
  runtime_.errands().run(Errand::explain_failure);
}

Object Allocator::try_small(Attempt& attempt) {
  Mutator& mutator = attempt.mutator;
  const AreaSizes& sizes = runtime_.plan().areas;
  const std::size_t preferred = preferred_area_bytes(
      sizes, std::max(mutator.appetite.this_cycle, mutator.appetite.last_cycle));
  const std::size_t remaining = mutator.with_area([](Area& area) { return area.remaining(); });
  const Placement placement =
      place(attempt.padded_bytes(), remaining, sizes.waste_limit, preferred);
  if (placement == Placement::outside) return try_outside(attempt);
  if (placement == Placement::new_area && !refill(attempt, preferred)) return try_outside(attempt);
  const Request& request = attempt.request;
  const auto [start, weight] = mutator.with_area([&](Area& area) {
    const Address taken = area.allocate(request.bytes, request.alignment, runtime_.heap());
    return std::pair{taken, area.take_sample_weight()};
  });
  const Object object = attempt.initialize(start);
  if (weight != 0) offer_sample(mutator, object, weight);
  return object;
}

// Says whether the thread has a new area that the object fits in. One cut from a gap may be too
// small.
bool Allocator::refill(Attempt& attempt, std::size_t preferred) {
  Request& request = attempt.request;
  request.node = runtime_.heap().topology().current_node();
  const std::optional<Chunk> chunk = take_timed(
      [&] { return runtime_.spaces().take_area(request, runtime_.plan().areas.min, preferred); });
  if (!chunk) return false;
  const std::uint64_t serial = refills_.fetch_add(1, std::memory_order_relaxed);
  const bool is_sampled = runtime_.events().wants_samples();
  count_waste(attempt.mutator.with_area([&](Area& area) {
    const std::size_t dropped = area.retire();
    area.start(*chunk);
    if (is_sampled) area.draw_sample(mix(serial));
    return dropped;
  }));
  const std::size_t area_bytes = chunk->range.size();
  if (chunk->is_zeroed) runtime_.prefaulter().note_growth(area_bytes, request.node);
  attempt.mutator.appetite.this_cycle += area_bytes;
  return attempt.padded_bytes() <= area_bytes;
}

Object Allocator::try_outside(Attempt& attempt) {
  PageHeap& heap = runtime_.heap();
  attempt.request.node = heap.topology().current_node();
  const std::optional<Chunk> chunk =
      CellRuns::can_serve(attempt.request)
          ? attempt.mutator.cell_runs.take(attempt.request, runtime_.spaces(), heap)
          : take_timed([&] { return runtime_.spaces().take_object(attempt.request); });
  if (!chunk) return {};
  if (chunk->is_zeroed) {
    runtime_.prefaulter().note_growth(chunk->range.size(), attempt.request.node);
  } else {
    std::memset(pointer_at(chunk->range.begin), 0, attempt.request.bytes);
  }
  const Object object = attempt.initialize(chunk->range.begin);
  write_filler({chunk->range.begin + attempt.request.bytes, chunk->range.end});
  if (!heap.is_young(object)) {
    // Invariant armed-or-remembered: it was born in the gap of an old page.
    for_each_slot(object, [](Slot slot) { slot.store(armed_null); });
    heap.remembered().add_fixed_slots(object);
  }
  count_outside(attempt.request.bytes);
  offer_sample(attempt.mutator, object, 0);
  return object;
}

std::optional<Allocator::LargeMemory> Allocator::take_large(Mutator& mutator, Request& request,
                                                            bool must_be_zero) {
  PageHeap& heap = runtime_.heap();
  request.node = heap.topology().current_node();
  const std::optional<Extent> extent = runtime_.spaces().take_large(request);
  if (!extent) return std::nullopt;
  // Under a container's limit it is always touched, as committed memory is taken to be resident.
  const bool must_touch = is_under_memory_limit(runtime_.plan(), heap);
  const std::size_t padding = padding_at(extent->range.begin, request.alignment);
  const Range memory = Range::sized(extent->range.begin, padding + request.bytes);
  const bool is_lazy = !must_touch && memory.size() >= least_lazy_bytes;
  if ((must_be_zero && !extent->is_zeroed) || must_touch) {
    // It is no page yet, so a pause can go ahead without seeing it.
    mutator.being_zeroed = extent;
    blocking([&] {
      const Delay delay{runtime_.delays(), DelayCause::new_memory, memory.size()};
      if (is_lazy) return zero_by_releasing(memory);
      std::memset(pointer_at(memory.begin), 0, memory.size());
    });
    mutator.being_zeroed.reset();
  }
  return LargeMemory{*extent, is_lazy};
}

Object Allocator::try_large(Attempt& attempt) {
  PageHeap& heap = runtime_.heap();
  const std::optional<LargeMemory> memory = take_large(attempt.mutator, attempt.request, true);
  if (!memory) return {};
  const Address begin = memory->extent.range.begin;
  const std::size_t padding = padding_at(begin, attempt.request.alignment);
  const Object object = attempt.initialize(begin + padding);
  Page& page = heap.install(memory->extent, Space::large, 0);
  page.padding = static_cast<std::uint8_t>(padding);
  if (memory->is_lazy) heap.remembered().blanks().watch(page, object.element_slots(attempt.type));
  heap.starts().set(object.start());
  count_outside(attempt.request.bytes);
  offer_sample(attempt.mutator, object, 0);
  return object;
}

void Allocator::offer_sample(Mutator& mutator, Object object, std::size_t area_bytes) {
  const std::size_t bytes = object.size();
  const auto identify = [&] { return mark_as_sample(object, runtime_.heap()); };
  runtime_.events().on_allocation({object.type().name, bytes, area_bytes,
                                   area_bytes != 0 ? area_bytes : bytes, identify,
                                   [&] { return mutator.is_on_own_stack(); }});
}

void Allocator::count_outside(std::size_t bytes) {
  OutsideCounts& counts = outside_.own();
  counts.allocations.fetch_add(1, std::memory_order_relaxed);
  counts.bytes.fetch_add(bytes, std::memory_order_relaxed);
}

void Allocator::collect_if_forced() {
  const std::size_t period = runtime_.plan().checks.collect_every;
  if (period == 0) [[likely]]
    return;
  const std::uint64_t count = checked_allocations_.fetch_add(1, std::memory_order_relaxed) + 1;
  if (count % period == 0) blocking([&] { runtime_.collector().provoke(count / period); });
}

void Allocator::fail_to_allocate(const Type& type, std::size_t bytes) const {
  const std::size_t due = runtime_.finalizers().due_count();
  throw Failure{
      TENURE_OUT_OF_MEMORY,
      fmt::format("out of memory: no room for {} bytes of {} after a full collection; {} "
                  "of the heap's {} bytes are in use{}",
                  bytes, type.name, runtime_.heap().used_bytes(), runtime_.heap().ceiling(),
                  due == 0 ? "" : fmt::format(", and {} finalizers wait to be run", due))};
}

AreaCounts Allocator::counts() const {
  AreaCounts counts{refills_.load(), wasted_bytes_.load()};
  for (const OutsideCounts& some : outside_) {
    counts.outside_allocations += some.allocations.load();
    counts.outside_bytes += some.bytes.load();
  }
  return counts;
}

}  // namespace tenure::gc
