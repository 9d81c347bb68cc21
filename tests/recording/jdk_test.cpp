// The JDK reads what Tenure writes, and Tenure reads what the JDK writes.
#include <fmt/format.h>

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "support.hpp"

namespace tenure::test {
namespace {

using testing::ContainsRegex;

class Jdk : public WithFiles {
 protected:
  void SetUp() override {
    if (!is_installed("jfr")) GTEST_SKIP() << "no JDK is on PATH";
  }

  /// As `collection_totals` gives them.
  [[nodiscard]] std::string totals_by_jfr(const Path& file) const {
    const Outcome outcome =
        run({"jfr", "print", "--json", "--events", "jdk.GarbageCollection", file});
    const auto events = nlohmann::json::parse(outcome.out).at("recording").at("events");
    long long sum = 0;
    for (const auto& event : events) {
      const std::string span = event.at("values").at("sumOfPauses");  // Such as "PT0.0015S".
      sum += std::llround(std::stod(span.substr(2)) * 1e9);
    }
    return fmt::format("{},{}", events.size(), sum);
  }
};

TEST_F(Jdk, PrintsEveryEventOfOurs) {
  const Outcome outcome = run({"jfr", "print", record("run.jfr", emit_every_event)});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  for (const char* line :
       {"name = \"G1Old\"", "when = \"After GC\"", "objectClass = std::vector<int>",
        "type = \"Small\"", "pauseTarget = N/A", "tenure.NumaRelocation {", "emit_every_event()",
        "jdk.OldObjectSample {", "jdk.ObjectCountAfterGC {", "path = \"root -> App.cache[]\""}) {
    EXPECT_THAT(outcome.out, HasSubstr(line));
  }
}

TEST_F(Jdk, AgreesWithTheBenchmarkUnderEveryCollector) {
  for (const char* collector : {"serial", "parallel", "regional", "concurrent"}) {
    const Outcome outcome =
        run({TENURE_COMMAND, "bench", "hyperalloc", "-h", "64", "-s", "8", "-m", "8", "-a", "1000",
             "-d", "0.5", "--collector", collector, "--record", "run.jfr", "--json"});
    const auto printed = nlohmann::json::parse(outcome.out);
    const std::string totals = totals_by_jfr(path("run.jfr"));
    EXPECT_EQ(totals, select(path("run.jfr"), collection_totals)) << collector;
    EXPECT_EQ(std::stoul(totals), printed.at("collections")) << collector;
    EXPECT_NEAR(std::stod(totals.substr(totals.find(',') + 1)) / 1e6, printed.at("total_pause_ms"),
                0.001)
        << collector;
  }
}

TEST_F(Jdk, AgreesOnARecordingThatReachedItsCap) {
  FlightRecorder recorder{{}, "1.2"};
  recorder.start(path("run.jfr"), {}, 200 * KiB);
  for (std::uint64_t id = 0; id < 3000; ++id) {
    recorder.on_collection(paused_collection(id, Duration{1000 + id}));
  }
  recorder.stop();
  EXPECT_EQ(totals_by_jfr(path("run.jfr")), select(path("run.jfr"), collection_totals));
}

class JfrView : public WithFiles {
 protected:
  void SetUp() override {
    if (run({"jfr", "help", "view"}).status != 0) GTEST_SKIP() << "needs JDK 21 or later on PATH";
  }

  [[nodiscard]] std::string view(const char* name) const {
    return run({"jfr", "view", "--width", "160", name, "run.jfr"}).out;
  }
};

TEST_F(JfrView, ShowsOurCollectionsAndSetup) {
  record("run.jfr", emit_every_event);
  const std::string collections = view("gc");
  EXPECT_THAT(collections, ContainsRegex("0 +(G1New|Young).* 48.0 MB +16.0 MB +5.00 ms"));
  EXPECT_THAT(collections, ContainsRegex("1 +(G1Old|Old).* 48.0 MB +16.0 MB +2.00 ms"));
  EXPECT_THAT(view("gc-configuration"), HasSubstr("Young GC: DefNew"));
  EXPECT_THAT(view("memory-leaks-by-site"), HasSubstr("emit_every_event"));
  EXPECT_THAT(view("heap-configuration"), HasSubstr("maxSize"));
  EXPECT_THAT(view("container-configuration"), HasSubstr("effectiveCpuCount: 1"));
}

TEST_F(JfrView, CountsATypeOnceAcrossChunks) {
  flight::ChunkQueue queue{MiB, [](flight::ChunkBuilder&) {}};
  std::string file;
  for (const char* type : {"Node", "Leaf", "Node", "Node"}) {
    queue.add([&](flight::ChunkBuilder& chunk) {
      encode_allocation(chunk, {Clock::now(), {1, "main"}, type, 24, 4096, 4096, {}, {}}, {});
    });
    file += queue.take(false).at(0);
  }
  write("run.jfr", file);
  EXPECT_THAT(view("allocation-by-class"), ContainsRegex("Node +75.00%"));
}

class JvmRecording : public Jdk, public testing::WithParamInterface<const char*> {};

TEST_P(JvmRecording, HasTheTotalsThatTheJdkFinds) {
  const Outcome jvm = run({"java", "-Xmx96m", fmt::format("-XX:+Use{}GC", GetParam()),
                           "-XX:StartFlightRecording=filename=jvm.jfr",
                           TENURE_SOURCE_DIR "/tests/recording/Churn.java"});
  ASSERT_EQ(jvm.status, 0) << jvm.err;
  const std::string totals = select(path("jvm.jfr"), collection_totals);
  EXPECT_NE(totals, "0,0");
  EXPECT_EQ(totals, totals_by_jfr(path("jvm.jfr")));
  const Outcome report = run({TENURE_COMMAND, "report", "jvm.jfr"});
  EXPECT_THAT(report.out, HasSubstr("96 MiB heap"));
  EXPECT_THAT(report.out, Not(HasSubstr("by default")));
}

INSTANTIATE_TEST_SUITE_P(Collectors, JvmRecording, testing::Values("Serial", "G1", "Z"),
                         [](const auto& instance) { return instance.param; });

std::vector<std::string> split_at_tabs(const std::string& line) {
  std::vector<std::string> cells;
  std::istringstream stream{line};
  for (std::string cell; std::getline(stream, cell, '\t');) cells.push_back(cell);
  return cells;
}

TEST(RecordingsOfOtherJdks, HaveTheTotalsInTheirIndex) {
  const char* named = std::getenv("TENURE_TEST_RECORDINGS");
  const Path folder = named ? named : TENURE_SOURCE_DIR "/../shared/cases/recordings";
  if (!named && !std::filesystem::exists(folder)) GTEST_SKIP() << "set TENURE_TEST_RECORDINGS";

  std::ifstream index{folder / "INDEX.tsv"};
  std::string line;
  ASSERT_TRUE(std::getline(index, line));
  const std::vector<std::string> heading = split_at_tabs(line);
  while (std::getline(index, line)) {
    const auto cell = [&](const char* name) {
      return split_at_tabs(line).at(
          static_cast<std::size_t>(std::ranges::find(heading, name) - heading.begin()));
    };
    const tool::Recording recording = tool::Recording::open(folder / cell("file"));
    EXPECT_THAT(recording.warnings(), IsEmpty());
    EXPECT_EQ(select(recording, collection_totals),
              cell("gc_count") + "," + cell("sum_of_pauses_ns"))
        << cell("file");
  }
}

}  // namespace
}  // namespace tenure::test
