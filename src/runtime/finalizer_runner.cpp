#include "runtime/finalizer_runner.hpp"

#include <algorithm>
#include <utility>

#include "runtime/finalizer_wait.hpp"
#include "runtime/mutator.hpp"

namespace tenure::gc {
namespace {

// After a wait in vain, allocations leave the finalizers alone for ten times as long.
constexpr Duration shortest_rest = std::chrono::milliseconds{10};
constexpr Duration longest_rest = std::chrono::milliseconds{200};

// A program that runs finalizers itself may need them on its own thread, so it is overruled late.
constexpr unsigned most_neglected = 3;

// A wait that is more than routine allows for a thread that has yet to get a CPU.
Duration least_patience_on(FinalizerRunner::Occasion occasion) {
  return std::chrono::milliseconds{occasion == FinalizerRunner::Occasion::allocation ? 0 : 20};
}

}  // namespace

FinalizerRunner::FinalizerRunner(Finalizers& finalizers, const World& world,
                                 std::function<void(FunctionRef<void()>)> while_attached)
    : work_{finalizers, std::move(while_attached)}, world_{world} {}

std::size_t FinalizerRunner::run_due() {
  std::size_t count = 0;
  for (; const std::optional<Finalizers::Entry> entry = work_.finalizers.take_any(); ++count) {
    run_finalizer(*entry);
    run_by_program_.fetch_add(1, std::memory_order_relaxed);
  }
  return count;
}

// Programs call this in their inner loops, so it writes only what must change.
std::size_t FinalizerRunner::leave_to_program() {
  InCharge before = InCharge::library;
  if (in_charge_.load() == before) in_charge_.compare_exchange_strong(before, InCharge::program);
  if (neglected_collections_.load() != 0) {
    neglected_collections_.store(0);
    neglected_pressures_.store(0);
  }
  if (work_.ran_unasked.load() == 0) return 0;
  if (!is_in_finalizer() && in_charge_.load() == InCharge::program) {
    blocking([&] { wait_for_stragglers(threads_); });
  }
  return work_.ran_unasked.exchange(0);
}

void FinalizerRunner::wait_for_stragglers(std::span<FinalizerThread> threads) {
  for (FinalizerThread& thread : threads) {
    thread.stop_catching_up();
    if (!thread.is_in_round()) continue;
    FinalizerWait wait{thread, world_, work_.blockers, least_patience_on(Occasion::request)};
    static_cast<void>(wait.see_through(FinalizerThread::Share::none));
  }
}

bool FinalizerRunner::start_thread() {
  if (!threads_.front().run_freely()) return false;
  in_charge_.store(InCharge::thread);
  if (has_due()) threads_.front().request();
  return true;
}

void FinalizerRunner::note_collection() {
  if (!has_due()) return;
  neglected_collections_.fetch_add(1);
  if (in_charge_.load() == InCharge::thread) threads_.front().request();
}

bool FinalizerRunner::is_called_for(Occasion occasion) const {
  // A finalizer must not wait for itself.
  if (is_in_finalizer() || threads_.front().is_stopping()) return false;
  const InCharge in_charge = in_charge_.load();
  if (in_charge == InCharge::library || occasion == Occasion::exhaustion) return true;
  if (in_charge == InCharge::thread) return occasion >= Occasion::backlog;
  return (occasion == Occasion::backlog && neglected_collections_.load() > most_neglected) ||
         (occasion == Occasion::pressure && neglected_pressures_.load() > most_neglected);
}

bool FinalizerRunner::is_ready_for(Occasion occasion) const {
  return is_called_for(occasion) && Clock::now() >= rests_until_.load();
}

bool FinalizerRunner::wait(Occasion occasion) {
  if (occasion == Occasion::pressure && has_due()) neglected_pressures_.fetch_add(1);
  const bool has_work = has_due() || std::ranges::any_of(threads_, &FinalizerThread::is_in_round);
  if (!has_work || !is_called_for(occasion)) return false;

  using Outcome = FinalizerWait::Outcome;
  const std::uint64_t releases_before = releases();
  FinalizerWait wait{threads_.front(), world_, work_.blockers, least_patience_on(occasion)};
  const Outcome outcome = wait.see_through(FinalizerThread::Share::all);
  if (outcome == Outcome::done) {
    work_.blockers.forgive();
    wait_for_stragglers(spares());
  } else if (outcome == Outcome::blocked) {
    // A program that asked for one thread may count on there being no second.
    if (in_charge_.load() != InCharge::thread) work_around_first_thread(occasion);
  } else if (occasion >= Occasion::backlog) {
    // Here they could meet a lock that this thread holds, so it takes a shortage to risk it.
    if_memory_allows([&] { work_.while_attached([&] { work_.ran_unasked += run_due(); }); });
  }
  const bool was_in_vain = outcome == Outcome::blocked || releases() == releases_before;
  if (was_in_vain && has_due()) rest_after(wait.spent());
  return true;
}

void FinalizerRunner::work_around_first_thread(Occasion occasion) {
  using Share = FinalizerThread::Share;
  const bool is_pressing = occasion >= Occasion::backlog;
  // Perhaps only that one call blocks, and not its whole kind. One more thread is risked on that.
  Share share = is_pressing ? Share::all : Share::all_but_blockers;
  for (FinalizerThread& spare : spares()) {
    if (share == Share::all ? !has_due() : work_.finalizers.are_all_postponed()) break;
    FinalizerWait wait{spare, world_, work_.blockers, least_patience_on(occasion)};
    if (wait.see_through(share) != FinalizerWait::Outcome::blocked) break;
    share = Share::all_but_blockers;
  }
  // If the program holds their lock whenever it allocates, they can never run while it waits.
  if (is_pressing && work_.finalizers.has_postponed()) threads_.front().catch_up();
}

void FinalizerRunner::rest_after(Duration wasted) {
  rests_until_.store(Clock::now() + std::clamp(10 * wasted, shortest_rest, longest_rest));
}

std::uint64_t FinalizerRunner::releases() const {
  std::uint64_t releases = run_by_program_.load();
  for (const FinalizerThread& thread : threads_) releases += thread.releases();
  return releases;
}

void FinalizerRunner::stop_threads() { std::ranges::for_each(threads_, &FinalizerThread::stop); }

void FinalizerRunner::forget_threads() {
  std::ranges::for_each(threads_, &FinalizerThread::forget_thread);
}

}  // namespace tenure::gc
