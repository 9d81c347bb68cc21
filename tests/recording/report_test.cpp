#include <unistd.h>

#include <nlohmann/json.hpp>

#include "report/figures.hpp"
#include "report/findings.hpp"
#include "report/page.hpp"
#include "scripted.hpp"
#include "support.hpp"

namespace tenure::test {
namespace {

using testing::Contains;

TEST(Figures, CpuTimeIsAnEstimateUnlessAllOfItWasMeasured) {
  tool::Setup setup;
  setup.parallel_threads = 4;
  setup.concurrent_threads = 2;
  const auto cost = [&](const char* name, std::optional<double> recorded) {
    const auto [ns, is_estimate] = cpu_cost({name, "", 0, 110, 10, recorded}, setup);
    return std::pair{ns, is_estimate};
  };
  EXPECT_EQ(cost("G1New", 25), std::pair(25.0, false));
  EXPECT_EQ(cost("G1New", {}), std::pair(40.0, true));
  EXPECT_EQ(cost("SerialOld", {}), std::pair(10.0, true));
  EXPECT_EQ(cost("G1Old", 25), std::pair(225.0, true));
  EXPECT_EQ(cost("ZGC Major", {}), std::pair(240.0, true));
  setup.is_tenure = true;
  EXPECT_EQ(cost("ZGC Major", 25), std::pair(25.0, false));
}

TEST(Figures, PercentilesAreByNearestRank) {
  tool::Profile profile;
  for (int pause = 1; pause <= 200; ++pause) profile.pauses_ns.push_back(pause);
  EXPECT_EQ(pause_percentile_ns(profile, 50), 100);
  EXPECT_EQ(pause_percentile_ns(profile, 99), 198);
  EXPECT_EQ(pause_percentile_ns(profile, 100), 200);
}

TEST(Figures, ManyShortDelaysHideNoLongPauseAndALongOneShows) {
  tool::Profile profile;
  profile.pauses_ns = {50};
  profile.delays_ns.assign(999, 1);
  profile.delays_ns.push_back(70);
  EXPECT_EQ(delay_percentile_ns(profile, 99), 50);
  EXPECT_EQ(delay_percentile_ns(profile, 100), 70);
}

TEST(Figures, TellYoungCollectionsFromOld) {
  for (const char* name : {"DefNew", "ParNew", "ParallelScavenge", "G1New", "ZGC Minor"}) {
    EXPECT_TRUE(tool::is_young(name)) << name;
  }
  for (const char* name : {"SerialOld", "ParallelOld", "G1Old", "G1Full", "ZGC Major", "Z"}) {
    EXPECT_FALSE(tool::is_young(name)) << name;
  }
}

class Findings : public testing::Test {
 protected:
  Findings() {
    profile.setup.is_tenure = true;
    profile.setup.max_heap_bytes = 1000;
    profile.setup.area_min_bytes = profile.setup.area_waste_limit_bytes = 2 * KiB;
    profile.setup.area_preferred_bytes = 16 * KiB;
    profile.duration_s = 10;
    profile.collections = {{"DefNew", "Allocation Failure", 1, 5e6, 5e6, 5e6}};
    profile.pauses_ns = {5e6};
    profile.allocations.bytes_by_type["Node"] = 16 * MiB;
  }

  [[nodiscard]] std::string only_finding() const {
    const std::vector<std::string> findings = find_notable(profile, compute_figures(profile));
    EXPECT_LE(findings.size(), 1U);
    return findings.empty() ? "" : findings.front();
  }

  tool::Profile profile;
};

TEST_F(Findings, AHealthyRunHasNone) { EXPECT_EQ(only_finding(), ""); }

TEST_F(Findings, WastefulAreasGetALargerPreferredSize) {
  profile.areas = {.refills = 1024, .wasted_bytes = 1 * MiB};
  EXPECT_THAT(only_finding(), HasSubstr("6.25% of the allocated memory"));
  EXPECT_THAT(only_finding(), HasSubstr("-XXtlaSize:min=2k,preferred=128k,wasteLimit=2k"));
}

TEST_F(Findings, MediumObjectsOutsideAreasGetALargerWasteLimit) {
  profile.allocations.bytes_by_size = {{32, {600, 0}}, {8 * KiB, {0, 400}}};
  EXPECT_THAT(only_finding(), HasSubstr("40% of the allocated bytes"));
  EXPECT_THAT(only_finding(), HasSubstr("-XXtlaSize:min=8k,preferred=256k,wasteLimit=8k"));
}

TEST_F(Findings, ObjectsTooLargeForAnyAreaAreNoFault) {
  profile.allocations.bytes_by_size = {{32, {600, 0}}, {MiB, {0, 400}}};
  EXPECT_EQ(only_finding(), "");
}

TEST_F(Findings, MuchTimePaused) {
  profile.duration_s = 0.02;
  EXPECT_THAT(only_finding(), HasSubstr("paused for 25% of the time"));
}

TEST_F(Findings, AMissedPauseGoal) {
  profile.setup.pause_goal_ns = 2e6;
  EXPECT_THAT(only_finding(), HasSubstr("1 of 1 pauses missed the goal of 2 ms"));
}

TEST_F(Findings, FullCollectionsAreBlamedOnTheirCause) {
  profile.collections[0].name = "G1Full";
  EXPECT_THAT(only_finding(), HasSubstr("the heap had filled up"));
  profile.collections[0].cause = "System.gc()";
  EXPECT_THAT(only_finding(), HasSubstr("the program asked for made 100%"));
}

TEST_F(Findings, AHeapThatStaysFull) {
  profile.heap = {{1, 100, true}, {6, 950, true}, {9, 900, true}};
  EXPECT_THAT(only_finding(), HasSubstr("less than 90%"));
}

TEST_F(Findings, GrowingLiveDataGetsNoAdviceToAddMemory) {
  profile.setup.max_heap_bytes = 1 * GiB;
  profile.collections[0].name = "G1Full";
  for (const double time : {1, 2, 4, 6, 9}) profile.heap.push_back({time, time * MiB, true, true});
  EXPECT_THAT(find_notable(profile, compute_figures(profile)),
              ElementsAre(HasSubstr("kept growing, from 1 MiB to 9 MiB in 8 s"),
                          testing::EndsWith("compacted in one pause.")));
}

TEST_F(Findings, NeitherAWarmUpNorOldGarbageIsGrowth) {
  profile.setup.max_heap_bytes = 1 * GiB;
  for (const double time : {1, 2, 3}) profile.heap.push_back({time, time * MiB, true, true});
  for (const double time : {5, 7, 9}) profile.heap.push_back({time, time * MiB, true, false});
  EXPECT_EQ(only_finding(), "");
  profile.heap.push_back({10, 3 * MiB, true, true});
  EXPECT_EQ(only_finding(), "");
}

TEST_F(Findings, GrowthThatEndsLevelIsAWarmUpIfOldCollectionsCease) {
  profile.setup.max_heap_bytes = 1 * GiB;
  profile.heap = {{0, 23 * MiB, true, true},
                  {1.5, 96 * MiB, true, true},
                  {2.8, 130 * MiB, true, true},
                  {4, 131 * MiB, true, true}};
  EXPECT_THAT(only_finding(), HasSubstr("kept growing"));
  profile.heap.push_back({7.5, 196 * MiB, true, false});
  EXPECT_EQ(only_finding(), "");
  profile.heap[3].used_bytes = 160 * MiB;
  EXPECT_THAT(only_finding(), HasSubstr("kept growing"));
}

TEST(Page, ThinsALongSeriesButKeepsItsSpike) {
  tool::Profile profile;
  for (int i = 0; i < 100'000; ++i) profile.stalls.push_back({i * 0.5, i == 54'321 ? 777e6 : 1e6});
  const std::string page = tool::render_page({&profile, 1});
  EXPECT_LT(page.size(), tool::page_template.size() + 50'000);
  EXPECT_NE(page.find("[27160.5,777.0]"), std::string::npos);
}

using ReportCommand = WithFiles;

TEST_F(ReportCommand, SummarisesEachCollectionName) {
  record("serial.jfr", [](EventSink& sink) {
    sink.on_collection(paused_collection(0, 10ms));
    sink.on_collection(paused_collection(1, 20ms));
    sink.on_collection(paused_collection(2, 70ms, "SerialOld"));
    sink.on_allocation({"Node", 24, 16 * KiB, 2 * GiB});
  });

  const Outcome outcome = run({TENURE_COMMAND, "report", "serial.jfr"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, testing::ContainsRegex("DefNew +young +2 +15 ms +30 ms"));
  EXPECT_THAT(outcome.out, testing::ContainsRegex("SerialOld +old +1 +70 ms"));
  EXPECT_THAT(outcome.out, HasSubstr("(measured): 100 ms, or 50 ms per GB"));
  EXPECT_THAT(outcome.out, HasSubstr("Serial was chosen by default, on one CPU"));
  EXPECT_TRUE(std::filesystem::exists(path("report.html")));
}

TEST_F(ReportCommand, PrintsJson) {
  record("run.jfr", emit_every_event);
  const auto summary =
      nlohmann::json::parse(run({TENURE_COMMAND, "report", "run.jfr", "--json"}).out).at(0);
  EXPECT_EQ(summary.at("collections"), 2);
  EXPECT_EQ(summary.at("total_pause_ms"), 8);
  EXPECT_EQ(summary.at("max_pause_ms"), 5);
  EXPECT_EQ(summary.at("by_name").at(1).at("mean_elapsed_ms"), 43);
  const std::vector<std::string> findings = summary.at("findings");
  EXPECT_THAT(findings, Contains(HasSubstr("waited for memory for 11 ms")));
  EXPECT_THAT(findings, Contains(HasSubstr("25% of the 3.91 KiB relocated")));
}

TEST_F(ReportCommand, NeverOverwritesARecording) {
  const std::string before = read_file(record("run", emit_every_event));
  EXPECT_EQ(run({TENURE_COMMAND, "report", "run", "-o", "./run"}).status, 2);
  EXPECT_EQ(run({TENURE_COMMAND, "report", "-o", "a.jfr", "run"}).status, 2);
  EXPECT_EQ(read_file(path("run")), before);
}

TEST_F(ReportCommand, FailsWhenThePageCannotBeWritten) {
  record("run.jfr", emit_every_event);
  const Outcome outcome = run({TENURE_COMMAND, "report", "run.jfr", "-o", "absent/page.html"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("absent/page.html: No such file"));
}

class PageInChromium : public WithFiles {
 protected:
  void SetUp() override {
    if (!is_installed("chromium")) GTEST_SKIP() << "chromium is not on PATH";
  }

  /// The document once its scripts and then `action` have run, without the scripts.
  [[nodiscard]] std::string draw(std::vector<std::string> recordings,
                                 const std::string& action = "") const {
    recordings.insert(recordings.begin(), {TENURE_COMMAND, "report"});
    EXPECT_EQ(run(recordings).status, 0);
    write("report.html", read_file(path("report.html")) + "<script>" + action + "</script>");
    std::vector<std::string> browser{"chromium",
                                     "--headless",
                                     "--disable-gpu",
                                     "--disable-background-networking",
                                     "--user-data-dir=profile",
                                     "--dump-dom",
                                     "file://" + path("report.html").string()};
    if (geteuid() == 0) browser.emplace_back("--no-sandbox");
    const std::string document = run(browser).out;
    return document.substr(0, document.find("<script"));
  }
};

TEST_F(PageInChromium, DrawsEveryChartForEveryRecording) {
  record("first.jfr", emit_every_event);
  record("second.jfr", emit_every_event);
  record("idle.jfr", [](EventSink&) {});
  const std::string page = draw({"first.jfr", "second.jfr", "idle.jfr"});
  EXPECT_THAT(page, HasSubstr(R"(<body data-state="drawn">)"));
  EXPECT_THAT(page, HasSubstr("<td>G1Old</td><td>old</td><td>1</td><td>3 ms</td>"));
  EXPECT_THAT(page, HasSubstr("holds no collection"));
  const std::map<std::string, int> series{
      {"pauses", 4},      {"elapsed", 5}, {"cpu", 2},  {"cpu-per-gb", 1}, {"heap", 4},
      {"percentiles", 2}, {"stalls", 2},  {"numa", 2}, {"types", 2},      {"sizes", 4}};
  for (const auto& [chart, count] : series) {
    EXPECT_THAT(page, HasSubstr(chart + "\" data-series=\"" + std::to_string(count)));
  }
}

TEST_F(PageInChromium, LeavesOutChartsWithNoDataOrOneBar) {
  record("run.jfr", [](EventSink& sink) {
    sink.on_collection(paused_collection(0, 1ms));
    sink.on_allocation({"Node", 24, 4096, 4096});
  });
  const std::string page = draw({"run.jfr"});
  EXPECT_LT(page.find("id=\"heap\""), page.find("<article"));
  for (const char* absent :
       {"\"stalls\"", "\"numa\"", "\"cpu-per-gb\"", "<figcaption>Allocation by"}) {
    EXPECT_THAT(page, Not(HasSubstr(absent)));
  }
}

TEST_F(PageInChromium, ShowsMarkupInNamesAsText) {
  constexpr std::string_view markup = "</script><!--<script><img src=x>{{recordings}}\xff";
  record("<b>.jfr", [&](EventSink& sink) {
    sink.on_collection(paused_collection(0, 1ms, markup));
    sink.on_allocation({markup, 24, 4096, 4096});
  });
  const std::string page = draw({"<b>.jfr"});
  EXPECT_THAT(page, HasSubstr(R"(<body data-state="drawn">)"));
  EXPECT_THAT(page, HasSubstr("<h3>&lt;b&gt;.jfr</h3>"));
  EXPECT_THAT(page, HasSubstr("<td>&lt;/script&gt;&lt;!--&lt;script&gt;&lt;img src=x&gt;"));
}

TEST_F(PageInChromium, DrawsAFlameGraphForEachRecordingWithStacks) {
  ScriptedRecording recording{Writer::tenure};
  recording.allocate("Item", 1 * MiB, {});
  write("flat.jfr", recording.bytes());
  recording.allocate("Box<A&>", 3 * MiB, {{{R"(operator""<img>)", "a.cpp", 7}}});
  write("deep.jfr", recording.bytes());

  const std::string page = draw({"flat.jfr", "deep.jfr"});
  EXPECT_THAT(page, HasSubstr("Where deep.jfr allocates"));
  EXPECT_THAT(page, Not(HasSubstr("Where flat.jfr")));
  EXPECT_THAT(page, HasSubstr(R"(>operator""&lt;img&gt; (a.cpp:7)</button>)"));
  EXPECT_THAT(page, testing::ContainsRegex(
                        ": 3 MiB, 75%\"[^>]*width: 75%[^>]*>Box&lt;A&amp;&gt;</button>"));
}

TEST_F(PageInChromium, ZoomsInOnAClickedFrameAndOutOnTheBase) {
  ScriptedRecording recording{Writer::tenure};
  recording.allocate("Large", 3 * MiB, {{{"hot", "a.c", 1}}});
  recording.allocate("Small", 1 * MiB, {{{"rare", "a.c", 2}}});
  write("run.jfr", recording.bytes());
  const auto click = [](const std::string& name) {
    return "document.querySelector('button[title^=" + name + "]').click();";
  };

  const std::string zoomed = draw({"run.jfr"}, click("rare"));
  EXPECT_THAT(zoomed, testing::ContainsRegex("left: 0%; width: 100%[^>]*>Small<"));
  EXPECT_THAT(zoomed, Not(HasSubstr(">Large<")));
  EXPECT_THAT(draw({"run.jfr"}, click("rare") + click("All")),
              testing::ContainsRegex("left: 75%; width: 25%[^>]*>Small<"));
}

}  // namespace
}  // namespace tenure::test
