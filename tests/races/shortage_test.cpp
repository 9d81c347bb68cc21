// Threads that compete for the memory that a collection has freed.
#include <gtest/gtest.h>

#include <string>
#include <thread>

#include "api/heap.hpp"
#include "support/heaps.hpp"

namespace tenure::test {
namespace {

// Two of these do not fit in the heap.
constexpr std::size_t array_bytes = 10 * mib;

/// Has another thread take what each collection frees, before the thread that needed it goes on.
/// It gives up after the first full collection.
class Rival final : public EventSink {
 public:
  void join(ExactHeap& heap) {
    heap_ = &heap;
    heap.handle()->events().add(*this);
    fill_with_garbage();
  }

  void on_collection(const CollectionEvent& event) override {
    if (has_given_up_) return;
    fill_with_garbage();
    has_given_up_ = event.scope == Scope::full;
  }

  [[nodiscard]] bool has_given_up() const { return has_given_up_; }

 private:
  void fill_with_garbage() {
    // It must not need a collection itself, as one is under way.
    if (heap_->handle()->heap().free_bytes() <= array_bytes) return;
    std::thread{[&] { heap_->visit([] { keep_alive(make_array<char>(array_bytes)); }); }}.join();
  }

  ExactHeap* heap_ = nullptr;
  bool has_given_up_ = false;
};

class Shortages : public testing::TestWithParam<const char*> {};

TEST_P(Shortages, GarbageMadeJustAfterAFullCollectionEarnsAnother) {
  Rival rival;
  ExactHeap heap{std::string{"--heap=16m --concurrent-workers=0 --collector="} + GetParam()};
  rival.join(heap);
  heap.visit([] { EXPECT_NO_THROW(make_array<char>(array_bytes)); });
  EXPECT_TRUE(rival.has_given_up());
}

INSTANTIATE_TEST_SUITE_P(, Shortages, testing::Values("serial", "parallel", "regional"),
                         [](const auto& collector) { return collector.param; });

}  // namespace
}  // namespace tenure::test
