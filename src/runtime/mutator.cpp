#include "runtime/mutator.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/report.hpp"
#include "runtime/preemption.hpp"
#include "runtime/runtime.hpp"

// A thread that is not running fails every fast path.
__thread tenure_detail_thread tenure_detail_self = {
    0, 0, UINTPTR_MAX, UINTPTR_MAX, tenure::gc::colour::signature, nullptr, nullptr, nullptr, 0};

namespace tenure::gc {
namespace {

// Where safepoints are preferred, a thread that computes may take this much CPU time to reach a
// safepoint.
constexpr Duration longest_without_safepoint = std::chrono::milliseconds{250};

// Leaves out the small numbers, which are most of a stack.
void copy_addresses(Range words, List<Address>& copy) {
  for_each_word(words, [&](Address word) {
    if (word > UINT16_MAX) copy.push_back(word);
  });
}

}  // namespace

Mutator::Mutator(Runtime& runtime)
    : runtime_{runtime},
      world_{runtime.shared_world()},
      fast_{tenure_detail_self},
      own_stack_{CallStack::of_this_thread(!runtime.plan().has_barriers())},
      thread_{pthread_self()},
      thread_id_{gettid()} {}

// Invariant stop-or-see: a mutator says that it runs and then looks for a request; a pause makes
// its request and then looks for running mutators. All four are sequentially consistent, so one
// side sees the other. `prepare` runs between two looks, since it may undo ask_to_stop().
bool Mutator::wait_to_run(FunctionRef<void()> prepare) {
  const bool is_preempted = is_preempted_.load();
  const auto is_free = [&] { return !world_->holds_back(is_preempted); };
  for (bool has_waited = false;; has_waited = true) {
    is_running_.store(true);
    const bool may_run = is_free() && (is_evicted() || (prepare(), is_free()));
    if (has_waited) world_->note_resumed();
    if (may_run) return !is_evicted();
    is_running_.store(false);
    world_->wait_for_resume(is_preempted);
  }
}

void Mutator::start_running() {
  if (!wait_to_run([&] { take_up_masks(); })) return;
  lend_log();
  running_ = this;
}

void Mutator::take_up_masks() {
  const BarrierState& state = world_->barrier_state();
  store_relaxed(is_adrift_, false);
  overdue_since_.reset();
  fast_.storing = nullptr;
  is_marking_ = state.is_marking;
  store_relaxed(fast_.store_bad, state.colours.store_bad());
  store_relaxed(fast_.store_good, state.colours.store_good());
  lend_area();
  __atomic_store_n(&fast_.load_bad, state.colours.load_bad(), __ATOMIC_SEQ_CST);
}

// This too may undo ask_to_stop(), which is then repeated.
void Mutator::lend_area() {
  fast_.top = area_.top();
  store_relaxed(fast_.limit, runtime_.plan().checks.collect_every == 0 ? area_.limit() : 0);
}

void Mutator::take_back_area() {
  area_.set_top(fast_.top);
  flag_doubtful_page();
}

// Invariant doubt-is-flagged. An area lies on one page, so its latest such object stands for all.
void Mutator::flag_doubtful_page() {
  if (fast_.doubtful != 0) runtime_.heap().flag_as_doubtful(std::exchange(fast_.doubtful, 0));
}

// These checks look at each store, so they leave the inline path no room.
void Mutator::lend_log() {
  const Checks& checks = runtime_.plan().checks;
  fast_.log_top = log_.top();
  fast_.log_end = checks.poison || checks.delay_every != 0 ? log_.top() : log_.end();
}

void Mutator::stop_running() {
  running_ = nullptr;
  take_back_area();
  log_.set_top(fast_.log_end = fast_.log_top);
  store_relaxed(fast_.store_bad, UINTPTR_MAX);
  ask_to_stop();
  is_running_.store(false);
  world_->note_stopped();
}

void Mutator::ask_to_stop() {
  store_relaxed(fast_.limit, 0);
  store_relaxed(fast_.load_bad, UINTPTR_MAX);
}

void Mutator::while_stopped(FunctionRef<void()> body) {
  std::optional<SignalsHeld> held;
  if (!world_->has_barriers()) held.emplace();  // Invariant handlers-wait.
  while_blocked(body);
}

void Mutator::while_blocked(FunctionRef<void()> body) {
  struct Stopped {
    Mutator& mutator;
    ~Stopped() {
      mutator.start_running();
      mutator.is_blocking_ = false;
    }
  };
  const InLibrary inside;
  is_blocking_ = true;
  stack_->with_registers_saved([&] {
    stop_running();
    const Stopped stopped{*this};
    body();
  });
}

void Mutator::while_running(FunctionRef<void()> body) {
  struct Running {
    Mutator& mutator;
    CallStack as_stopped;
    ~Running() {
      *mutator.stack_ = as_stopped;
      mutator.is_blocking_ = true;
      mutator.stop_running();
    }
  };
  const InLibrary inside;
  start_running();
  is_blocking_ = false;
  const Running running{*this, *stack_};
  body();
}

void Mutator::poll() {
  // Poison with no request behind it came late, or the request was withdrawn.
  if (load_relaxed(fast_.load_bad) == UINTPTR_MAX) while_stopped([] {});
}

bool Mutator::stop_for(Interruption& interruption) {
  if (is_returning_to_own_stack_) return false;
  if (!interruption.was_asleep() && !may_stop_between_safepoints()) return false;
  if (!is_adrift() && !area_.catch_up(fast_.top)) return false;  // Invariant claim-then-header.
  flag_doubtful_page();
  return stack_->with_interrupted_frames(interruption.state(), stack_ == &own_stack_, [&] {
    running_ = nullptr;
    is_preempted_.store(true);
    is_running_.store(false);
    world_->note_stopped();
    // Invariant handlers-wait: with no barrier to catch it, a handler of the program's would change
    // the heap unseen. So the thread counts as stopped only for as long as it blocks their signals.
    if (!world_->has_barriers()) end_preemption();
    interruption.finish_call([&] { end_preemption(); });
  });
}

void Mutator::end_preemption() {
  if (!is_preempted()) return;
  if (wait_to_run([] {})) running_ = this;
  is_preempted_.store(false);
}

// Where safepoints are preferred, only a thread that seems never to reach one is stopped.
bool Mutator::may_stop_between_safepoints() {
  if (!world_->holds_back(true)) return false;
  if (!world_->prefers_safepoints()) return true;
  const ThreadTime time = thread_time();
  if (!overdue_since_) overdue_since_ = time.total();
  return time.total() - *overdue_since_ > longest_without_safepoint;
}

// An append that is under way lands past the end of what the log now holds, and is dropped.
void Mutator::set_adrift() {
  if (!is_adrift()) log_.set_top(fast_.log_top);
  store_relaxed(is_adrift_, true);
  store_relaxed(fast_.log_end, static_cast<Overwrite*>(nullptr));
  store_relaxed(fast_.store_bad, UINTPTR_MAX);
  ask_to_stop();
}

// Invariant store-is-announced. If that store has landed, logging its slot again does no harm.
void Mutator::redo_store_barrier() {
  const BarrierState& state = world_->barrier_state();
  store_relaxed(fast_.store_good, state.colours.store_good());
  const Slot slot{fast_.storing};
  if (!runtime_.heap().object_at(slot.address())) return;
  Overwrite entry{slot.address(), slot.load().bits()};
  hand_over({&entry, 1}, state.is_marking);
}

// It waits only for a fork, since the caller may be between two safepoints.
void Mutator::rejoin() {
  if (world_->preempted_may_run()) {
    store_relaxed(is_adrift_, false);
    fast_.top = area_.top();
    fast_.log_top = log_.top();
    return while_stopped([] {});
  }
  take_up_masks();
  lend_log();
  if (world_->stop_is_requested()) ask_to_stop();  // Invariant stop-or-see.
}

bool Mutator::evict_if_guest() {
  is_evicted_.store(is_guest_.load());
  return is_evicted();
}

void Mutator::note_new_process() {
  thread_id_ = gettid();
  interruptible_ = Interruptible::this_thread();
}

// A suspended thread gains no pointers into this heap or its containers, so the ones that it has
// now will do.
void Mutator::suspend() {
  stack_->with_registers_saved([&] {
    List<Address> held;
    copy_stack_to(held);
    if (stack_ != &own_stack_) stack_->scan([&](Range words) { copy_addresses(words, held); });
    held_while_suspended_ = std::move(held);
  });
  stop_running();
}

void Mutator::resume() {
  start_running();
  held_while_suspended_.reset();
}

// Invariant thread-is-asked-anew: the steps on either side find their thread's state for
// themselves, and are not inlined, so that no address of a thread-local variable is kept across the
// switch.
void Mutator::switch_stack(CallStack* target, FunctionRef<void()> swap) {
  CallStack& own = *running_->stack_;
  own.with_registers_saved([&] {
    leave_for(target);
    swap();
    arrive_on(own);
  });
}

[[gnu::noinline]] void Mutator::leave_for(CallStack* target) {
  const InLibrary inside;
  running_->stack_ = target != nullptr ? target : &running_->own_stack_;
  running_->is_returning_to_own_stack_ = target == nullptr;
}

// Not InLibrary: a thread that is adrift would rejoin, and save its registers for the wrong stack.
[[gnu::noinline]] void Mutator::arrive_on(CallStack& stack) {
  TENURE_CHECK(
      running_ != nullptr,
      "a stack was resumed by a thread that is not in its heap; use tenure_fiber_switch()");
  running_->stack_ = &stack;
  running_->is_returning_to_own_stack_ = false;
}

void Mutator::scan_stack(RangeVisitor visit) const {
  if (is_preempted()) visit(Range::sized(address_of(&fast_.storing), word_bytes));
  if (!held_while_suspended_) return own_stack_.scan(visit);
  const List<Address>& held = *held_while_suspended_;
  visit(Range::sized(address_of(held.data()), held.size() * word_bytes));
}

void Mutator::copy_stack_to(List<Address>& copy) const {
  scan_stack([&](Range words) { copy_addresses(words, copy); });
}

void Mutator::log(Slot slot, StoredRef old) {
  log_.set_top(fast_.log_top);
  // A full log is handed over first, so that no entry leaves before its store is made.
  if (log_.is_full()) runtime_.collector().note_remembered(flush_log());
  log_.push({slot.address(), old.bits()});
  lend_log();
}

// Every pause that starts or ends a marking flushes first, so `is_marking_` holds for all entries.
std::size_t Mutator::flush_log() { return hand_over(log_.take(), is_marking_); }

// A page may have become old since a store to it, and then remembering the slot does no harm.
std::size_t Mutator::hand_over(std::span<Overwrite> entries, bool is_marking) const {
  if (entries.empty()) return 0;
  // They are sorted in place: copies left on the stack would look like roots.
  const auto those_where = [&](auto condition) {
    return std::span{entries.begin(), std::partition(entries.begin(), entries.end(), condition)};
  };
  PageHeap& heap = runtime_.heap();
  const auto is_old = [&](const Overwrite& entry) { return heap.is_in_old_page(Slot{entry.slot}); };
  // A marking starts from what the globals held, so it needs no log of them. One may even have held
  // an object of another heap, or of one that is gone. A slot in a union may have held a number.
  const Globals& globals = runtime_.roots().globals();
  const auto held_reference = [&](const Overwrite& entry) {
    return StoredRef{entry.old}.has_signature() &&
           heap.range().contains(StoredRef{entry.old}.object().start()) &&
           (heap.range().contains(entry.slot) || !globals.include(entry.slot, thread_));
  };
  const std::size_t gained = heap.remembered().add_all(those_where(is_old));
  if (is_marking) runtime_.collector().shade(those_where(held_reference));
  return gained;
}

void Mutator::retire_area() {
  const auto retire = [](Area& area) { return area.retire(); };
  const std::size_t unused = running_ == this ? with_area(retire) : retire(area_);
  if (unused != 0) runtime_.allocator().count_waste(unused);
  cell_runs.retire();
  appetite = {0, appetite.this_cycle};
}

}  // namespace tenure::gc
