#include "runtime/world.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

#include "base/list.hpp"
#include "base/report.hpp"
#include "runtime/mutator.hpp"

namespace tenure::gc {
namespace {

using namespace std::chrono_literals;

// How long a thread has to stop by itself, which is cheaper for it than a signal.
constexpr Duration usual_patience = 200us;
// Where safepoints are preferred, even a short wait on a lock is let pass.
constexpr Duration patience_for_safepoints = 10ms;
constexpr Duration longest_between_signals = 4ms;

// With no thread arriving for this long, the rest may be waiting for one that has been preempted.
constexpr Duration first_deadlock_guess = 20ms;

constinit thread_local bool is_stopping_a_world = false;

}  // namespace

bool World::is_held_by_this_thread() { return is_stopping_a_world; }

void World::add(Mutator& mutator) {
  const std::scoped_lock lock{mutex_};
  mutators_.push_back(&mutator);
  size_.store(mutators_.size());
}

void World::remove(Mutator& mutator) {
  const std::scoped_lock lock{mutex_};
  if (mutator.is_evicted()) return;
  mutator.flush_log();
  mutator.retire_area();
  std::erase(mutators_, &mutator);
  shrink_if_sparse(mutators_);
  size_.store(mutators_.size());
}

void World::note_stopped() {
  if (stop_is_requested()) arrived_.notify();
}

void World::wait_for_resume(bool is_preempted) {
  waiting_.fetch_add(1);
  arrived_.notify();
  resumed_.wait_until([&] { return !holds_back(is_preempted); });
}

void World::note_resumed() {
  if (waiting_.fetch_sub(1) == 1) arrived_.notify();
}

Instant World::stop() {
  mutex_.lock();
  is_stopping_a_world = true;
  // Otherwise pauses that follow each other closely could starve a thread.
  arrived_.spin_until([&] { return waiting_.load() == 0; });
  const Instant requested = Clock::now();
  pause_clock_.start(requested);
  bool has_warned = false;
  // A thread in the library may be waiting for malloc's lock, which a preempted one holds. All then
  // run on for a moment, and are asked again.
  for (Duration limit = std::min(first_deadlock_guess, warn_after_);
       const Mutator* late = request_stop(limit); limit = std::min(2 * limit, warn_after_)) {
    withdraw_request();
    arrived_.spin_until([&] { return waiting_.load() == 0; });
    const Duration waited = Clock::now() - requested;
    if (waited >= warn_after_ && !std::exchange(has_warned, true)) warn_of(*late, waited);
  }
  for (Mutator* mutator : mutators_) {
    if (mutator->is_preempted()) mutator->set_adrift();
  }
  return requested;
}

// Returns a thread that still runs once none has stopped for `limit`, or null when all have.
const Mutator* World::request_stop(Duration limit) {
  const auto is_running = [](const Mutator* mutator) { return mutator->is_running(); };
  auto first_running = mutators_.begin();
  const auto have_stopped = [&] {
    first_running = std::find_if(first_running, mutators_.end(), is_running);
    return first_running == mutators_.end();
  };
  const auto tell_the_rest = [&](void (Mutator::*tell)()) {
    std::size_t count = 0;
    std::for_each(first_running, mutators_.end(), [&](Mutator* mutator) {
      if (is_running(mutator)) (mutator->*tell)(), ++count;
    });
    return count;
  };

  stop_requested_.store(true);
  if (preempts_first_) {
    tell_the_rest(&Mutator::preempt);
    arrived_.spin_until(have_stopped, usual_patience);
  }
  std::size_t running = tell_the_rest(&Mutator::ask_to_stop);
  Instant last_arrival = Clock::now();
  for (Duration patience = prefers_safepoints() ? patience_for_safepoints : usual_patience;
       !arrived_.spin_until(have_stopped, patience);
       patience = std::min(2 * patience, longest_between_signals)) {
    tell_the_rest(&Mutator::ask_to_stop);  // A thread that takes a new area may have undone that.
    const std::size_t before = std::exchange(running, tell_the_rest(&Mutator::preempt));
    if (running < before) last_arrival = Clock::now();
    if (Clock::now() - last_arrival >= limit && !have_stopped()) return *first_running;
  }
  return nullptr;
}

void World::warn_of(const Mutator& mutator, Duration waited) {
  std::array<char, 200> text{};  // Needs no malloc.
  std::snprintf(
      text.data(), text.size(),
      "a collection has waited %.0f ms for thread \"%s\" (id %d), which cannot be stopped "
      "where it is",
      Seconds{waited}.count() * 1e3, thread_name(mutator.thread()).c_str(), mutator.thread_id());
  warn(text.data());
}

void World::withdraw_request() {
  stop_requested_.store(false);
  resumed_.notify();
}

void World::prepare_preempted_to_run() {
  if (preempted_may_run_.load()) return;
  for (Mutator* mutator : mutators_) {
    if (mutator->is_preempted()) mutator->redo_store_barrier();
  }
}

Instant World::resume() {
  prepare_preempted_to_run();
  stop_requested_.store(false);
  preempted_may_run_.store(false);
  const Instant resumed = Clock::now();
  pause_clock_.stop(resumed);
  is_stopping_a_world = false;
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

void WorldStopped::let_preempted_run() const {
  world_.prepare_preempted_to_run();
  world_.preempted_may_run_.store(true);
  world_.resumed_.notify();
}

void WorldStopped::evict_guests() const {
  std::erase_if(world_.mutators_, [](Mutator* mutator) { return mutator->evict_if_guest(); });
  world_.size_.store(world_.mutators_.size());
}

void WorldStopped::forget_other_threads() const {
  std::erase_if(world_.mutators_,
                [](const Mutator* mutator) { return !mutator->is_of_this_thread(); });
  for (Mutator* mutator : mutators()) mutator->note_new_process();
  world_.size_.store(world_.mutators_.size());
  world_.waiting_.store(0);
}

}  // namespace tenure::gc
