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
};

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
  constexpr double rounds = 14'000;
  {
    const Heap heap{options() + " --area-preferred=16k"};
    for (int round = 0; round < rounds; ++round) {
      tenure_keep_alive(make<Parcel<256>>());
      tenure_keep_alive(make<Parcel<512>>());
      for (int count = 0; count < 4; ++count) tenure_keep_alive(make<Parcel<64>>());
    }
  }
  EXPECT_NEAR(sampled_bytes(64) / rounds, 256, 104);
  EXPECT_NEAR(sampled_bytes(256) / rounds, 256, 104);
  EXPECT_NEAR(sampled_bytes(512) / rounds, 512, 104);
}

TEST_P(LiveHeap, AProgramThatDiesOfALeakLeavesTheReason) {
  const Heap heap{options() + " --log=gc --log-file=" + path("gc.log").string()};
  const auto leak = [] {
    for (Hoard* hoard = nullptr;;) hoard = make<Hoard>(hoard, make<Parcel<1024>>());
  };
  EXPECT_THROW(leak(), OutOfMemory);

  // The recording has not been ended, as it would not be by abort().
  EXPECT_EQ(select(file, R"(SELECT heapSize FROM "tenure.OutOfMemory")"), std::to_string(16 * MiB));
  EXPECT_THAT(read_file(path("gc.log")), HasSubstr("Out of memory: no room for"));
  const std::string report = run({TENURE_COMMAND, "report", "run.jfr"}).out;
  EXPECT_THAT(report, HasSubstr("ran out of memory"));
  EXPECT_THAT(report, testing::ContainsRegex("Parcel<1024[a-z]*> took 97.7%"));
}

}  // namespace
}  // namespace tenure::test
