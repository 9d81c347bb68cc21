#include "runtime/world.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

#include "base/list.hpp"
#include "base/report.hpp"
#include "runtime/mutator.hpp"

namespace tenure::gc {

void World::add(Mutator& mutator) {
  const std::scoped_lock lock{mutex_};
  mutators_.push_back(&mutator);
  size_.store(mutators_.size());
}

void World::remove(Mutator& mutator) {
  const std::scoped_lock lock{mutex_};
  mutator.flush_log();
  mutator.retire_area();
  std::erase(mutators_, &mutator);
  shrink_if_sparse(mutators_);
  size_.store(mutators_.size());
}

void World::note_stopped() {
  if (stop_is_requested()) arrived_.notify();
}

void World::wait_for_resume() {
  waiting_.fetch_add(1);
  arrived_.notify();
  resumed_.wait_until([&] { return !stop_is_requested(); });
}

void World::note_resumed() {
  if (waiting_.fetch_sub(1) == 1) arrived_.notify();
}

Instant World::stop() {
  mutex_.lock();
  // Otherwise pauses that follow each other closely could starve a thread.
  arrived_.spin_until([&] { return waiting_.load() == 0; });
  const Instant requested = Clock::now();
  stop_requested_.store(true);
  for (Mutator* mutator : mutators_) {
    if (mutator->is_running()) mutator->interrupt();
  }
  for (const Mutator* mutator : mutators_) wait_for(*mutator, requested);
  return requested;
}

void World::wait_for(const Mutator& mutator, Instant requested) {
  const auto has_stopped = [&] { return !mutator.is_running(); };
  if (has_stopped() || arrived_.spin_until(has_stopped, warn_after_)) return;
  std::array<char, 200> text{};  // Needs no malloc.
  std::snprintf(text.data(), text.size(),
                "a collection has waited %.0f ms for thread \"%s\" (id %d), which is neither "
                "polling nor inside blocking()",
                Seconds{Clock::now() - requested}.count() * 1e3,
                thread_name(mutator.thread()).c_str(), mutator.thread_id());
  warn(text.data());
  arrived_.wait_until(has_stopped);
}

Instant World::resume() {
  stop_requested_.store(false);
  const Instant resumed = last_resumed_ = Clock::now();
  mutex_.unlock();
  resumed_.notify();
  return resumed;
}

void WorldStopped::flush_logs() const {
  for (Mutator* mutator : mutators()) mutator->flush_log();
}

void WorldStopped::retire_areas() const {
  for (Mutator* mutator : mutators()) mutator->retire_area();
}

void WorldStopped::forget_other_threads() const {
  std::erase_if(world_.mutators_, [](const Mutator* mutator) {
    return pthread_equal(mutator->thread(), pthread_self()) == 0;
  });
  world_.size_.store(world_.mutators_.size());
  world_.waiting_.store(0);
}

}  // namespace tenure::gc
