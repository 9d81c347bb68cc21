// What a real heap's recording and log say of its objects.
#include <array>

#include <tenure/tenure.hpp>

#include "support.hpp"

namespace tenure::test {
namespace {

/// It takes `Bytes` of the heap, header included.
template <std::size_t Bytes>
struct Parcel {
  static constexpr bool plain_data = true;
  std::array<char, Bytes - 8> data;
};

struct Hoard {
  Ref<Hoard> next;
  Ref<Parcel<1024>> parcel;
  static constexpr auto references = fields(&Hoard::next, &Hoard::parcel);
};

[[gnu::noinline]] Hoard* hoard_one(Hoard* hoard) {
  return make<Hoard>(hoard, make<Parcel<1024>>());
}
[[gnu::noinline]] void waste_one() { tenure_keep_alive(make<Parcel<1024>>()); }

class LiveHeap : public WithFiles, public testing::WithParamInterface<const char*> {
 protected:
  [[nodiscard]] std::string options() const {
    return std::string{"--heap=16m --collector="} + GetParam() + " --record=" + file.string();
  }

  [[nodiscard]] double sampled_bytes(std::size_t size) const {
    return std::stod(select(file, R"(SELECT total(weight) FROM "jdk.ObjectAllocationSample" )"
                                  "WHERE objectClass LIKE '%Parcel<" +
                                      std::to_string(size) + "%'"));
  }

  const Path file = path("run.jfr");
};
INSTANTIATE_TEST_SUITE_P(, LiveHeap,
                         testing::Values("serial", "parallel", "regional", "concurrent"));

// The pattern divides an area, so each one begins with the same type. There are too few areas to be
// thinned, which leaves nothing to the clock. The margin is six standard deviations.
TEST_P(LiveHeap, SamplesSumToEachTypesBytesInAPeriodicPattern) {
  constexpr double rounds = 7'000;
  {
    const Heap heap{options() + " --area-preferred=16k"};
    for (int round = 0; round < rounds; ++round) {
      tenure_keep_alive(make<Parcel<256>>());
      tenure_keep_alive(make<Parcel<512>>());
      for (int count = 0; count < 4; ++count) tenure_keep_alive(make<Parcel<64>>());
    }
  }
  EXPECT_NEAR(sampled_bytes(64) / rounds, 256, 147);
  EXPECT_NEAR(sampled_bytes(256) / rounds, 256, 147);
  EXPECT_NEAR(sampled_bytes(512) / rounds, 512, 147);
}

TEST_P(LiveHeap, AProgramThatDiesOfALeakLeavesTheReason) {
  const Heap heap{options() + " --log=gc --log-file=" + path("gc.log").string()};
  const auto leak = [] {
    for (Hoard* hoard = nullptr;;) hoard = hoard_one(hoard);
  };
  EXPECT_THROW(leak(), OutOfMemory);

  // The recording has not been ended, as it would not be by abort().
  EXPECT_EQ(select(file, R"(SELECT heapSize FROM "tenure.OutOfMemory")"), std::to_string(16 * MiB));
  EXPECT_THAT(read_file(path("gc.log")), HasSubstr("Out of memory: no room for"));
  const std::string report = run({TENURE_COMMAND, "report", "run.jfr"}).out;
  EXPECT_THAT(report, HasSubstr("ran out of memory"));
  EXPECT_THAT(report, testing::ContainsRegex("Parcel<1024[a-z]*> took 97.7%"));
  EXPECT_THAT(report, testing::ContainsRegex("held by stack -> .*Hoard.next -> .*Hoard.parcel"));
}

// There are too few areas to be thinned, and a first census is never put off.
TEST_P(LiveHeap, AnOldCollectionCountsTheTypesAndTellsWhichSamplesSurvive) {
  {
    Heap heap{options() + " --area-preferred=16k"};
    Root<Hoard> hoard;
    for (int count = 0; count < 1000; ++count) {
      hoard = hoard_one(hoard);
      waste_one();
    }
    heap.collect_young();  // The samples move.
    heap.collect();
  }
  EXPECT_EQ(select(file, R"(SELECT count, totalSize FROM "jdk.ObjectCountAfterGC" )"
                         "WHERE objectClass LIKE '%Hoard' ORDER BY startTime LIMIT 1"),
            "1000,24000");
  const auto count_from = [&](const std::string& function, const std::string& event) {
    return std::stoi(select(file, "SELECT count(*) FROM \"" + event +
                                      "\" WHERE substr(stackTrace, 1, "
                                      "instr(stackTrace, char(10))) LIKE '%::" +
                                      function + "%'"));
  };
  EXPECT_GT(count_from("waste_one", "jdk.ObjectAllocationSample"), 20);
  EXPECT_GT(count_from("hoard_one", "jdk.ObjectAllocationSample"), 20);
  EXPECT_EQ(count_from("hoard_one", "jdk.OldObjectSample"),
            count_from("hoard_one", "jdk.ObjectAllocationSample"));
  EXPECT_LE(count_from("waste_one", "jdk.OldObjectSample"), 2);  // A stale word may keep one.
}

}  // namespace
}  // namespace tenure::test
