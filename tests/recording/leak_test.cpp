// What a report says of a program whose live data keeps growing.
#include "report/findings.hpp"
#include "scripted.hpp"
#include "support.hpp"

namespace tenure::test {
namespace {

using testing::EndsWith;

const Stack in_open_session{{{"open_session", "service.cpp", 36}, {"handle", "service.cpp", 44}}};
const Stack in_handle{{{"handle", "service.cpp", 46}}};
constexpr const char* through_bus = "root -> App.bus -> Session.buffer";
constexpr const char* through_cache = "root -> App.cache -> Response.body";

class Leak : public testing::Test {
 protected:
  Leak() { start(Writer::tenure); }

  void start(Writer writer) {
    recording = ScriptedRecording{writer};
    for (int id = 1; id <= 9; ++id) recording.collect_old(id * 1s, id, id * 10 * MiB);
  }

  /// The cache's type stays the larger.
  void count_types() {
    for (const int id : {5, 9, 1}) {  // A file need not be in time order.
      recording.count_after_gc(id * 1s, id, "Response", 20 * MiB);
      recording.count_after_gc(id * 1s, id, "Buffer", id * MiB);
    }
  }

  [[nodiscard]] std::vector<std::string> findings() const {
    const tool::Profile profile = recording.profile();
    return find_notable(profile, compute_figures(profile));
  }

  /// The finding that follows the one of growth.
  [[nodiscard]] std::string suspect() const {
    const std::vector<std::string> all = findings();
    EXPECT_THAT(all.at(0), HasSubstr("Live data kept growing"));
    return all.size() > 1 ? all[1] : "";
  }

  ScriptedRecording recording{Writer::tenure};
};

TEST_F(Leak, NamesNoTypeWithoutEvidence) { EXPECT_EQ(suspect(), ""); }

TEST_F(Leak, NamesTheTypeThatGrewAndNotTheLargest) {
  count_types();
  recording.count_at_failure(10s, 9, "Response", 20 * MiB);
  EXPECT_EQ(suspect(), "Buffer grew the most, from 1 MiB to 9 MiB.");
}

TEST_F(Leak, NamesTheTypeItsHolderAndItsLine) {
  count_types();
  for (const int id : {2, 8}) {
    recording.hold(id * 1s, id, "Buffer", 20 * MiB, through_cache);
    recording.hold(id * 1s, id, "Buffer", id * MiB, through_bus);
    recording.hold(id * 1s, id, "Response", id * 2 * MiB, "root -> App.other");
  }
  recording.survive(9s, 1s, "Buffer", in_open_session);
  EXPECT_EQ(suspect(),
            "Buffer grew the most, from 1 MiB to 9 MiB. It is held by root -> App.bus -> "
            "Session.buffer. It is allocated in open_session (service.cpp:36).");
}

TEST_F(Leak, NamesTheHeaviestPathUnlessOneGrewNotably) {
  count_types();
  recording.hold(9s, 9, "Buffer", 9 * MiB, through_bus);
  recording.hold(9s, 9, "Buffer", 1 * MiB, through_cache);
  EXPECT_THAT(suspect(), HasSubstr(through_bus));
  recording.hold(9001ms, 9, "Buffer", 9 * MiB, through_bus);
  recording.hold(9001ms, 9, "Buffer", 1 * MiB + 4 * KiB, through_cache);
  EXPECT_THAT(suspect(), HasSubstr(through_bus));
}

TEST_F(Leak, KeepsTwoLooksAfterOneCollectionApart) {
  count_types();
  for (const auto& [time, id] : {std::pair{2s, 2}, std::pair{9s, 9}, std::pair{10s, 9}}) {
    recording.hold(time, id, "Buffer", 20 * MiB, through_cache);
    recording.hold(time, id, "Buffer", id * MiB, through_bus);
  }
  EXPECT_THAT(suspect(), HasSubstr(through_bus));
}

TEST_F(Leak, TakesTheLineFromTheTypesOldSamplesInTheLastSet) {
  count_types();
  for (int i = 0; i < 3; ++i) {
    recording.survive(3s, 1s, "Buffer", in_handle);
    recording.survive(9s, 7s, "Buffer", in_handle);
    recording.survive(9s, 1s, "Response", in_handle);
    recording.survive(9s, 1s, "Buffer", {});
  }
  EXPECT_THAT(suspect(), EndsWith("in handle (service.cpp:46).")) << "as no old one has a stack";
  recording.survive(9s, 5s, "Buffer", in_open_session);
  EXPECT_THAT(suspect(), EndsWith("in open_session (service.cpp:36)."));
}

TEST_F(Leak, FallsBackOnTheCensusOfTheFailure) {
  recording.count_after_gc(9s, 9, "Response", 10 * MiB);
  recording.count_at_failure(10s, 9, "Response", 10 * MiB);
  recording.count_at_failure(10s, 9, "Buffer", 30 * MiB);
  recording.hold(10s, 9, "Buffer", 30 * MiB, "root -> \033[2J");
  EXPECT_EQ(suspect(),
            "At the last census, Buffer took 75% of the 40 MiB that was live. It is held by root "
            "-> \\x1b[2J.");
}

TEST_F(Leak, AccusesNothingWhileLiveDataIsSteady) {
  recording = ScriptedRecording{Writer::tenure};
  for (int id = 1; id <= 9; ++id) recording.collect_old(id * 1s, id, 30 * MiB);
  count_types();
  recording.survive(9s, 1s, "Buffer", in_open_session);
  EXPECT_THAT(findings(), IsEmpty());
}

TEST_F(Leak, JoinsTheRowsOfAJvmsCensusByTheirCollection) {
  start(Writer::jvm);
  for (const int id : {1, 9}) {
    recording.count_after_gc(id * 1s, id, "[I", 20 * MiB);
    recording.count_after_gc(id * 1s + 1us, id, "[B", id * MiB);
    recording.count_after_gc(id * 1s + 2us, id, "[J", 20 * MiB);
  }
  EXPECT_EQ(suspect(), "byte[] grew the most, from 1 MiB to 9 MiB.");
}

TEST_F(Leak, NamesAJvmsTypeFromItsSamplesAlone) {
  start(Writer::jvm);
  const Stack in_add{{{"add", "shop/Cart", 12}}};
  recording.survive(9s, 1s, "shop/Item", in_add);
  for (int i = 0; i < 2; ++i) recording.survive(9s, 8s, "[B", in_add);
  EXPECT_EQ(suspect(),
            "shop.Item is the commonest type among the sampled objects that stayed alive. It is "
            "allocated in shop.Cart.add:12.");
}

}  // namespace
}  // namespace tenure::test
