#include "runtime/cycle.hpp"

#include <algorithm>
#include <new>

#include "base/report.hpp"

namespace tenure::gc {
namespace {

// Unwinding would let the program loose on a heap that is half collected.
void run_to_the_end(FunctionRef<void()> phase) {
  try {
    phase();
  } catch (const std::bad_alloc&) {
    fail("the system has refused memory to a collection, and the reserve for that has run out");
  }
}

}  // namespace

Cycle::Cycle(Journal& journal, Scope scope, std::string_view name, std::string_view why)
    : journal_{journal} {
  event_.id = journal.collections_begun++;
  event_.scope = scope;
  event_.name = name;
  event_.cause = why;
  event_.start = Clock::now();
  event_.before = usage();
}

HeapUsage Cycle::usage() const {
  return {journal_.heap.used_bytes(), journal_.heap.committed_bytes(),
          journal_.allowance.capacity()};
}

Duration Cycle::measure_cpu(FunctionRef<void()> body) {
  const auto now = [&] { return journal_.workers.time() += thread_time(); };
  const ThreadTime before = now();
  body();
  const ThreadTime spent = now() - before;
  event_.cpu.user += spent.user;
  event_.cpu.system += spent.system;
  return spent.total();
}

void Cycle::pause(std::string_view phase, FunctionRef<void(const WorldStopped&)> body) {
  const Workers& workers = journal_.workers;
  const auto shared_cpu = [&] { return workers.time().total() + workers.callers_time().total(); };
  const Duration shared_before = shared_cpu();
  PauseTimes times;
  const Duration cpu = measure_cpu([&] {
    journal_.workers.start_missed();
    const WorldStopped stopped{journal_.world, times};
    run_to_the_end([&] { body(stopped); });
    event_.after = usage();
  });
  event_.cpu_in_pauses += cpu;
  event_.serial_cpu_in_pauses += cpu - (shared_cpu() - shared_before);
  event_.phases.push_back({phase, times.start, times.end - times.start, true});
}

void Cycle::concurrently(std::string_view phase, FunctionRef<void()> body) {
  if (event_.phases.empty() || event_.phases.back().name != phase) {
    event_.phases.push_back({phase, Clock::now(), {}, false});
  }
  measure_cpu([&] { run_to_the_end(body); });
  event_.phases.back().duration = Clock::now() - event_.phases.back().start;
  event_.after = usage();
}

void Cycle::finish() {
  event_.end = Clock::now();
  event_.after.committed_bytes = journal_.heap.committed_bytes();
  event_.after.capacity_bytes = journal_.allowance.capacity();
  journal_.announce(event_);
}

}  // namespace tenure::gc
