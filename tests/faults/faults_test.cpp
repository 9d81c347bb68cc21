// Each request that the library makes of the system is refused in turn: once, and from then on.
#include <climits>
#include <optional>
#include <system_error>

#include "faults/refusals.hpp"
#include "support/collectors.hpp"
#include "support/heaps.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

struct Mortal {
  explicit Mortal(long& count) : alive{count} { ++alive; }
  Mortal(const Mortal&) = delete;
  ~Mortal() { --alive; }
  long& alive;
};

/// Uses every kind of collection and of root. A step may fail, but only by throwing.
class Program {
 public:
  void run(const Options& options) {
    attempt([&] { heap_.emplace(options); });
    if (!heap_) return;
    // Pages are kept dense or copied by what the last collection found, so each step comes twice.
    for (int round = 0; round < 2; ++round) {
      attempt([&] { grow_list(); });
      if (list_)
        attempt([&] { ephemeron_ = make_ephemeron<Node>(list_, make<Node>(nullptr, 42)); });
      for (int count = 0; count < 3; ++count) attempt([&] { make<Mortal>(mortals_); });
      attempt([&] { keep_alive(make_array<char>(2 * mib)); });
      attempt([&] { heap_->collect_young(); });
      attempt([&] { heap_->collect(); });
      attempt([&] { heap_->run_finalizers(); });
    }
    attempt([&] { heap_->finish_collection(); });
  }

  void check() {
    if (!heap_) return;
    heap_->verify();
    EXPECT_TRUE(is_intact_list(list_, length_));
    if (const Node* key = ephemeron_ ? ephemeron_->key() : nullptr) {
      EXPECT_EQ(ephemeron_->value().as<Node>()->value, 42);
      keep_alive(key);
    }
    EXPECT_EQ(make_array<char>(3 * mib)->size(), 3 * mib);
    heap_.reset();
    EXPECT_EQ(mortals_, 0);
  }

 private:
  template <class Step>
  static void attempt(Step step) {
    try {
      step();
    } catch (const std::bad_alloc&) {
      return;
    }
  }

  void grow_list() {
    for (int count = 0; count < 500; ++count, ++length_) {
      make_garbage(kib);
      list_ = make<Node>(list_, length_);
    }
  }

  long mortals_ = 0;
  std::optional<Heap> heap_;
  Root<Node> list_;
  long length_ = 0;
  Root<Ephemeron<Node>> ephemeron_;
};

class Refused : public EveryCollector {
 protected:
  /// Returns how many requests the program makes.
  static long refuse_each(Resource resource, long stride = 1) {
    const Options given = Options::parse(options("--heap=12m --nursery=256k --collect-every=900"));
    for (long granted = 0;; granted += stride) {
      for (const long count : {1L, LONG_MAX}) {
        SCOPED_TRACE(testing::Message() << count << " refused after " << granted);
        Program program;
        std::optional<Refusal> refusal{std::in_place, resource, granted, count};
        program.run(given);
        const bool has_happened = refusal->has_happened();
        refusal.reset();
        program.check();
        if (!has_happened || HasFailure()) return granted;
      }
    }
  }
};
TENURE_INSTANTIATE_FOR_COLLECTORS(Refused);

TEST_P(Refused, Memory) { EXPECT_GT(refuse_each(Resource::memory, is_instrumented ? 29 : 1), 100); }

TEST_P(Refused, Mappings) { EXPECT_GT(refuse_each(Resource::mapping), 10); }

TEST_P(Refused, Commits) { EXPECT_GT(refuse_each(Resource::commit), 1); }

TEST_P(Refused, Threads) { EXPECT_GT(refuse_each(Resource::thread), 0); }

TEST_P(Refused, AThreadForDestructorsLeavesThemToTheProgramsOwn) {
  const Refusal refusal{Resource::thread, 0, LONG_MAX};
  long mortals = 0;
  const Heap heap{options("--heap=4m")};
  for (int count = 0; count < 500'000; ++count) make<Mortal>(mortals);
  EXPECT_LT(mortals, 250'000);
}

}  // namespace
}  // namespace tenure::test
