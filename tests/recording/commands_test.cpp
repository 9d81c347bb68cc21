// The commands that run workloads, and what they leave behind.
#include <map>
#include <nlohmann/json.hpp>
#include <tuple>

#include "bench/print.hpp"
#include "support.hpp"

namespace tenure::test {
namespace {

using Commands = WithFiles;

TEST_F(Commands, TheYardstickWorkloadsGiveTheirChecksums) {
  if (is_instrumented) GTEST_SKIP() << "each allocates gigabytes, and cannot be made smaller";
  using Case = std::tuple<const char*, const char*, long long>;
  for (const auto& [workload, collector, checksum] :
       {Case{"trees", "serial", 168750831}, Case{"ring", "concurrent", 622297952},
        Case{"graph", "regional", 165990182640534}, Case{"map", "parallel", 383638416072086},
        Case{"cache", "parallel", 15998933142376}, Case{"splay", "parallel", 260286699861832},
        Case{"trie", "concurrent", 11626074}, Case{"weak", "regional", 3000000},
        Case{"script", "serial", 2620000000}, Case{"text", "concurrent", 46022153752},
        Case{"index", "regional", 179064974}}) {
    const Outcome outcome = run({TENURE_COMMAND, "bench", workload, "--collector", collector,
                                 "--max-heap", "768m", "--json"});
    EXPECT_EQ(nlohmann::json::parse(outcome.out).at("checksum"), checksum) << workload;
  }
}

TEST_F(Commands, HyperAllocPrintsEveryFigureAndWritesNoFile) {
  const Outcome outcome = run({TENURE_COMMAND, "bench", "hyperalloc", "-a", "16", "-h", "32", "-s",
                               "2", "-m", "2", "-d", "0.2", "--json"});
  const auto printed = nlohmann::json::parse(outcome.out);
  for (const char* key : {"workload", "collector", "seconds", "collections", "pause_count",
                          "total_pause_ms", "p99_pause_ms", "max_pause_ms", "p99_delay_ms",
                          "max_delay_ms", "stall_count", "gc_cpu_seconds", "achieved_mb_per_s"}) {
    EXPECT_TRUE(printed.contains(key)) << key;
  }
  EXPECT_EQ(run({"ls"}).out, "");
}

class BriefBench : public WithFiles {
 protected:
  [[nodiscard]] Outcome bench(std::vector<std::string> flags) const {
    flags.insert(flags.begin(), {TENURE_COMMAND, "bench", "hyperalloc", "-a", "16", "-h", "32",
                                 "-s", "2", "-m", "2", "-d", "0.1"});
    return run(flags);
  }
};

TEST_F(BriefBench, SetsItsFiguresAgainstThoseOfTheSameRun) {
  const std::string table = bench({"--collector=regional", "--pause-goal=7s"}).out;
  EXPECT_THAT(table, testing::ContainsRegex("against the pause goal +[0-9.]+% of 7 s\n"));
  EXPECT_THAT(table, testing::ContainsRegex("against the rate asked for +[0-9.]+% of 16 MB/s\n"));
  EXPECT_THAT(bench({"--collector=serial"}).out, testing::ContainsRegex("pause goal +none\n"));
}

TEST_F(BriefBench, LeavesNoFileUnasked) {
  EXPECT_THAT(bench({}).out, testing::EndsWith("add --record run.jfr\n"));
  EXPECT_EQ(run({"ls"}).out, "");
  EXPECT_TRUE(nlohmann::json::accept(bench({"--record=run.jfr", "--json"}).out));
  EXPECT_EQ(run({"ls"}).out, "run.jfr\n");
}

TEST_F(BriefBench, EndsWithThePathOfItsRecordingsReport) {
  const std::string out = bench({"--record=%%p-%p-%t.jfr"}).out;
  ASSERT_THAT(out, testing::ContainsRegex("\nThe charts are in %p-[-_0-9]+.report.html\n$"));
  const std::size_t name = out.rfind(' ') + 1;
  EXPECT_THAT(read_file(path(out.substr(name, out.size() - name - 1))), HasSubstr("32 MiB heap"));
}

TEST_F(BriefBench, ChartsNothingButItsOwnRecording) {
  record("taken.jfr", emit_every_event);
  write("notes.jfr", "no recording");
  const auto beside_a_writer = [&](const std::string& file) {
    return run({"flock", file, TENURE_COMMAND, "bench", "sleepers", "--threads=1",
                "--collections=1", "--record", file});
  };
  for (const Outcome& outcome : {beside_a_writer("taken.jfr"), beside_a_writer("notes.jfr"),
                                 bench({"--record=/dev/null"})}) {
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.out, Not(HasSubstr("charts")));
  }
}

TEST(BenchTable, HasWordsUnitsAndBaselines) {
  using tool::Baseline;
  using enum tool::Unit;
  const tool::Outcome outcome{
      {"allocated_bytes", std::int64_t{4050384232}, bytes, Baseline{"the heap", 1.0 * GiB}},
      {"total_pause_ms", 2500.0, milliseconds, Baseline{"the run", 10'000.0}},
      {"seconds", 0.25, seconds},
      {"checksum", std::int64_t{9007199254740993}}};
  EXPECT_THAT(tool::as_table({&outcome, 1}),
              testing::MatchesRegex("Allocated +3.77 GiB\n  against the heap +3.8 x 1 GiB\n"
                                    "Total pause +2.5 s\n  against the run +25.0% of 10 s\n"
                                    "Run time +250 ms\nChecksum +9007199254740993\n"));
  EXPECT_EQ(nlohmann::json::parse(tool::as_json(outcome)).size(), outcome.size());
}

TEST_F(Commands, AKilledProgramsRecordingOpens) {
  const Outcome killed = run({"sh", "-c", R"(
      "$0" bench hyperalloc -h 32 -s 2 -m 2 -a 200 -d 100 --record run.jfr &
      until "$0" query run.jfr 'SELECT 1 FROM "jdk.GarbageCollection"' --json | grep -q 1; do
        kill -0 $! || exit 1
        sleep 0.1
      done
      kill -9 $!)",
                              TENURE_COMMAND});
  ASSERT_EQ(killed.status, 0) << killed.err;
  EXPECT_GT(std::stoi(select(path("run.jfr"), collection_totals)), 0);
}

TEST_F(Commands, TheExperimentRecordsEachCaseUnderItsCollector) {
  const Outcome outcome = run({TENURE_COMMAND, "experiment", "--seconds", "0.3", "--json"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const std::map<std::string, std::string> collectors{
      {"one-cpu", "serial"}, {"two-cpus", "regional"}, {"one-cpu-concurrent", "concurrent"}};
  const auto cases = nlohmann::json::parse(outcome.out);
  EXPECT_GE(cases.size(), 2);
  for (const auto& result : cases) {
    const std::string name = result.at("case");
    EXPECT_EQ(result.at("collector"), collectors.at(name));
    EXPECT_EQ(std::stoul(select(path("experiment/" + name + ".jfr"), collection_totals)),
              result.at("collections"));
    EXPECT_THAT(read_file(path("experiment/report.html")), HasSubstr(name));
  }
}

}  // namespace
}  // namespace tenure::test
