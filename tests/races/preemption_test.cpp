// Each fast path is stopped at each of its instructions in turn, while another thread collects.
#if defined(__x86_64__)
#include <semaphore.h>
#include <ucontext.h>

#include <atomic>
#include <csignal>
#include <functional>

#include "races/stepped_heap.hpp"
#include "runtime/preemption.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

/// Runs code by single steps, and has another thread act after one of them.
class Stepper {
 public:
  Stepper(int steps, std::function<void()> meanwhile) : steps_left_{steps} {
    current = this;
    struct sigaction action {};
    action.sa_sigaction = &after_step;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGTRAP, &action, nullptr);
    sem_init(&may_act_, 0, 0);
    sem_init(&has_acted_, 0, 0);
    other_ = std::jthread{[this, act = std::move(meanwhile)] {
      sem_wait(&may_act_);
      if (steps_left_ == 0) act();
      sem_post(&has_acted_);
    }};
  }
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;
  ~Stepper() { sem_post(&may_act_); }

  template <class Code>
  [[gnu::noinline]] auto run(Code code) {
    set_trap_flag<true>();
    const auto result = code();
    set_trap_flag<false>();
    return result;
  }
  /// Whether the code had that many steps.
  [[nodiscard]] bool has_stopped() const { return steps_left_ == 0; }

 private:
  static constexpr long trap_flag = 0x100;

  // The flags go below the red zone.
  template <bool is_set>
  [[gnu::always_inline]] static void set_trap_flag() {
    asm volatile(
        "lea -128(%%rsp), %%rsp; pushfq; andq %0, (%%rsp); orq %1, (%%rsp); popfq;"
        "lea 128(%%rsp), %%rsp"
        :
        : "i"(~trap_flag), "i"(is_set ? trap_flag : 0)
        : "memory", "cc");
  }

  // Between a claim and its header the thread cannot be stopped, so the wait has a limit.
  static void after_step(int /*signal*/, siginfo_t* /*info*/, void* context) {
    if (gc::InLibrary::is_inside() || --current->steps_left_ != 0) return;
    static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_EFL] &= ~trap_flag;
    sem_post(&current->may_act_);
    timespec limit{};
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_nsec += 200'000'000;
    limit.tv_sec += limit.tv_nsec / 1'000'000'000;
    limit.tv_nsec %= 1'000'000'000;
    sem_timedwait(&current->has_acted_, &limit);
  }

  static inline Stepper* current = nullptr;

  std::atomic<int> steps_left_;
  sem_t may_act_{};
  sem_t has_acted_{};
  std::jthread other_;
};

class Preemption : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (is_instrumented) GTEST_SKIP() << "the steps would be the sanitizer's";
  }

  /// Runs `count` stages of markings, one after another, or else that many collections.
  void advance(int count) {
    for (; count > 0; --count) {
      if (is_marking_) {
        is_marking_ = heap_.step();
      } else if (has_markings()) {
        heap_.begin_marking(kind_);
        is_marking_ = true;
      } else {
        kind_ == SteppedHeap::Kind::minor ? heap_.collect_young() : heap_.collect();
      }
    }
  }

  /// Calls `trial(stepper)` for each step of the code that it runs and each number of stages, and
  /// `check` once the collector has finished. Returns how many trials were stopped.
  template <class Trial>
  int at_every_step(
      Trial trial, const std::function<void()>& check,
      const std::function<void()>& meanwhile = [] {}) {
    int stopped = 0;
    for (const auto kind : {SteppedHeap::Kind::minor, SteppedHeap::Kind::major}) {
      kind_ = kind;
      for (const int stages : {1, stage_count + 1, stage_count + 3}) {
        for (int step = 1; !HasFailure(); ++step, ++stopped) {
          SCOPED_TRACE(testing::Message{} << "step " << step << ", stages " << stages);
          const auto act = [&] { advance(stages), meanwhile(); };
          const bool has_stopped = run_trial(step, act, trial);
          heap_.finish_and_verify();
          is_marking_ = false;
          heap_.visit(check);
          if (!has_stopped) break;
        }
      }
    }
    return stopped;
  }

  // Poison would send every logged store to the library.
  SteppedHeap heap_{GetParam(), "--heap=8m --poison=off"};

 private:
  template <class Trial>
  bool run_trial(int step, const std::function<void()>& act, Trial trial) {
    Stepper stepper{step, act};
    heap_.visit([&] { trial(stepper); });
    return stepper.has_stopped();
  }

  [[nodiscard]] static bool has_markings() { return std::string_view{GetParam()} != "serial"; }

  SteppedHeap::Kind kind_ = SteppedHeap::Kind::minor;
  bool is_marking_ = false;
};
INSTANTIATE_TEST_SUITE_P(, Preemption, testing::Values("serial", "regional", "concurrent"),
                         [](const auto& collector) { return collector.param; });

class PreemptedStore : public Preemption {
 protected:
  void store_at_every_step(void (*prepare)(Ref<Node>& slot)) {
    const Root table = heap_.make_old([] { return make_array<Ref<Node>>(1'000); });
    Root<Node> keeper;
    const auto trial = [&](Stepper& stepper) {
      Ref<Node>& slot = (*table)[500];
      prepare(slot);
      Node* value = make_lone_node(7);
      stepper.run([&] { return slot = value, 0; });
    };
    // This hides from the marker what the store overwrites.
    const auto copy_the_slot = [&] { heap_.visit([&] { keeper = make<Node>((*table)[500]); }); };
    const auto check = [&] {
      EXPECT_EQ((*table)[500]->value, 7);
      EXPECT_TRUE(!keeper || !keeper->next || keeper->next->value == 7);
    };
    EXPECT_GT(at_every_step(trial, check, copy_the_slot), 40);
  }
};
INSTANTIATE_TEST_SUITE_P(, PreemptedStore, testing::Values("serial", "regional", "concurrent"),
                         [](const auto& collector) { return collector.param; });

TEST_P(PreemptedStore, OverAnArmedSlot) {
  store_at_every_step([](Ref<Node>& /*slot*/) {});
}

TEST_P(PreemptedStore, OverASlotThatWasNotArmed) {
  store_at_every_step([](Ref<Node>& slot) { slot = make_lone_node(7); });
}

// The store finds the slot unarmed. A pause finds it empty, so arms and forgets it.
TEST_P(PreemptedStore, OverASlotThatAPauseForgets) {
  store_at_every_step([](Ref<Node>& slot) { slot = nullptr; });
}

TEST_P(Preemption, InALoad) {
  Root<Node> holder;
  const auto trial = [&](Stepper& stepper) {
    holder = make<Node>(make_lone_node(7));
    Node* from = holder;
    holder = make<Node>(stepper.run([from] { return from->next.get(); }));
  };
  EXPECT_GT(at_every_step(trial, [&] { EXPECT_EQ(holder->next->value, 7); }), 20);
}

TEST_P(Preemption, InAnAllocationAndItsConstructor) {
  Root<Node> made;
  const auto trial = [&](Stepper& stepper) {
    Node* next = make_lone_node(7);
    keep_alive(make<Node>());
    made = stepper.run([next] { return make<Node>(next, 8); });
  };
  const auto check = [&] {
    EXPECT_EQ(made->value, 8);
    EXPECT_EQ(made->next->value, 7);
  };
  EXPECT_GT(at_every_step(trial, check), 40);
}

TEST_P(Preemption, InTheAllocationOfAnArray) {
  Root<Array<Ref<Node>>> made;
  const auto trial = [&](Stepper& stepper) {
    keep_alive(make_array<Ref<Node>>(3));
    made = stepper.run([] { return make_array<Ref<Node>>(3); });
    (*made)[2] = make_lone_node(7);
  };
  EXPECT_GT(at_every_step(trial, [&] { EXPECT_EQ((*made)[2]->value, 7); }), 40);
}

}  // namespace
}  // namespace tenure::test
#endif
