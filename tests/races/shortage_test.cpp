// Threads that compete for the memory that a collection has freed.
#include <gtest/gtest.h>

#include <thread>

#include "api/heap.hpp"
#include "support/collectors.hpp"
#include "support/heaps.hpp"

namespace tenure::test {
namespace {

// Two of these do not fit in the heap.
constexpr std::size_t array_bytes = 10 * mib;

/// Has another thread fill with garbage what is freed, before the thread that needed it goes on.
/// Only what a full collection or a stall has freed counts as a win.
class Rival final : public EventSink {
 public:
  explicit Rival(unsigned wins) : wins_left_{wins} {}

  void join(ExactHeap& heap) {
    heap_ = &heap;
    heap.handle()->events().add(*this);
    compete(false);
  }

  void on_collection(const CollectionEvent& event) override { compete(event.scope == Scope::full); }
  void on_delay(const DelayEvent& event) override {
    if (event.cause == DelayCause::allocation) compete(true);
  }

  [[nodiscard]] unsigned wins_left() const { return wins_left_; }

 private:
  // The other thread must not wait for the collector, which is busy with this call.
  void compete(bool counts) {
    gc::Runtime& runtime = *heap_->handle();
    if (wins_left_ == 0 || runtime.heap().free_bytes() <= array_bytes) return;
    runtime.spaces().set_allowance(array_bytes);
    std::thread{[&] { heap_->visit([] { keep_alive(make_array<char>(array_bytes)); }); }}.join();
    if (counts) --wins_left_;
  }

  ExactHeap* heap_ = nullptr;
  unsigned wins_left_;
};

TENURE_COLLECTOR_SUITE(Shortages);

TEST_P(Shortages, AThreadThatLosesFreedMemoryToGarbageCollectsAgain) {
  for (unsigned wins = 1; wins < gc::most_last_resorts; ++wins) {
    SCOPED_TRACE(wins);
    Rival rival{wins};
    ExactHeap heap{options("--heap=16m --concurrent-workers=0")};
    rival.join(heap);
    heap.visit([] { EXPECT_NO_THROW(make_array<char>(array_bytes)); });
    EXPECT_EQ(rival.wins_left(), 0);
  }
}

}  // namespace
}  // namespace tenure::test
