#include "telemetry/sample_tray.hpp"

#include <pthread.h>
#include <unistd.h>

#include <utility>

#include "platform/threads.hpp"

namespace tenure {

ThreadLabel ThreadLabel::of_this_thread() { return {gettid(), gc::thread_name(pthread_self())}; }

void SampleTray::restart(std::size_t samples_per_second) {
  const std::scoped_lock lock{mutex_};
  sampler_.set_rate(samples_per_second);
  sampler_.restart(Clock::now());
  contents_ = {};
}

void SampleTray::set_rate(std::size_t samples_per_second) {
  const std::scoped_lock lock{mutex_};
  sampler_.set_rate(samples_per_second);
}

void SampleTray::offer(const AllocationEvent& event) {
  const std::size_t weight = sampler_.weigh(event.weight_bytes);
  if (weight == 0) return;
  const Instant start = Clock::now();
  std::unique_lock lock{mutex_, std::defer_lock};
  bool is_kept = false;
  if_memory_allows([&] {
    AllocationSample sample{
        start,
        ThreadLabel::of_this_thread(),
        std::string{event.type_name},
        event.bytes,
        event.area_bytes,
        weight,
        event.identify(),
        event.can_unwind() ? gc::Backtrace::of_this_thread() : gc::Backtrace{{}, true}};
    const Duration cost = Clock::now() - start;
    lock.lock();
    if (contents_.samples.size() == most_samples) return;
    contents_.samples.push_back(std::move(sample));
    contents_.cost += cost;
    is_kept = true;
  });
  if (!lock) lock.lock();
  contents_.lost += is_kept ? 0 : 1;
  sampler_.note_sample(weight, start);
}

SampleTray::Contents SampleTray::take() {
  const std::scoped_lock lock{mutex_};
  return std::exchange(contents_, {});
}

void SampleTray::for_each(gc::FunctionRef<void(const AllocationSample&)> visit) {
  const std::scoped_lock lock{mutex_};
  for (const AllocationSample& sample : contents_.samples) visit(sample);
}

}  // namespace tenure
