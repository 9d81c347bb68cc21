#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

#include "runtime/blockers.hpp"
#include "runtime/finalizers.hpp"
#include "runtime/service.hpp"

namespace tenure::gc {

/// Calls a finalizer on this thread, which must be a running mutator.
void run_finalizer(const Finalizers::Entry& entry);
[[nodiscard]] bool is_in_finalizer();

/// One of the library's threads for finalizers. It answers each request with a round, in which it
/// runs as many as were due when that began.
///
/// Invariant runs-while-awaited: it starts a finalizer only while another thread holds a `Permit`,
/// and so is waiting for it. The exceptions are run_freely() and catch_up().
class FinalizerThread {
 public:
  /// What the threads of one heap share.
  struct Work {
    Finalizers& finalizers;
    /// Runs its argument as a mutator, and may throw std::bad_alloc.
    std::function<void(FunctionRef<void()>)> while_attached;
    Blockers blockers{};
    std::atomic<std::size_t> ran_unasked{0};  ///< Counts a call as it starts.
  };

  /// Which finalizers it may start. Blockers always go last.
  enum class Share { none, all_but_blockers, all };

  /// A request, and the leave to work on it.
  class Permit {
   public:
    Permit(FinalizerThread& thread, Share share);
    Permit(const Permit&) = delete;
    Permit& operator=(const Permit&) = delete;
    ~Permit() { holders_.fetch_sub(1); }

    /// Returns whether the round has ended, and the thread has left the heap, within `timeout`.
    [[nodiscard]] bool wait_for_answer(Duration timeout) const;

   private:
    FinalizerThread& thread_;
    std::atomic<unsigned>& holders_;
    std::uint64_t request_ = 0;
  };

  /// While one lives, its thread waits for the collector. That is not being blocked on the program.
  class Excuse {
   public:
    Excuse();
    Excuse(const Excuse&) = delete;
    Excuse& operator=(const Excuse&) = delete;
    ~Excuse();
  };

  /// What a waiter can see of it.
  struct Activity {
    std::uint64_t calls_ended = 0;
    tenure_finalizer finalizer = nullptr;  ///< Null between calls, and while it has an excuse.
    const void* awaited_lock = nullptr;
    pid_t thread_id = 0;
  };

  explicit FinalizerThread(Work& work) : work_{work} {}

  /// From now on it needs no permit. Returns false if the system refuses a thread.
  [[nodiscard]] bool run_freely();
  /// Asks for a round, and returns the number of the request.
  std::uint64_t request();
  /// Lets it go on to the blockers that were put off, with no permit, until it runs out of them.
  void catch_up();
  void stop_catching_up() { is_catching_up_.store(false); }

  /// After a request, false if the system has refused a thread.
  [[nodiscard]] bool exists() const { return service_.is_started() && !is_stopping(); }
  [[nodiscard]] Activity activity() const;
  [[nodiscard]] bool has_waiter() const { return is_permitted(Share::all); }
  [[nodiscard]] bool is_in_round() const { return is_in_round_.load(); }
  /// Rises as a finalizer ends, and as the thread leaves the heap after one. Until then, its stack
  /// may still show the last object.
  [[nodiscard]] std::uint64_t releases() const { return calls_ended_.load() + leavings_.load(); }

  /// The calling thread is about to sleep on the word of one of the program's locks.
  static void note_awaited_lock(const void* word);

  void stop() { service_.stop(); }
  [[nodiscard]] bool is_stopping() const { return service_.is_stopping(); }
  /// In the child of a fork. The next request starts another.
  void forget_thread();

 private:
  void serve();
  [[nodiscard]] bool run_round();
  void run(const Finalizers::Entry& entry);
  [[nodiscard]] bool is_permitted(Share share) const {
    return permits_[static_cast<std::size_t>(share)].load() != 0;
  }
  [[nodiscard]] std::optional<Share> permitted_share() const;
  [[nodiscard]] std::optional<Finalizers::Entry> take(std::optional<Share> share);

  Work& work_;

  // What others tell it.
  std::array<std::atomic<unsigned>, 3> permits_{};  // By share.
  std::atomic<std::uint64_t> requested_{0};
  std::atomic<bool> runs_freely_{false};
  std::atomic<bool> is_catching_up_{false};

  // What it tells them.
  std::atomic<std::uint64_t> answered_{0};
  Signal has_answered_;
  std::atomic<bool> is_in_round_{false};
  std::atomic<std::uint64_t> leavings_{0};
  std::atomic<std::uint64_t> calls_ended_{0};
  std::atomic<tenure_finalizer> running_{nullptr};
  std::atomic<const void*> awaited_lock_{nullptr};
  std::atomic<unsigned> excuses_{0};
  std::atomic<pid_t> thread_id_{0};

  bool has_warned_ = false;
  Service service_{"tenure-finalize", [this] { serve(); }};
};

}  // namespace tenure::gc
