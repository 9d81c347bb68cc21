#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "conservative/cell_allocator.hpp"
#include "conservative/finalization.hpp"
#include "conservative/weak_links.hpp"
#include "runtime/collector.hpp"
#include "runtime/collector_parts.hpp"

namespace tenure::conservative {

/// The steps of a collection that a client can hear of. The numbers are those of libgc's interface.
enum class Step {
  start,
  mark_start,
  mark_end,
  sweep_start,
  sweep_end,
  end,
  before_stop,
  after_stop,
  before_resume,
  after_resume,
};

/// The program's part in a collection. It is called on the collecting thread, under the lock.
class Client {
 public:
  virtual ~Client() = default;

  [[nodiscard]] virtual bool allows_collection() = 0;
  /// Whether it expects other threads, so that its own mark procedures may run on several.
  [[nodiscard]] virtual bool allows_workers() = 0;
  virtual void note(Step step) = 0;
  virtual void push_roots(const WorldStopped& stopped, Scanner& scanner) = 0;
  /// Those of the roots that can be read with none of the program's code. Stacks come last.
  virtual void for_each_root(const WorldStopped& stopped, RootVisitor visit) = 0;
};

/// The memory that a conservative heap consists of, and what the client has registered with it.
struct CellHeap {
  /// Throws std::bad_alloc.
  explicit CellHeap(Runtime& runtime)
      : cells{runtime.heap()},
        space{runtime.heap(), runtime.spaces(), cells},
        allocator{runtime, layouts, cells, space, samples} {}

  Layouts layouts;
  CellTable cells;
  CellSpace space;
  SampledCells samples;
  CellAllocator allocator;
  Finalization finalization;
  WeakLinks short_links;  ///< Cleared before finalizers can keep their targets.
  WeakLinks long_links;
};

/// `conservative`: one pause that marks in parallel and frees the empty pages. Nothing moves, and
/// the threads that allocate find the gaps in the other pages.
class ConservativeCollector final : public Collector, public ObjectGraph {
 public:
  ConservativeCollector(Runtime& runtime, Client& client);

  [[nodiscard]] CellHeap& cell_heap() { return heap_; }
  [[nodiscard]] Allowance& allowance() { return parts_.allowance; }
  /// Every collection holds it from start to end, and the client may take it to keep them out.
  [[nodiscard]] std::mutex& mutex() { return mutex_; }

  [[nodiscard]] Reclaimed reclaim(Rung rung, const Need& need) override;
  void collect(Effort effort, std::string_view why) override;
  void provoke(std::uint64_t count) override;
  void stay_idle() override { mutex_.lock(); }
  void end_idleness() override { mutex_.unlock(); }
  [[nodiscard]] bool has_due_finalizers() const override { return heap_.finalization.has_due(); }
  void forget_threads() override {}
  [[nodiscard]] ObjectGraph* own_graph() override { return this; }
  [[nodiscard]] bool may_collect_from_outside() override { return client_.allows_workers(); }

  void walk(const WorldStopped& stopped, SeenObjects& seen, GraphVisitor& visitor) override;
  [[nodiscard]] std::string name_of(TypeKey type) const override {
    return conservative::name_of(type, heap_.layouts);
  }

 private:
  [[nodiscard]] std::unique_lock<std::mutex> take_turn();
  void run(std::string_view why);
  void for_each_area(const WorldStopped& stopped,
                     FunctionRef<void(KindId, CellArea&, bool is_preempted)> visit);
  void close_pages(const WorldStopped& stopped);
  void mark(const WorldStopped& stopped, std::span<Page* const> pages);
  void trace(FunctionRef<void(Scanner&)> push_roots);
  void judge_the_dead();
  [[nodiscard]] LiveData sweep(std::span<Page* const> pages);
  [[nodiscard]] Census take_census() const;
  [[nodiscard]] unsigned workers_wanted();

  const CollectorParts parts_;
  Client& client_;
  CellHeap heap_;

  std::mutex mutex_;  // Guards what follows.
  WorkPool pool_;
  unsigned workers_ = 1;  // For the present collection.
  std::atomic<std::uint64_t> scanned_{0};
  std::size_t traced_bytes_ = 0;  // By the last one.
};

}  // namespace tenure::conservative
