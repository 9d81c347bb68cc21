#pragma once

#include <pthread.h>
#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>

#include <tenure/detail/fast_paths.h>

#include "base/cancellation.hpp"
#include "base/list.hpp"
#include "heap/area.hpp"
#include "heap/cell_runs.hpp"
#include "heap/slot.hpp"
#include "platform/interrupts.hpp"
#include "platform/stack.hpp"
#include "runtime/store_log.hpp"

namespace tenure::gc {

class Runtime;
class World;

/// A thread's place in one heap. While it runs, its fields are its own; while it is stopped, they
/// belong to any pause.
class Mutator {
 public:
  /// Starts out stopped, with nothing on its stack.
  explicit Mutator(Runtime& runtime);
  Mutator(const Mutator&) = delete;
  Mutator& operator=(const Mutator&) = delete;
  ~Mutator() = default;

  /// This thread's mutator, if it may touch its heap.
  [[nodiscard]] static Mutator* running() { return running_; }

  [[nodiscard]] Runtime& runtime() const { return runtime_; }
  [[nodiscard]] World& world() const { return *world_; }

  /// Waits out any pause, then lets the inline fast paths run.
  void start_running();
  void stop_running();
  /// Runs `body` stopped.
  void while_stopped(FunctionRef<void()> body);
  /// The same for the program's own code, which takes signals as usual.
  void while_blocked(FunctionRef<void()> body);
  /// Inside that, runs `body` as if it were not.
  void while_running(FunctionRef<void()> body);
  [[nodiscard]] bool is_blocking() const { return is_blocking_; }
  /// Stops for a pause if one is wanted.
  void poll();

  /// In a signal handler that has interrupted the program's code. Stops until any pause has ended,
  /// and for the rest of a system call that was waiting. Returns false at once if it cannot.
  [[nodiscard]] bool stop_for(Interruption& interruption);
  /// Ends that early, for a handler of the program's that uses the heap during the system call.
  void end_preemption();
  /// Invariant adrift-until-slow: after a pause that found it preempted, a thread may finish one
  /// fast path by what it read before. So its area and log are taken from it, and every fast path
  /// fails, until it enters the library and rejoins.
  [[nodiscard]] bool is_adrift() const { return load_relaxed(is_adrift_); }
  void rejoin();

  /// A guest is attached only by its use of the heap, and does not keep that from being destroyed.
  void set_guest(bool is_guest) { is_guest_.store(is_guest); }
  /// Its heap is gone, so it never runs again.
  [[nodiscard]] bool is_evicted() const { return is_evicted_.load(); }

  /// Stops until resume(), although the thread goes on to change its stack.
  void suspend();
  void resume();
  [[nodiscard]] bool is_suspended() const { return held_while_suspended_.has_value(); }

  /// Runs `swap`, which moves the thread to `target`, or to its own stack if that is null. The
  /// caller is not inside the library, and may be on another thread when this returns.
  static void switch_stack(CallStack* target, FunctionRef<void()> swap);

  /// For the running thread. False on a fiber, whether that is registered or not.
  [[nodiscard]] bool is_on_own_stack() {
    return stack_ == &own_stack_ && own_stack_.holds(address_of(__builtin_frame_address(0)));
  }

  /// Runs `body` on the area, which the inline fast path otherwise has the use of.
  template <class Body>
  auto with_area(Body body) {
    take_back_area();
    auto result = body(area_);
    lend_area();
    return result;
  }

  /// For a store that the inline path had no room for.
  void log(Slot slot, StoredRef old);
  /// Keeps an object alive through the marking that is under way, if any.
  void shade(StoredRef reference) {
    if (is_marking_) log(Slot{nullptr}, reference);
  }

  // For other threads.

  [[nodiscard]] bool is_running() const { return is_running_.load(); }
  /// Sends its next allocation, reference load or poll to a slow path.
  void ask_to_stop();
  /// Has it call stop_for(), wherever it is.
  void preempt() { static_cast<void>(interruptible_.interrupt()); }
  [[nodiscard]] pthread_t thread() const { return thread_; }
  [[nodiscard]] bool is_of_this_thread() const {
    return pthread_equal(thread_, pthread_self()) != 0;
  }
  [[nodiscard]] pid_t thread_id() const { return thread_id_; }

  /// While it is stopped. Returns how many slots the remembered set has gained.
  std::size_t flush_log();

  // For a pause.

  [[nodiscard]] bool is_preempted() const { return is_preempted_.load(); }
  /// For a preempted one, at the start and at the end.
  void set_adrift();
  void redo_store_barrier();
  [[nodiscard]] bool evict_if_guest();
  /// In the child of a fork, on its own thread.
  void note_new_process();

  // For a pause, or for the running thread itself.

  void retire_area();
  void scan_stack(RangeVisitor visit) const;
  [[nodiscard]] const CallStack& own_stack() const { return own_stack_; }
  /// Appends the words of its stack that may be addresses.
  void copy_stack_to(List<Address>& copy) const;

  /// What the thread has taken from the heap, from which its areas are sized.
  struct Appetite {
    std::size_t this_cycle = 0;
    std::size_t last_cycle = 0;
  } appetite;
  CellRuns cell_runs;
  /// Memory for a large object that is no page yet. The child of a fork gives it back.
  std::optional<Extent> being_zeroed;
  /// What a collector keeps for the thread. It is destroyed on that thread, after it has left.
  struct Extension {
    virtual ~Extension() = default;
  };
  std::unique_ptr<Extension> extension;

 private:
  static void leave_for(CallStack* target);
  static void arrive_on(CallStack& stack);
  void lend_area();
  void take_back_area();
  void flag_doubtful_page();
  void lend_log();
  void take_up_masks();
  [[nodiscard]] bool wait_to_run(FunctionRef<void()> prepare);
  [[nodiscard]] bool may_stop_between_safepoints();
  std::size_t hand_over(std::span<Overwrite> entries, bool is_marking) const;

  static constinit inline thread_local Mutator* running_ TENURE_DETAIL_TLS_MODEL = nullptr;

  Runtime& runtime_;
  std::shared_ptr<World> world_;
  tenure_detail_thread& fast_;
  std::atomic<bool> is_running_{false};
  std::atomic<bool> is_preempted_{false};
  std::atomic<bool> is_guest_{false};
  std::atomic<bool> is_evicted_{false};
  bool is_adrift_ = false;
  bool is_blocking_ = false;
  std::optional<Duration> overdue_since_;  // Its CPU time when first found to ignore a request.
  bool is_marking_ = false;
  Area area_;
  CallStack own_stack_;
  CallStack* stack_ = &own_stack_;
  bool is_returning_to_own_stack_ = false;
  std::optional<List<Address>> held_while_suspended_;
  pthread_t thread_;
  pid_t thread_id_;
  Interruptible interruptible_ = Interruptible::this_thread();
  StoreLog log_;
};

/// Runs `body` such that it holds up no pause, whether or not this thread is in a heap.
inline void blocking(FunctionRef<void()> body) {
  const CancellationDeferred deferred;
  if (Mutator* mutator = Mutator::running()) return mutator->while_stopped(body);
  body();
}

}  // namespace tenure::gc
