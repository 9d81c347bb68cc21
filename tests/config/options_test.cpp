// From text to Options: spellings, aliases, refusals and the reference page.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <cmath>
#include <utility>

#include <tenure/options.hpp>

#include "config/parser.hpp"
#include "config/plans.hpp"
#include "support/errors.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

using namespace std::chrono_literals;

struct Pair {
  std::string_view text;
  std::string_view expected;
};

void expect_same_options(std::initializer_list<Pair> pairs) {
  for (const auto& [text, plain] : pairs) {
    EXPECT_TRUE(Options::parse(text) == Options::parse(plain)) << text;
    EXPECT_TRUE(Options::parse(text) != Options{}) << text;
  }
}

void expect_refusals(std::initializer_list<Pair> pairs) {
  for (const Pair& pair : pairs) {
    EXPECT_CONTAINS(message_of<OptionError>([&] { (void)plan_of(pair.text); }),
                    std::string{pair.expected}.c_str());
  }
}

TEST(Sizes, EverySpellingIsAPowerOf1024) {
  for (const char* text : {"512m", "512M", "512MB", "512mb", "512Mi", "512MiB", " 512 MiB\r\n",
                           "0.5g", ".5GB", "524288k", "536870912", "536870912B"}) {
    EXPECT_EQ(parse_size(text), 512 * MiB) << text;
  }
  EXPECT_EQ(parse_size("2t"), 2048 * GiB);
}

TEST(Sizes, RefusesWhatIsNotOne) {
  for (const char* text : {"", "m", "-1m", "1,5g", "1.2.3m", "12q", "1e3", "0x10", "inf", "nan",
                           "1g1", "16777216t", "99999999999999999999999"}) {
    EXPECT_THROW((void)parse_size(text), OptionError) << text;
  }
}

TEST(Sizes, PrintExactlyWhereThatIsShort) {
  EXPECT_EQ(format_size(0), "0 bytes");
  EXPECT_EQ(format_size(2 * GiB), "2 GiB");
  EXPECT_EQ(format_size(1791 * MiB), "1791 MiB");
  EXPECT_EQ(format_size(GiB + GiB / 2 + 1), "1.5 GiB");
}

TEST(Durations, NeedAUnit) {
  for (const char* text : {"90s", "90 S", "1.5m", "1.5 min", "90000ms", "90000000us", "0.025h"}) {
    EXPECT_EQ(parse_duration(text), 90s) << text;
  }
  EXPECT_EQ(parse_duration("0"), 0s);
  for (const char* text : {"90", "-1s", "s", "1 fortnight", "9999999999d"}) {
    EXPECT_THROW((void)parse_duration(text), OptionError) << text;
  }
}

TEST(OptionText, FillsEveryMember) {
  const Options expected{.collector = CollectorKind::regional,
                         .goal = Goal::latency,
                         .pause_goal = 5ms,
                         .heap = GiB,
                         .min_heap = 8 * MiB,
                         .max_heap = 2 * GiB,
                         .max_heap_percent = 62.5,
                         .nursery = 4 * MiB,
                         .uncommit_delay = 3s,
                         .area_min = 1024,
                         .area_preferred = 4096,
                         .area_waste_limit = 512,
                         .cpus = 1.5,
                         .memory = 3 * GiB,
                         .sysroot = "/a b",
                         .parallel_workers = 3,
                         .concurrent_workers = 0,
                         .numa = false,
                         .log = LogTopics{.gc = true, .areas = true},
                         .log_file = "it's.log",
                         .log_file_count = 3,
                         .log_file_size = MiB,
                         .log_style = LogStyle::jrockit,
                         .log_decorations = LogDecorations{.level = true, .pid = true},
                         .print_flags = true,
                         .safepoint_warning = 250ms,
                         .record = "Run.jfr",
                         .record_duration = 2min,
                         .record_max_size = 10 * MiB,
                         .record_max_age = 1h,
                         .record_delay = 4s,
                         .verify = true,
                         .poison = false,
                         .collect_every = 7,
                         .fail_copy_every = 8,
                         .delay_every = 9,
                         .relocate_in_place = true};
  EXPECT_TRUE(expected == Options::parse(R"(
      --collector=regional --goal latency --pause-goal 5 --heap=1g --min-heap=8m --max-heap=2g
      --max-heap-percent=62.5% --nursery=4m --uncommit-delay=3s --area-min=1k --area-preferred=4k
      --area-waste-limit=512 --cpus=1500m --memory=3Gi --sysroot '/a b' --parallel-workers=3
      --concurrent-workers=0 --numa off --log=gc,areas --log-file="it's.log" --log-style=jrockit
      --log-decorations=pid,level --print-flags --safepoint-warning=250ms --record Run.jfr
      --record-duration=2min --record-max-size=10m --verify --poison=no --collect-every=7
      --log-file-count=3 --log-file-size=1m --record-max-age=1h --record-delay=4s
      --fail-copy-every=8 --delay-every=9 --relocate-in-place)"));
}

TEST(OptionText, TakesTextAsPeopleTypeAndSaveIt) {
  constexpr std::string_view plain = "--collector=serial --max-heap=1g";
  expect_same_options({{"--collector serial --max-heap 1g", plain},
                       {"--Collector=SERIAL --MAX_HEAP=1G", plain},
                       {"\t--collector=serial\r\n--max-heap=1g\r\n", plain},
                       {"\xEF\xBB\xBF--collector=serial\xC2\xA0--max-heap=1g", plain},
                       {"--collector=serial \\\n  --max-heap='1 GiB'", plain},
                       {"\"--collector=serial --max-heap=1g\"", plain},
                       {"--collector = serial --max-heap= 1 GB", plain},
                       {"--log=gc, phases", "--log=gc,phases"},
                       {"--log --numa", "--log=gc --numa=on"}});
  EXPECT_TRUE(Options::parse(" \n") == Options{});
}

TEST(OptionText, ARepeatOverrides) {
  expect_same_options({{"--max-heap=1g -Xmx2g", "--max-heap=2g"},
                       {"--min-heap=8m --max-heap=2g --heap=1g", "--heap=1g"},
                       {"-XX:+UseSerialGC --collector=parallel", "--collector=parallel"},
                       {"--log=all --log=areas", "--log=areas"},
                       {"--verify --verify=off", "--verify=off"}});
}

TEST(OptionText, ARefusalNamesTheOptionAndWhatItAllows) {
  expect_refusals(
      {{"--collector=cms", "--collector: 'cms' is not one of serial, parallel, regional, conc"},
       {"--heap=lots", "--heap: 'lots' is not a size, such as"},
       {"--heap -1g", "--heap: '-1g' is not a size"},
       {"--heap=512", "--heap: 512 bytes is outside the range 2 MiB to 4 TiB"},
       {"-Xmx5t", "-Xmx: 5 TiB is outside the range 2 MiB to 4 TiB"},
       {"--heap --verify", "--heap: a value (SIZE) is missing"},
       {"--cpus=0", "--cpus: 0 is outside the range"},
       {"--cpus=1,5", "--cpus: '1,5' is not a number of CPUs"},
       {"--parallel-workers=257", "--parallel-workers: 257 is outside the range 1 to 256"},
       {"--area-preferred=257k", "257 KiB is outside the range"},
       {"--uncommit-delay=5", "--uncommit-delay: '5' is not a time with a unit"},
       {"--log=gc,heap", "--log: 'heap' is not one of gc, phases, areas, all"},
       {"--record=", "--record: '' is not a path"},
       {"--record='a.jfr", "a quote is never closed"},
       {"--record=my run.jfr", "'run.jfr'; a value with spaces in it needs quotes"},
       {"--record-duration=1s", "need --record"},
       {"-XXtlaSize:max=1k", "-XXtlaSize: 'max' is not one of min, preferred, wasteLimit"},
       {"-Xgc:fast", "-Xgc: 'fast' is not one of throughput"},
       {"-Xverbose:", "-Xverbose: a value is missing"},
       {"-Xlog:cg", "-Xlog: 'cg' is no tag of JDK 25"},
       {std::string(64 * KiB + 1, ' '), "longer than 64 KiB"}});
}

TEST(OptionText, ABrokenOrderingNamesBothOptions) {
  expect_refusals({{"-Xms2g -Xmx1g", "--min-heap (2 GiB) must be at most --max-heap (1 GiB)"},
                   {"--heap=1g -Xms2g", "--min-heap (2 GiB) must be at most --heap (1 GiB)"},
                   {"--heap=8m -Xmn8m", "--nursery (8 MiB) must be smaller than the maximum heap"},
                   {"-XXtlaSize:min=8k,preferred=4k", "(8 KiB) must be at most --area-preferred"},
                   {"-XXtlaSize:min=1k,wasteLimit=2k", "(2 KiB) must be at most --area-min"},
                   {"-XXtlaSize:preferred=1k,wasteLimit=2k", "must be at most --area-preferred"}});
}

TEST(OptionText, AMistypedOptionGetsTheNearest) {
  expect_refusals({{"--colector=serial", "'--colector=serial'; did you mean --collector?"},
                   {"--maxheap 1g", "did you mean --max-heap?"},
                   {"--pause=5ms", "did you mean --pause-goal?"},
                   {"-heap=1g", "did you mean --heap?"},
                   {"heap=1g", "did you mean --heap?"},
                   {"-XX:+UseG1", "did you mean -XX:+UseG1GC?"},
                   {"-XX:MaxGCPauseMilis=5", "did you mean -XX:MaxGCPauseMillis?"},
                   {"-XXtlaSise:min=2k", "did you mean -XXtlaSize?"},
                   {"-Xmz512m", "did you mean -Xm"},
                   {"--zzzzzzzzzzzz", "lists the options"}});
}

TEST(OptionMembers, AreCheckedLikeText) {
  EXPECT_CONTAINS(message_of<OptionError>([] { (void)plan_of(Options{.max_heap = 1}); }),
                  "--max-heap: 1 bytes is outside");
  EXPECT_THROW((void)plan_of(Options{.cpus = std::nan("")}), OptionError);
}

TEST(Aliases, HotSpot) {
  expect_same_options(
      {{"-Xms64m", "--min-heap=64m"},
       {"-Xmx1G", "--max-heap=1g"},
       {"-Xmn8m", "--nursery=8m"},
       {"-XX:InitialHeapSize=64m -XX:MaxHeapSize=1g", "--min-heap=64m --max-heap=1g"},
       {"-XX:+UseSerialGC", "--collector=serial"},
       {"-XX:+UseParallelGC", "--collector=parallel"},
       {"-XX:+UseG1GC", "--collector=regional"},
       {"-XX:+UseZGC", "--collector=concurrent"},
       {"-XX:+UseNUMA", "--numa=on"},
       {"-XX:-UseNUMA", "--numa=off"},
       {"-XX:MaxGCPauseMillis=50", "--pause-goal=50ms"},
       {"-XX:ActiveProcessorCount=3", "--cpus=3"},
       {"-XX:MaxRAMPercentage=75.0", "--max-heap-percent=75"},
       {"-XX:ParallelGCThreads=5", "--parallel-workers=5"},
       {"-XX:ConcGCThreads=3", "--concurrent-workers=3"},
       {"-XX:+PrintFlagsFinal", "--print-flags"},
       {"-XX:-PrintFlagsFinal", "--print-flags=off"},
       {"-Xlog:gc", "--log=gc --log-file=stdout"},
       {"-verbose:gc -Xloggc:gc.log", "--log=gc --log-file=gc.log"},
       {"-Xlog:gc*:file=gc.log:time,pid",
        "--log=gc,phases --log-file=gc.log --log-decorations=timestamp,pid"},
       {"-XX:StartFlightRecording", "--record=tenure-%p.jfr"},
       {"-XX:StartFlightRecording=duration=60s,filename='My Run.jfr',maxsize=5m",
        "--record='My Run.jfr' --record-duration=1min --record-max-size=5m"}});
}

TEST(Aliases, JRockit) {
  expect_same_options(
      {{"-XXtlaSize:min=4k,preferred=64k,wasteLimit=1024",
        "--area-min=4k --area-preferred=64k --area-waste-limit=1k"},
       {"-XXtlasize=PREFERRED=32k", "--area-preferred=32k"},
       {"-XXminBlockSize:4k", "--area-min=4k"},
       {"-XXlargeObjectLimit=1k", "--area-waste-limit=1k"},
       {"-Xns:8m", "--nursery=8m"},
       {"-Xns8m -Xms:16m -Xmx=32m", "--nursery=8m --min-heap=16m --max-heap=32m"},
       {"-XpauseTarget=30ms", "--pause-goal=30ms"},
       {"-Xpausetarget:30", "--pause-goal=30ms"},
       {"-Xprintflags", "--print-flags"},
       {"-XX", "--print-flags"},
       {"-Xverbose:gc,memdbg,gcpause", "--log=all --log-style=jrockit"},
       {"-Xverbose:memory -Xverbose:gcpause", "--log=gc,phases --log-style=jrockit"},
       {"-XverboseLog:gc.log", "--log-file=gc.log"},
       {"-Xverbosedecorations=level,module,timestamp,millis,pid",
        "--log-decorations=level,module,timestamp,millis,pid"}});
}

TEST(Aliases, JRockitModesPickCollectors) {
  const auto expect_modes = [](CollectorKind kind, std::initializer_list<const char*> modes) {
    for (const char* mode : modes) {
      EXPECT_EQ(plan_of(fmt::format("--cpus=1 -Xgc:{}", mode)).collector, kind) << mode;
      EXPECT_EQ(plan_of(fmt::format("--cpus=1 -Xgcprio:{}", mode)).collector, kind) << mode;
    }
  };
  expect_modes(CollectorKind::parallel, {"throughput", "genpar", "singlepar", "parallel"});
  expect_modes(CollectorKind::regional, {"pausetime", "gencon", "singlecon", "genconpar",
                                         "genparcon", "singleconpar", "singleparcon"});
  expect_modes(CollectorKind::concurrent, {"deterministic"});
}

TEST(Variable, FillsOnlyWhatTheProgramLeavesOpen) {
  const auto merged = [](std::string_view own, std::string_view variable) {
    return plan_of(merge_with_variable(Options::parse(own), variable));
  };
  const Plan both = merged("--collector=serial --verify=off", "-XX:+UseZGC -Xmx1g --verify");
  EXPECT_EQ(both.collector, CollectorKind::serial);
  EXPECT_EQ(both.max_heap_bytes, GiB);
  EXPECT_FALSE(both.checks.verify);

  EXPECT_EQ(merged("--goal=latency", "--collector=serial").collector, CollectorKind::concurrent);
  EXPECT_EQ(merged("--heap=64m", "-Xms1g -Xmx2g").min_heap_bytes, 64 * MiB);
  EXPECT_EQ(merged("--heap=64m", "-Xms1g -Xmx2g").max_heap_bytes, 64 * MiB);
  EXPECT_EQ(merged("--max-heap=64m", "--heap=1g").max_heap_bytes, 64 * MiB);
  EXPECT_EQ(merged("--max-heap-percent=50", "--heap=1g").max_heap_bytes, 8 * GiB);
  EXPECT_CONTAINS(message_of<OptionError>([&] { merged("", "--heap=x"); }),
                  "TENURE_OPTIONS: --heap: 'x'");
}

std::string table_row(const OptionInfo& option) {
  const std::string usage = option.placeholder.empty()
                                ? std::string{option.name}
                                : fmt::format("{} {}", option.name, option.placeholder);
  const std::string aliases =
      option.aliases.empty() ? "" : fmt::format("`{}`", fmt::join(option.aliases, "`, `"));
  std::string row = "|";
  for (const std::string& cell :
       {fmt::format("`--{}`", usage), std::string{option.help}, option.range, aliases}) {
    row += ' ';
    for (const char letter : cell) row += letter == '|' ? "\\|" : std::string{letter};
    row += " |";
  }
  return row + '\n';
}

std::string reference_tables() {
  std::string text;
  std::string_view group;
  for (const OptionInfo& option : list_options()) {
    if (std::exchange(group, option.group) != option.group) {
      text += fmt::format("\n## {}\n\n| Option | Meaning | Range | Aliases |\n|---|---|---|---|\n",
                          group);
    }
    text += table_row(option);
  }
  return text;
}

TEST(ReferencePage, IsCurrent) {
  const std::string path = TENURE_SOURCE_DIR "/docs/options.md";
  const std::string page = read_file(path);
  constexpr std::string_view comment_end = "-->\n";
  ASSERT_NE(page.find(comment_end), std::string::npos);
  const std::string current =
      page.substr(0, page.find(comment_end) + comment_end.size()) + reference_tables();
  if (std::getenv("TENURE_UPDATE_DOCS") != nullptr) std::ofstream{path} << current;
  EXPECT_EQ(read_file(path), current) << "Run this test with TENURE_UPDATE_DOCS=1.";
}

}  // namespace
}  // namespace tenure::test
