#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>

#include "api/heap.hpp"
#include "conservative/conservative.hpp"
#include "conservative/static_roots.hpp"
#include "libgc/interface.hpp"
#include "libgc/thread_results.hpp"

namespace tenure::libgc {

using namespace conservative;

void print_warning(char* format, Word argument);

/// What a client sets through calls, before or after the heap is made.
struct Settings {
  std::atomic<Action> on_start{nullptr};
  std::atomic<void (*)(Step)> on_step{nullptr};
  std::atomic<WarningHandler> on_warning{&print_warning};
  std::atomic<bool> allows_workers{false};
  std::atomic<unsigned> markers{0};
  std::atomic<std::size_t> max_heap_bytes{0};
};
inline constinit Settings settings;

/// The one heap of a process, and the client's part in its collections. It is never destroyed, as
/// any thread may use it until the very end.
class Process final : public Client {
 public:
  /// The first call makes it, or else ends the process with a message.
  [[nodiscard]] static Process& get() {
    Process* process = if_started();
    return process != nullptr ? *process : start();
  }
  [[nodiscard]] static Process* if_started() { return instance_.load(std::memory_order_acquire); }

  [[nodiscard]] tenure_heap& runtime() const { return *runtime_; }
  [[nodiscard]] CellHeap& heap() const { return collector_->cell_heap(); }
  [[nodiscard]] Allowance& allowance() const { return collector_->allowance(); }
  /// libgc's allocation lock.
  [[nodiscard]] std::mutex& mutex() const { return collector_->mutex(); }
  [[nodiscard]] StaticRoots& static_roots() { return static_roots_; }
  [[nodiscard]] ThreadResults& thread_results() { return thread_results_; }

  /// Whether it is the thread that made the heap, for which `GC_stackbottom` speaks.
  [[nodiscard]] bool is_first(const Mutator& mutator) const {
    return pthread_equal(mutator.thread(), first_thread_) != 0;
  }
  /// Applies the maximum in `settings`.
  void follow_maximum();
  [[nodiscard]] std::size_t taken_before_last_collection() const { return taken_before_.load(); }

  // For the client's callback, while a pause reads the roots.
  [[nodiscard]] Scanner& scanner() const;
  void push_stacks();

 private:
  explicit Process(const Plan& plan);
  [[nodiscard]] static Process& start();

  [[nodiscard]] bool allows_collection() override { return load_relaxed(GC_dont_gc) == 0; }
  [[nodiscard]] bool allows_workers() override { return settings.allows_workers.load(); }
  void note(Step step) override;
  void push_roots(const WorldStopped& stopped, Scanner& scanner) override;
  void for_each_root(const WorldStopped& stopped, RootVisitor visit) override;
  void scan_stacks(std::span<Mutator* const> mutators, RangeVisitor read) const;

  static constinit inline std::atomic<Process*> instance_{nullptr};

  ConservativeCollector* collector_ = nullptr;
  tenure_heap* runtime_;
  StaticRoots static_roots_;
  ThreadResults thread_results_;
  pthread_t first_thread_ = pthread_self();
  std::atomic<std::size_t> taken_before_{0};

  // While a pause reads the roots.
  Scanner* scanner_ = nullptr;
  std::span<Mutator* const> unscanned_;
};

}  // namespace tenure::libgc
