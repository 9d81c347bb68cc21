#include "runtime/runtime.hpp"

#include <unistd.h>

#include <bit>
#include <cerrno>
#include <new>
#include <utility>

#include "base/report.hpp"
#include "runtime/attachment.hpp"
#include "runtime/barriers.hpp"

namespace tenure::gc {
namespace {

// A finalizer may be waiting for a lock that the waiting thread holds.
constexpr Duration finalizer_patience = std::chrono::milliseconds{250};

// A program that allocates less than this in a whole `uncommit_delay` is idle.
constexpr std::size_t idle_bytes = MiB;

std::size_t reservation_bytes(const Plan& plan, const Topology& topology, double address_factor) {
  return round_up(scale(plan.reserve_heap_bytes, address_factor), huge_page_bytes) *
         topology.node_count();
}

// `serial` starts no thread, and a cycle of `concurrent` must not have to wait for its CPU.
bool has_a_cpu_to_spare(const Plan& plan) {
  if (plan.collector == CollectorKind::serial) return false;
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
      spaces_{heap_},
      race_delay_{plan.checks.delay_every},
      world_{plan.safepoint_warning},
      workers_{std::max(plan.parallel_workers, plan.concurrent_workers)},
      finalizer_thread_{"tenure-finalize", [this] { serve_finalizers(); }},
      idle_watcher_{"tenure-idle", [this] { trim_if_idle(); }, plan.uncommit_delay},
      prefaulter_{heap_, has_a_cpu_to_spare(plan),
                  [this] { return collector_->capacity_bytes(); }} {
  heap_.set_ceiling(plan.max_heap_bytes);
  events_.add(totals_);
}

Runtime::~Runtime() = default;

void Runtime::shut_down() {
  blocking([&] {
    idle_watcher_.stop();
    finalizer_thread_.stop();
  });
  attach(*this);
  // A finalizer may make more finalizable objects, or start a collection.
  do {
    blocking([&] { collector_->when_idle([&] { finalizers_.make_all_due(); }); });
  } while (run_finalizers() != 0);
  detach_for_good(*this);
  blocking([&] {
    collector_->stop_threads();
    prefaulter_.thread().stop();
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
  statistics.capacity_bytes = collector_->capacity_bytes();
  statistics.max_heap_bytes = heap_.ceiling();
  statistics.pending_finalizers = finalizers_.due_count();
  statistics.attached_threads = world_.size();
  statistics.numa_nodes = heap_.topology().node_count();
  const std::scoped_lock lock{external_mutex_};
  statistics.external_bytes = external_.bytes();
  return statistics;
}

void Runtime::announce(CollectionEvent& event) {
  const AreaCounts areas = allocator_.counts();
  event.areas = areas - std::exchange(announced_areas_, areas);
  events_.on_collection(event);
  if (finalizers_.due_count() != 0 && finalizer_thread_.is_started()) finalizer_thread_.wake();
  if (plan_.collector != CollectorKind::serial && !idle_watcher_.is_started() && could_shrink()) {
    idle_watcher_.wake();
  }
}

void Runtime::report_stall(const Request& request, Instant start, Instant end) {
  const char* page_kind = request.space == Space::large     ? "Large"
                          : request.bytes > max_small_bytes ? "Medium"
                                                            : "Small";
  events_.on_stall({start, end - start, request.bytes, page_kind});
}

bool Runtime::could_shrink() const {
  return heap_.committed_bytes() > plan_.min_heap_bytes + huge_page_bytes;
}

// A program can drop data without allocating, so it is trimmed again each time that its idleness
// has lasted twice as long.
void Runtime::trim_if_idle() {
  const std::size_t taken = spaces_.taken_bytes();
  const bool is_idle = taken - std::exchange(taken_at_last_look_, taken) < idle_bytes;
  idle_periods_ = is_idle ? idle_periods_ + 1 : 0;
  if (!std::has_single_bit(idle_periods_) || !could_shrink()) return;
  collector_->collect(Effort::trim, cause::idle);
}

void Runtime::inspect(FunctionRef<void(const WorldStopped&)> body) {
  blocking([&] {
    collector_->when_idle([&] {
      PauseTimes times;
      {
        const WorldStopped stopped{world_, times};
        stopped.flush_logs();
        stopped.retire_areas();
        body(stopped);
      }
      totals_.on_pause(times.end - times.start);
    });
  });
}

// The child inherits every lock as it stands. With the world stopped and no collection under way,
// the only ones that another thread can hold are those taken here.
pid_t Runtime::fork() {
  pid_t child = -1;
  int error = 0;
  inspect([&](const WorldStopped& stopped) {
    {
      const std::scoped_lock locks{TypeTable::mutex(), roots_.mutex(), roots_.cells().mutex(),
                                   heap_.mutex(), external_mutex_};
      events_.before_fork();
      child = ::fork();
      error = errno;
      events_.after_fork(child == 0);
    }
    if (child != 0) return;
    for (const Mutator* mutator : stopped.mutators()) {
      if (mutator->being_zeroed) heap_.free(heap_.install(*mutator->being_zeroed, Space::large, 0));
    }
    stopped.forget_other_threads();
    workers_.forget_threads();
    idle_watcher_.forget_thread();
    prefaulter_.thread().forget_thread();
    collector_->forget_threads();
  });
  if (child == 0 && finalizer_thread_.is_started()) {
    finalizer_thread_.forget_thread();
    finalizer_thread_.wake();
  }
  errno = error;
  return child;
}

void Runtime::adjust_external_bytes(std::ptrdiff_t change) {
  std::unique_lock lock{external_mutex_};
  if (change <= 0) return external_.shrink(-static_cast<std::size_t>(change));
  const std::optional<Effort> effort =
      external_.grow(static_cast<std::size_t>(change), heap_.old_bytes());
  lock.unlock();
  if (!effort) return;
  blocking([&] {
    collector_->collect(*effort, cause::external_memory);
    wait_for_finalizer_thread();
  });
}

std::size_t Runtime::run_finalizers() {
  Mutator& mutator = *Mutator::running();
  std::size_t count = 0;
  for (; const std::optional<Finalizers::Entry> entry = finalizers_.take_due(); ++count) {
    void* object = pointer_at(load_and_shade(mutator, entry->object).payload());
    entry->finalizer(object, entry->context);
    tenure_keep_alive(object);
    finalizers_run_.fetch_add(1, std::memory_order_relaxed);
    mutator.poll();
  }
  finalizer_ran_.notify();
  return count;
}

bool Runtime::start_finalizer_thread() { return finalizer_thread_.wake(); }

void Runtime::serve_finalizers() {
  if (finalizers_.due_count() == 0) return;
  try {
    attach(*this);
  } catch (const std::bad_alloc&) {
    return warn("the finalizer thread has no memory to attach with; it will try again");
  }
  run_finalizers();
  detach(*this);
}

bool Runtime::wait_for_finalizer_thread() {
  if (!finalizer_thread_.is_started()) return false;
  const std::uint64_t first = finalizers_run_.load();
  // Only for those due now, since other threads may keep the queue full.
  const std::uint64_t last = first + finalizers_.due_count();
  const auto is_done = [&] { return finalizers_run_.load() >= last; };
  for (std::uint64_t seen = first; !finalizer_ran_.wait_until(is_done, finalizer_patience);) {
    if (std::exchange(seen, finalizers_run_.load()) == finalizers_run_.load()) break;
  }
  return finalizers_run_.load() != first;
}

}  // namespace tenure::gc
