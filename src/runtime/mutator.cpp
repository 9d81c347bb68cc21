#include "runtime/mutator.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "runtime/runtime.hpp"

// A thread that is not running fails every fast path.
__thread tenure_detail_thread tenure_detail_self = {0, 0,       UINTPTR_MAX, UINTPTR_MAX,
                                                    0, nullptr, nullptr};

namespace tenure::gc {

Mutator::Mutator(Runtime& runtime)
    : runtime_{runtime},
      fast_{tenure_detail_self},
      own_stack_{CallStack::of_this_thread()},
      thread_{pthread_self()},
      thread_id_{gettid()} {}

// Invariant stop-or-see: a mutator says that it runs and then looks for a request; a pause makes
// its request and then looks for running mutators. All four are sequentially consistent, so one
// side sees the other. The masks are taken up between two looks, since doing so may undo an
// interrupt.
void Mutator::start_running() {
  World& world = runtime_.world();
  for (bool has_waited = false;; has_waited = true) {
    is_running_.store(true);
    const bool may_run =
        !world.stop_is_requested() && (take_up_masks(), !world.stop_is_requested());
    if (has_waited) world.note_resumed();
    if (may_run) break;
    is_running_.store(false);
    world.wait_for_resume();
  }
  lend_log();
  running_ = this;
}

void Mutator::take_up_masks() {
  const BarrierState& state = runtime_.world().barrier_state();
  is_marking_ = state.is_marking;
  store_relaxed(fast_.store_bad, state.colours.store_bad());
  store_relaxed(fast_.store_good, state.colours.store_good());
  lend_area();
  __atomic_store_n(&fast_.load_bad, state.colours.load_bad(), __ATOMIC_SEQ_CST);
}

// This too may undo an interrupt, which then waits for a load or for the next zeroing step.
void Mutator::lend_area() {
  fast_.top = area_.top();
  store_relaxed(fast_.limit, runtime_.plan().checks.collect_every == 0 ? area_.limit() : 0);
}

// These checks look at each store, so they leave the inline path no room.
void Mutator::lend_log() {
  const Checks& checks = runtime_.plan().checks;
  fast_.log_top = log_.top();
  fast_.log_end = checks.poison || checks.delay_every != 0 ? log_.top() : log_.end();
}

void Mutator::stop_running() {
  running_ = nullptr;
  area_.set_top(fast_.top);
  log_.set_top(fast_.log_end = fast_.log_top);
  store_relaxed(fast_.store_bad, UINTPTR_MAX);
  interrupt();
  is_running_.store(false);
  runtime_.world().note_stopped();
}

void Mutator::interrupt() {
  store_relaxed(fast_.limit, 0);
  store_relaxed(fast_.load_bad, UINTPTR_MAX);
}

void Mutator::while_stopped(FunctionRef<void()> body) {
  struct Stopped {
    Mutator& mutator;
    ~Stopped() { mutator.start_running(); }
  };
  stack_->with_registers_saved([&] {
    stop_running();
    const Stopped stopped{*this};
    body();
  });
}

void Mutator::poll() {
  // An interrupt with no request behind it came late, from a heap that this thread has left.
  if (load_relaxed(fast_.load_bad) == UINTPTR_MAX) while_stopped([] {});
}

// A suspended thread gains no pointers into this heap, so the ones that it has now will do.
void Mutator::suspend() {
  stack_->with_registers_saved([&] {
    List<Address> held;
    const auto search = [&](Range words) {
      find_candidates(words, runtime_.heap().range(), [&](std::span<const Address> found) {
        held.insert(held.end(), found.begin(), found.end());
      });
    };
    scan_stack(search);
    if (stack_ != &own_stack_) stack_->scan(search);
    held_while_suspended_ = std::move(held);
  });
  stop_running();
}

void Mutator::resume() {
  start_running();
  held_while_suspended_.reset();
}

void Mutator::switch_stack(CallStack* target, FunctionRef<void()> swap) {
  CallStack* const own = stack_;
  own->with_registers_saved([&] {
    stack_ = target != nullptr ? target : &own_stack_;
    swap();
    stack_ = own;
  });
}

void Mutator::scan_stack(RangeVisitor visit) const {
  if (!held_while_suspended_) return own_stack_.scan(visit);
  const List<Address>& held = *held_while_suspended_;
  visit(Range::sized(address_of(held.data()), held.size() * word_bytes));
}

void Mutator::log(Slot slot, StoredRef old) {
  log_.set_top(fast_.log_top);
  // A full log is handed over first, so that no entry leaves before its store is made.
  if (log_.is_full()) flush_log();
  log_.push({slot.address(), old.bits()});
  lend_log();
}

// Every pause that starts or ends a marking flushes first, so `is_marking_` holds for all entries.
// A page may have become old since a store to it, and then remembering the slot does no harm.
void Mutator::flush_log() {
  const std::span<Overwrite> entries = log_.take();
  if (entries.empty()) return;
  // They are sorted in place: copies left on the stack would look like roots.
  const auto those_where = [&](auto condition) {
    return std::span{entries.begin(), std::partition(entries.begin(), entries.end(), condition)};
  };
  PageHeap& heap = runtime_.heap();
  const auto is_old = [&](const Overwrite& entry) { return heap.is_in_old_page(Slot{entry.slot}); };
  const auto held_reference = [](const Overwrite& entry) {
    return StoredRef{entry.old}.is_reference();
  };
  heap.remembered().add_all(those_where(is_old));
  if (is_marking_) runtime_.collector().shade(those_where(held_reference));
}

void Mutator::retire_area() {
  const auto retire = [](Area& area) { return area.retire(); };
  const std::size_t unused = running_ == this ? with_area(retire) : retire(area_);
  if (unused != 0) runtime_.allocator().count_waste(unused);
  appetite = {0, appetite.this_cycle};
}

}  // namespace tenure::gc
