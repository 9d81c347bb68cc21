#include "runtime/runtime.hpp"

#include <algorithm>
#include <mutex>
#include <tuple>
#include <utility>

#include "runtime/attachment.hpp"
#include "runtime/runtimes.hpp"

namespace tenure::gc {
namespace {

// A service may never destroy its heap, which brings the last one.
constexpr Duration between_summaries = std::chrono::minutes{1};

std::size_t reservation_bytes(const Plan& plan, const Topology& topology, double address_factor) {
  return round_up(scale(plan.reserve_heap_bytes, address_factor), huge_page_bytes) *
         topology.node_count();
}

// A cycle of `concurrent` must not have to wait for its CPU.
bool has_a_cpu_to_spare(const Plan& plan) {
  if (!plan.starts_threads()) return false;
  return plan.cpus >
         1 + (plan.collector == CollectorKind::concurrent ? plan.concurrent_workers : 0);
}

AreaCounts operator-(const AreaCounts& later, const AreaCounts& earlier) {
  return {later.refills - earlier.refills, later.wasted_bytes - earlier.wasted_bytes,
          later.outside_allocations - earlier.outside_allocations,
          later.outside_bytes - earlier.outside_bytes};
}

}  // namespace

Runtime::Runtime(const Plan& plan, Topology topology, double address_factor)
    : plan_{plan},
      heap_{reservation_bytes(plan, topology, address_factor), topology, plan.checks.poison},
      race_delay_{plan.checks.delay_every},
      shared_world_{std::make_shared<World>(plan.safepoint_warning, plan.checks.stop_anywhere,
                                            plan.has_barriers())},
      workers_{std::max(plan.parallel_workers, plan.concurrent_workers), world_},
      journal_{world_, workers_, heap_, allowance_,
               [this](CollectionEvent& event) { announce(event); }},
      finalizer_runner_{finalizers_, world_,
                        [this](FunctionRef<void()> body) {
                          const Attached attached{*this};
                          body();
                        }},
      prefaulter_{heap_, delays(), has_a_cpu_to_spare(plan),
                  [this] { return allowance_.capacity(); }} {
  events_.add(totals_);
}

Runtime::~Runtime() = default;

CollectorParts Runtime::collector_parts() {
  return {plan_,    heap_,       spaces_,    roots_,   finalizers_, weak_gate_,
          workers_, race_delay_, allowance_, journal_, censuses_,   delays()};
}

void Runtime::set_collector(std::unique_ptr<Collector> collector, ObjectGraph& graph) {
  collector_ = std::move(collector);
  graph_ = &graph;
  admission_.set_collector(*collector_);
}

void Runtime::shut_down() {
  blocking([&] {
    admission_.stop_threads();
    finalizer_runner_.stop_threads();
  });
  attach(*this);
  // A finalizer may make more finalizable objects, or start a collection.
  do {
    blocking([&] { collector_->when_idle([&] { finalizers_.make_all_due(); }); });
  } while (finalizer_runner_.run_due() != 0);
  blocking([&] { runtimes::remove(*this); });
  detach_for_good(*this);
  blocking([&] {
    collector_->stop_threads();
    prefaulter_.thread().stop();
    allowance_.stop_threads();
    if (collections().all != 0) summarize_delays();
  });
}

tenure_statistics Runtime::statistics() const {
  tenure_statistics statistics = totals_.totals();
  const AreaCounts areas = allocator_.counts();
  statistics.allocated_bytes = spaces_.taken_bytes();
  statistics.area_refills = areas.refills;
  statistics.area_wasted_bytes = areas.wasted_bytes;
  statistics.outside_allocations = areas.outside_allocations;
  statistics.outside_bytes = areas.outside_bytes;
  statistics.used_bytes = heap_.used_bytes();
  statistics.committed_bytes = heap_.committed_bytes();
  statistics.capacity_bytes = allowance_.capacity();
  statistics.max_heap_bytes = heap_.ceiling();
  statistics.pending_finalizers = finalizers_.due_count();
  statistics.attached_threads = world_.size();
  statistics.numa_nodes = heap_.topology().node_count();
  statistics.external_bytes = admission_.external_bytes();
  statistics.live_bytes = live_data().bytes;
  return statistics;
}

void Runtime::announce(CollectionEvent& event) {
  const AreaCounts areas = allocator_.counts();
  event.areas = areas - std::exchange(announced_areas_, areas);
  collections_.fetch_add(1, std::memory_order_relaxed);
  const bool covers_old = event.scope == Scope::old || event.scope == Scope::full;
  if (covers_old) old_collections_.fetch_add(1, std::memory_order_relaxed);
  events_.on_collection(event);
  if (covers_old) if_memory_allows([&] { announce_census(event); });
  if (event.end - last_summary_ >= between_summaries) summarize_delays();
  finalizer_runner_.note_collection();
  admission_.note_collection();
}

void Runtime::announce_census(const CollectionEvent& event) {
  std::optional<Census> census = censuses_.collect(event.cpu.total());
  if (!census) return;
  const NamedCensus named{*census, *graph_};
  std::ranges::sort(census->survivors);
  events_.on_live_data({{event.id, named.rows()}, event.start, census->survivors});
}

void Runtime::summarize_delays() {
  last_summary_ = Clock::now();
  const tenure_statistics totals = totals_.totals();
  events_.on_summary({Duration{totals.p99_delay_ns}, Duration{totals.max_delay_ns}});
}

PauseTimes Runtime::inspect(FunctionRef<void(const WorldStopped&)> body) {
  PauseTimes times;
  blocking([&] {
    collector_->when_idle([&] {
      {
        const WorldStopped stopped{world_, times};
        stopped.flush_logs();
        stopped.retire_areas();
        body(stopped);
      }
      totals_.on_pause(times.end - times.start);
    });
  });
  return times;
}

void Runtime::stop_for_fork() {
  const WorldStopped& stopped = stopped_for_fork_.emplace(world_, fork_times_);
  stopped.flush_logs();
  stopped.retire_areas();
  // The child must not destroy an object that another thread was in the middle of changing.
  for (const Mutator* mutator : stopped.mutators()) {
    if (!mutator->is_of_this_thread()) mutator->copy_stack_to(stacks_of_others_);
  }
  // One of them may hold a lock of malloc, which the C library takes before it forks. Threads of
  // the next heap, and holders of the locks below, may be waiting for it too.
  stopped.let_preempted_run();
}

auto Runtime::locks_across_fork() {
  return std::tie(roots_.mutex(), roots_.cells().mutex(), heap_.mutex(), admission_.mutex());
}

void Runtime::lock_for_fork() {
  std::apply([](auto&... locks) { std::lock(locks...); }, locks_across_fork());
  events_.before_fork();
}

void Runtime::resume_after_fork(bool in_child) {
  events_.after_fork(in_child);
  std::apply([](auto&... locks) { (locks.unlock(), ...); }, locks_across_fork());
  if (in_child) forget_other_threads(*stopped_for_fork_);
  stacks_of_others_ = List<Address>{};
  stopped_for_fork_.reset();
  totals_.on_pause(fork_times_.end - fork_times_.start);
}

void Runtime::forget_other_threads(const WorldStopped& stopped) {
  for (const Mutator* mutator : stopped.mutators()) {
    if (mutator->being_zeroed) heap_.free(heap_.install(*mutator->being_zeroed, Space::large, 0));
  }
  stopped.forget_other_threads();
  roots_.add_lost_stacks(stacks_of_others_);
  heap_.mutex().forget_waiters();
  workers_.forget_threads();
  admission_.forget_threads();
  prefaulter_.thread().forget_thread();
  collector_->forget_threads();
  finalizer_runner_.forget_threads();
}

}  // namespace tenure::gc
