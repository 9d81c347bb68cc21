#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "runtime/finalizer_thread.hpp"
#include "runtime/finalizers.hpp"
#include "runtime/world.hpp"

namespace tenure::gc {

/// Decides who runs the finalizers that are due, and when.
///
/// Unless the program takes charge, a thread of the library's runs them while one of the program's
/// waits. To a program with one thread they are then like calls, but they own none of its locks.
/// A finalizer that is blocked on the program is left behind, to end beside it, and a spare thread
/// takes over the other kinds.
class FinalizerRunner {
 public:
  /// Why a thread offers to wait, from the least pressing.
  enum class Occasion {
    allocation,
    request,     ///< The program has asked for a collection.
    backlog,     ///< Dead objects are piling up in the heap.
    pressure,    ///< What objects may own outside it has grown enough to cause a collection.
    exhaustion,  ///< An allocation would fail.
  };

  /// `while_attached` runs its argument as a mutator, and may throw std::bad_alloc.
  FinalizerRunner(Finalizers& finalizers, const World& world,
                  std::function<void(FunctionRef<void()>)> while_attached);

  /// The caller must be a running mutator. Returns how many ran.
  std::size_t run_due();
  /// From now on the program calls run_due(), and others wait only if it neglects that. Returns how
  /// many have run unasked since the last call, once those have ended or are found blocked.
  [[nodiscard]] std::size_t leave_to_program();
  /// From now on they run on one thread beside the program, as they fall due.
  [[nodiscard]] bool start_thread();

  /// A collection has ended.
  void note_collection();

  [[nodiscard]] bool has_due() const { return work_.finalizers.due_count() != 0; }
  /// Whether a thread that allocates should wait now. One is enough, until there is a backlog.
  [[nodiscard]] bool wants_waiter() const {
    return has_due() && !threads_.front().has_waiter() && is_ready_for(Occasion::allocation);
  }
  /// Whether finalizers have yet to release this many bytes, and waiting for them could help.
  [[nodiscard]] bool is_behind_by(std::size_t bytes) const {
    return work_.finalizers.due_bytes() > bytes && is_ready_for(Occasion::backlog);
  }
  /// Waits for those that are due or running now, if the occasion calls for it, and says whether it
  /// did. The caller is not a running mutator.
  [[nodiscard]] bool wait(Occasion occasion);
  /// Rises whenever objects are let go of.
  [[nodiscard]] std::uint64_t releases() const;

  void stop_threads();
  /// In the child of a fork.
  void forget_threads();

 private:
  enum class InCharge { library, program, thread };

  [[nodiscard]] bool is_called_for(Occasion occasion) const;
  [[nodiscard]] bool is_ready_for(Occasion occasion) const;
  void work_around_first_thread(Occasion occasion);
  void wait_for_stragglers(std::span<FinalizerThread> threads);
  void rest_after(Duration wasted);
  [[nodiscard]] std::span<FinalizerThread> spares() { return std::span{threads_}.subspan(1); }

  FinalizerThread::Work work_;
  const World& world_;

  std::atomic<InCharge> in_charge_{InCharge::library};
  // Since the program last called: the collections that left some due, and those for pressure.
  std::atomic<unsigned> neglected_collections_{0};
  std::atomic<unsigned> neglected_pressures_{0};
  std::atomic<std::uint64_t> run_by_program_{0};
  std::atomic<Instant> rests_until_{};

  // Each is started only when all before it are blocked.
  std::array<FinalizerThread, 4> threads_{FinalizerThread{work_}, FinalizerThread{work_},
                                          FinalizerThread{work_}, FinalizerThread{work_}};
};

}  // namespace tenure::gc
