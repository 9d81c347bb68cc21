#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "base/units.hpp"
#include "explain/hotspot.hpp"
#include "support/errors.hpp"
#include "support/folder.hpp"

namespace tenure::test {
namespace {

using Words = std::vector<std::string>;

Outcome explain(Words flags, const std::string& variable = "") {
  flags.insert(flags.begin(), {"env", "TENURE_OPTIONS=" + variable, TENURE_COMMAND, "explain"});
  return Folder{}.run(flags);
}

nlohmann::json explain_json(Words flags, const std::string& variable = "") {
  flags.emplace_back("--json");
  const Outcome outcome = explain(flags, variable);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return nlohmann::json::parse(outcome.out);
}

// The table's JVMs were told their memory with -XX:MaxRAM, which does not steer the collector as a
// real limit does.
TEST(HotSpot, MatchesMeasuredJvms) {
  const std::string table = read_file(TENURE_SOURCE_DIR "/tests/explain/data/jvm-ergonomics.tsv");
  const std::vector<std::string_view> rows = split(cut(table, "\n").second, "\n");
  ASSERT_FALSE(rows.empty());
  for (const std::string_view row : rows) {
    SCOPED_TRACE(row);
    const std::vector<std::string_view> cells = split(row, "\t");
    const auto number = [&](std::size_t column) { return to_unsigned(cells.at(column)).value(); };
    const tool::HotSpotChoice choice = tool::hotspot_choice(number(1), number(3));
    const bool has_memory = number(3) >= 1792 * MiB;
    EXPECT_EQ(choice.collector, has_memory ? cells.at(4) : "Serial");
    EXPECT_EQ(choice.max_heap_bytes, number(5));
    EXPECT_EQ(choice.initial_heap_bytes, number(6));
    EXPECT_EQ(choice.parallel_gc_threads, has_memory ? number(7) : 0);
    EXPECT_EQ(choice.concurrent_gc_threads, has_memory ? number(8) : 0);
  }
}

// Measured on OpenJDK 25 with -XX:MaxRAM and -XX:+UseCompressedOops.
TEST(HotSpot, AlignsToRegionsAndKeepsCompressedPointers) {
  EXPECT_EQ(tool::hotspot_choice(2, 100'000 * MiB).max_heap_bytes, 26'222'788'608U);
  EXPECT_EQ(tool::hotspot_choice(2, 200 * GiB).max_heap_bytes, 32'178'700'288U);
  EXPECT_EQ(tool::hotspot_choice(1, 200 * GiB).max_heap_bytes, 32'210'157'568U);
}

TEST(Explain, PrintsJson) {
  const nlohmann::json json = explain_json({"--cpus", "15500m", "--memory=4Gi"});
  EXPECT_EQ(json.at("cpus"), 16);
  EXPECT_EQ(json.at("memory_bytes"), 4 * GiB);
  EXPECT_EQ(json.at("collector"), "regional");
  EXPECT_EQ(json.at("max_heap_bytes"), 3346 * MiB);
  EXPECT_EQ(json.at("hotspot"), nlohmann::json::parse(R"({
      "collector": "G1", "initial_heap_bytes": 67108864, "max_heap_bytes": 1073741824,
      "parallel_gc_threads": 13, "concurrent_gc_threads": 3, "common_pool_threads": 15})"));
  EXPECT_FALSE(json.contains("options"));
}

TEST(Explain, NamesTheFileAndTheReason) {
  const Folder root;
  root.write("proc/self/cgroup", "0::/\n");
  root.write("proc/self/mountinfo", "1 0 0:1 / /cg rw - cgroup2 none rw\n");
  const std::string quota_file = root.write("cg/cpu.max", "50000 100000\n");
  const std::string limit_file = root.write("cg/memory.max", "268435456\n");
  const Outcome outcome = explain({"--sysroot", root.root() + "/"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");
  EXPECT_CONTAINS(outcome.out, ("0.5         " + quota_file).c_str());
  EXPECT_CONTAINS(outcome.out, ("256 MiB     " + limit_file).c_str());
  EXPECT_CONTAINS(outcome.out, "serial      there is one CPU");
  EXPECT_CONTAINS(outcome.out, "preferred area        16 KiB");
  EXPECT_CONTAINS(outcome.out, "maximum heap          204 MiB     126 MiB");
}

TEST(Explain, ClaimsOnlyTheJdksThatWereMeasured) {
  EXPECT_CONTAINS(explain({}).out, "as measured on JDK 17 and 25\n");
}

TEST(Explain, WarnsJustShortOfServerClassAndOfAHeapThatCannotFit) {
  const auto warnings = [](const char* options) {
    return explain_json({}, options).at("warnings").dump();
  };
  EXPECT_CONTAINS(warnings("--cpus=2 --memory=1791m"), "server class: with 1 MiB more memory");
  EXPECT_CONTAINS(warnings("--cpus=1 --memory=8g"), "server class: with 2 CPUs");
  EXPECT_CONTAINS(warnings("--memory=512m -Xmx512m"), "may be killed");
  EXPECT_EQ(warnings("--cpus=2 --memory=1792m"), "[]");
  EXPECT_EQ(warnings("--cpus=2 --memory=256m"), "[]");
}

TEST(Explain, ListsEveryOptionOnRequest) {
  EXPECT_EQ(explain_json({"--print-flags"}).at("options").at("pause-goal"), "200 ms");
  EXPECT_CONTAINS(explain({}, "-XX:+PrintFlagsFinal").out, "--area-min            2 KiB");
}

TEST(HeapFlags, OverrideTheVariableAndTheLastOneWins) {
  const auto max_mib = [](const Words& flags) {
    return explain_json(flags, "-Xmx8m").at("max_heap_bytes").get<std::size_t>() / MiB;
  };
  EXPECT_EQ(max_mib({}), 8U);
  EXPECT_EQ(max_mib({"--max-heap=16m", "--MAX_HEAP", "32m"}), 32U);
  EXPECT_EQ(max_mib({"-Xmx16m", "--max-heap", "32m"}), 32U);
  EXPECT_EQ(max_mib({"--max-heap", "32m", "-Xmx16m"}), 16U);
  const nlohmann::json options =
      explain_json({"-XX", "--verify", "--poison", "--poison=off"}).at("options");
  EXPECT_EQ(options.at("verify"), "on");
  EXPECT_EQ(options.at("poison"), "off");
}

TEST(HeapFlags, BadInputEndsWithStatus2AndOnlyAMessage) {
  const auto complaint = [](const Outcome& outcome) {
    EXPECT_EQ(outcome.status, 2) << outcome.err;
    EXPECT_EQ(outcome.out, "");
    return outcome.err;
  };
  EXPECT_CONTAINS(complaint(explain({"--colector", "serial"})), "did you mean --collector?");
  EXPECT_CONTAINS(complaint(explain({"--jsno"})), "did you mean --json?");
  EXPECT_CONTAINS(complaint(explain({"--memory=much"})), "--memory: 'much' is not a size");
  EXPECT_CONTAINS(complaint(explain({"--memory"})), "--memory");
  EXPECT_CONTAINS(complaint(explain({"--sysroot=missing"})), "is not a directory");
  EXPECT_CONTAINS(complaint(explain({}, "-Xms2g -Xmx1g")), "must be at most --max-heap");
  EXPECT_CONTAINS(complaint(explain({}, "--hep=1g")), "TENURE_OPTIONS: unknown option");
}

TEST(HeapFlags, AreInTheHelpWithTheirAliases) {
  const Outcome help = explain({"--help"});
  EXPECT_EQ(help.status, 0);
  EXPECT_CONTAINS(help.out, "--max-heap SIZE");
  EXPECT_CONTAINS(help.out, "-Xmx<SIZE>");
}

}  // namespace
}  // namespace tenure::test
