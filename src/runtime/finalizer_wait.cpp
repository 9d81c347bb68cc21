#include "runtime/finalizer_wait.hpp"

#include <algorithm>
#include <utility>

#include "platform/futex_wait.hpp"

namespace tenure::gc {
namespace {

constexpr Duration first_nap = std::chrono::microseconds{50};
constexpr Duration longest_nap = std::chrono::milliseconds{1};

// A sleep that only another thread can end uses up patience this many times as fast.
constexpr int weight_of_endless_sleep = 8;

}  // namespace

// Invariant runs-while-awaited: the thread counts a call's end and then looks for a permit; a
// waiter gives up its permit and then looks at the count. So if the count stands, no other call
// will start.
FinalizerWait::Outcome FinalizerWait::see_through(FinalizerThread::Share share) {
  do {
    const Outcome outcome = watch({thread_, share});
    if (outcome != Outcome::blocked) return outcome;
  } while (thread_.activity().calls_ended != seen_.calls_ended);
  blockers_.add(seen_.finalizer, is_out_of_patience());
  return Outcome::blocked;
}

// Time is counted in naps and not by the clock, which goes on while a process is suspended.
FinalizerWait::Outcome FinalizerWait::watch(const FinalizerThread::Permit& permit) {
  for (Duration nap = first_nap; thread_.exists(); nap = std::min(2 * nap, longest_nap)) {
    if (permit.wait_for_answer(nap)) return Outcome::done;
    if (finds_it_blocked(nap)) return Outcome::blocked;
  }
  return Outcome::no_thread;
}

bool FinalizerWait::finds_it_blocked(Duration since_last_look) {
  const FinalizerThread::Activity before = std::exchange(seen_, thread_.activity());
  if (seen_.calls_ended != before.calls_ended) {
    spent_ = {};
    return false;
  }
  if (seen_.finalizer == nullptr || world_.stop_is_requested()) return false;

  std::optional<FutexWait> sleep;
  bool is_locked_out = false;
  if_memory_allows([&] {
    sleep = futex_wait_of(seen_.thread_id);
    is_locked_out =
        sleep && (sleep->word == address_of(seen_.awaited_lock) || sleep->is_for_own_mutex());
  });
  spent_ += since_last_look * (sleep && !sleep->has_timeout ? weight_of_endless_sleep : 1);
  return is_locked_out || is_out_of_patience();
}

bool FinalizerWait::is_out_of_patience() const {
  return spent_ >= std::max(blockers_.patience_with(seen_.finalizer), least_patience_);
}

}  // namespace tenure::gc
