// A quick, seeded slice of what tenure-soak runs at length.
#include "soak/mirror.hpp"
#include "soak/round.hpp"
#include "support/collectors.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

class RandomProgram : public EveryCollector {
 protected:
  // Steps alone may not fill the heap, and the first collection marks in place and copies nothing.
  static constexpr std::size_t least_collections = 10;

  static void play(std::uint64_t seed, std::size_t threads, std::size_t steps, const char* more) {
    const Statistics done =
        soak::play({seed, options(more), threads, scaled(steps, 6), least_collections});
    EXPECT_GE(done.collections, least_collections);
    EXPECT_GT(done.copied_bytes, 0);
  }
};
TENURE_INSTANTIATE_FOR_COLLECTORS(RandomProgram);

TEST_P(RandomProgram, OnOneThread) { play(1, 1, 200'000, "--heap=8m --nursery=1m"); }

TEST_P(RandomProgram, OnManyThreadsInAGrowingHeap) {
  play(2, 8, 300'000, "--min-heap=2m --max-heap=16m");
}

// Scaled twice, as this heap collects far more often per step than the others.
TEST_P(RandomProgram, InTheSmallestHeap) { play(3, 2, scaled(100'000, 4), "--heap=2m --poison"); }

TEST_P(RandomProgram, UnderTheCheckingModes) {
  play(4, 3, 40'000, "--heap=6m --verify --poison --collect-every=2000");
}

TEST_P(RandomProgram, WithDelaysAndFailedCopies) {
  play(5, 4, 150'000, "--heap=8m --poison --delay-every=1000 --fail-copy-every=50");
}

TEST_P(RandomProgram, WithNoBackgroundThread) {
  play(6, 3, 150'000, "--heap=6m --concurrent-workers=0");
}

TEST_P(RandomProgram, WithThreadsStoppedAtAnyInstruction) {
  play(7, 3, 200'000, "--heap=6m --nursery=512k --stop-anywhere");
}

TEST(Mirror, NoticesAWriteThatItWasNotToldOf) {
  const auto write_behind_its_back = [] {
    Heap heap{"--collector=serial --heap=4m"};
    soak::Mirror mirror{heap};
    soak::Head* table = soak::make_table(1, 4);
    mirror.add(table, soak::Kind::table);
    mirror.set_anchor(0, table);
    mirror.compare(1024);
    table->slots()[2] = table;
    mirror.compare(1024);
  };
  EXPECT_DEATH(write_behind_its_back(), "slot 2 holds");
}

}  // namespace
}  // namespace tenure::test
