// Every way to hold an object from outside the heap.
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "support/collectors.hpp"
#include "support/heaps.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

class Holding : public EveryCollector {
 protected:
  Node* make_subject() { return watch(make_lone_node(42)); }

  /// Makes this the node under test.
  Node* watch(Node* node) {
    born_at_ = disguise(node);
    weak_ = make_weak(node);
    return node;
  }

  enum class State { dead, moved, in_place };

  /// What has become of it after collections that scan no stack.
  State state_after_collecting() {
    heap_.collect_young();
    heap_.collect_young();  // The first may only find that the page is sparse.
    heap_.collect();
    return heap_.visit([&] {
      const Node* node = weak_->get();
      if (node == nullptr) return State::dead;
      EXPECT_EQ(node->value, 42);
      return disguise(node) == born_at_ ? State::in_place : State::moved;
    });
  }

  ExactHeap heap_{options("--heap=16m --verify --poison")};

 private:
  Root<Weak<Node>> weak_;
  Disguised born_at_{};
};
TENURE_INSTANTIATE_FOR_COLLECTORS(Holding);

TEST_P(Holding, ARootFollowsItsObjectUntilItIsCleared) {
  Root<Node> root;
  heap_.visit([&] { root = make_subject(); });
  EXPECT_EQ(state_after_collecting(), State::moved);
  heap_.visit([&] {
    EXPECT_EQ(root->value, 42);
    root = nullptr;
    EXPECT_FALSE(root);
  });
  EXPECT_EQ(state_after_collecting(), State::dead);
}

TEST_P(Holding, ACopiedRootIsIndependentAndAMovedOneHandsOver) {
  std::optional<Root<Node>> copy;
  heap_.visit([&] {
    Root<Node> original = make_subject();
    copy = original;
    original = make<Node>();
  });
  Root<Node> moved = std::move(*copy);  // On a thread that is not attached.
  copy.reset();
  EXPECT_EQ(state_after_collecting(), State::moved);
  moved = Root<Node>{};
  EXPECT_EQ(state_after_collecting(), State::dead);
}

TEST_P(Holding, ARootRangeHoldsInPlaceThroughAnInteriorPointer) {
  const auto word = std::make_unique<long*>();
  std::optional<RootRange> range{std::in_place, heap_, word.get(), sizeof *word};
  heap_.visit([&] { *word = &make_subject()->value; });
  EXPECT_EQ(state_after_collecting(), State::in_place);
  range.reset();
  EXPECT_EQ(state_after_collecting(), State::dead);
}

TEST_P(Holding, ARootCallbackHasItsValuesRewritten) {
  std::vector<Value> stack{Value{}, Value::immediate(5), Value{}};
  Node* pointer = nullptr;
  std::optional<RootCallback> callback{std::in_place, heap_, [&](RootVisitor visitor) {
                                         visitor.visit(stack);
                                         visitor.visit(pointer);
                                       }};
  heap_.visit([&] { stack[2] = pointer = make_subject(); });
  // Nothing moves in the pauses of `concurrent`, and only then may the values be rewritten.
  EXPECT_EQ(state_after_collecting(), collector() == "concurrent" ? State::in_place : State::moved);
  EXPECT_EQ(stack, (std::vector<Value>{Value{}, Value::immediate(5), pointer}));
  EXPECT_EQ(pointer->value, 42);
  callback.reset();
  EXPECT_EQ(state_after_collecting(), State::dead);
}

TEST_P(Holding, PinsNest) {
  Node* node = heap_.visit([&] { return make_subject(); });
  heap_.visit([&] {
    pin(node);
    pin(node);
    unpin(node);
  });
  EXPECT_EQ(state_after_collecting(), State::in_place);
  heap_.visit([&] {
    unpin(node);
    EXPECT_THROW(unpin(node), UsageError);
  });
  EXPECT_EQ(state_after_collecting(), State::dead);
}

TEST_P(Holding, AStackHoldsInPlaceThroughAnInteriorPointer) {
  long* volatile interior = heap_.visit([&] { return &make_subject()->value; });
  const Attach guard{heap_};
  EXPECT_EQ(state_after_collecting(), State::in_place);
  EXPECT_EQ(*interior, 42);
}

TEST_P(Holding, APinDoesNotKeepTheObjectsBesideIt) {
  heap_.visit([&] {
    make_garbage(kib);
    pin(make<Node>());
    watch(make<Node>());
    pin(make<Node>());
  });
  EXPECT_EQ(state_after_collecting(), State::dead);
}

TENURE_COLLECTOR_SUITE(Roots);

TEST_P(Roots, ThousandsOfRootsSurviveInAGrowingVector) {
  Heap heap{options()};
  std::vector<Root<long>> roots;
  for (long value = 0; value < 20'000; ++value) roots.emplace_back(make<long>(value));
  std::erase_if(roots, [](const Root<long>& root) { return *root % 3 != 0; });
  shake(heap);
  for (std::size_t index = 0; index < roots.size(); ++index) ASSERT_EQ(*roots[index], 3 * index);
}

TEST_P(Roots, AValueRootHoldsAnImmediate) {
  Heap heap{options()};
  const ValueRoot root{Value::immediate(-12)};
  heap.collect();
  EXPECT_EQ(root.get().as_immediate(), -12);
}

TEST_P(Roots, ARootThatOutlivesItsHeapReadsAsNull) {
  Root<Node> root;
  {
    const Heap heap{options()};
    root = make<Node>();
  }
  const Heap next{options()};
  EXPECT_EQ(root.get(), nullptr);
  root = make<Node>(nullptr, 3);
  EXPECT_EQ(root->value, 3);
}

TEST_P(Roots, AStaleWordDoesNotReviveADeadObject) {
  ExactHeap heap{options("--heap=16m --verify --poison")};
  const auto word = std::make_unique<Node*>();
  Root<Node> before;
  Root<Node> after;
  heap.visit([&] {
    before = make_list(20'000);
    *word = make<Node>();  // Its page stays, thanks to the lists on either side.
    after = make_list(20'000);
    (*word)->next = make_lone_node(1);
  });
  heap.collect();
  const RootRange range{heap, word.get(), sizeof *word};
  shake(heap);
  heap.verify();
  EXPECT_TRUE(
      heap.visit([&] { return is_intact_list(before, 20'000) && is_intact_list(after, 20'000); }));
}

/// The first nodes lie nearest to the caller's frame. The last may linger in registers.
[[gnu::noinline, gnu::no_sanitize_address]] void fill_a_frame_with_nodes(
    std::vector<Root<Weak<Node>>>& weaks) {
  make_garbage(64 * kib);  // The library's own frames may hold the address of the heap's start.
  std::array<Node* volatile, 512> frame;
  for (auto word = frame.rbegin(); word != frame.rend(); ++word) {
    *word = make<Node>();
    weaks.emplace_back(make_weak(*word));
  }
}

TEST_P(Roots, ARequestedCollectionIgnoresWhatReturnedCallsLeftOnTheStack) {
  Heap heap{options()};
  std::vector<Root<Weak<Node>>> weaks;
  fill_a_frame_with_nodes(weaks);
  heap.collect();
  weaks.resize(256);
  EXPECT_EQ(std::ranges::count(weaks, nullptr, &Weak<Node>::get), 256);
}

TEST_P(Roots, TheSpaceAroundPinsIsReused) {
  // A page for each pin would take four times the heap.
  constexpr std::size_t pins = scaled(4096, 16);
  Heap heap{options(is_instrumented ? "--heap=16m" : "--heap=256m")};
  std::vector<Array<std::size_t>*> buffers;
  for (std::size_t index = 0; index < pins; ++index) {
    pin(buffers.emplace_back(make_array<std::size_t>(kib / 8)));
    std::ranges::fill(*buffers.back(), index);
    make_garbage(mib);
  }
  for (std::size_t index = 0; index < pins; ++index) {
    ASSERT_EQ(std::ranges::count(*buffers[index], index), kib / 8);
  }
}

/// A fiber whose lowest pages, which it registers with the rest, fault on any access.
class GuardedFiber {
 public:
  explicit GuardedFiber(std::function<void(GuardedFiber&)> body) : body_{std::move(body)} {
    mprotect(memory_ + guard_bytes, usable_bytes, PROT_READ | PROT_WRITE);
    getcontext(&context_);
    context_.uc_stack.ss_sp = memory_ + guard_bytes;
    context_.uc_stack.ss_size = usable_bytes;
    makecontext(
        &context_, [] { entering_->run(); }, 0);
  }
  GuardedFiber(const GuardedFiber&) = delete;
  GuardedFiber& operator=(const GuardedFiber&) = delete;
  ~GuardedFiber() { munmap(memory_, guard_bytes + usable_bytes); }

  void resume() {
    entering_ = this;
    fiber_.switch_to([&] { swapcontext(&caller_, &context_); });
  }
  void yield() {
    Fiber::switch_to_thread([&] { swapcontext(&context_, &caller_); });
  }

 private:
  static constexpr std::size_t guard_bytes = 64 * kib;
  static constexpr std::size_t usable_bytes = 256 * kib;
  static inline GuardedFiber* entering_ = nullptr;

  void run() {
    body_(*this);
    yield();
  }

  std::function<void(GuardedFiber&)> body_;
  char* memory_ = static_cast<char*>(
      mmap(nullptr, guard_bytes + usable_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  Fiber fiber_{memory_, guard_bytes + usable_bytes};
  ucontext_t context_{};
  ucontext_t caller_{};
};

TEST_P(Roots, FibersHoldTheirObjectsAndOnlyTheirUsedStackIsRead) {
  const long count = scaled(10'000L, 50);
  Heap heap{options("--heap=16m --poison")};
  long intact = 0;
  std::deque<GuardedFiber> fibers;
  for (long index = 0; index < count; ++index) {
    fibers.emplace_back([&, index](GuardedFiber& self) {
      const Node* only_pointer = make<Node>(make<Node>(nullptr, index));
      self.yield();
      if (only_pointer->next->value == index) ++intact;
    });
    fibers.back().resume();
  }
  const GuardedFiber never_started{[](GuardedFiber&) {}};
  const Node* on_own_stack = make_list(100);
  GuardedFiber{[&](GuardedFiber&) { shake(heap); }}.resume();
  for (GuardedFiber& fiber : fibers) fiber.resume();
  EXPECT_EQ(intact, count);
  EXPECT_TRUE(is_intact_list(on_own_stack, 100));
}

}  // namespace
}  // namespace tenure::test
