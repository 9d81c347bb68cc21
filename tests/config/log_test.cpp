#include "telemetry/log.hpp"

#include <gtest/gtest.h>

#include "config/plans.hpp"
#include "support/errors.hpp"
#include "support/folder.hpp"

namespace tenure::test {
namespace {

using namespace std::chrono_literals;

constexpr Instant start{};

CollectionEvent young_collection() {
  CollectionEvent event;
  event.id = 7;
  event.cause = "Allocation Failure";
  event.start = start + 1500ms;
  event.end = event.start + 2ms;
  event.phases = {{"GC Pause", event.start, 2ms, true}};
  event.before = {.used_bytes = 12 * MiB};
  event.after = {.used_bytes = 1536 * KiB, .capacity_bytes = 16 * MiB};
  event.cpu.user = 3ms;
  event.areas = {.refills = 9, .wasted_bytes = 80, .outside_allocations = 2, .outside_bytes = 9000};
  event.work = {.traced_objects = 50, .copied_bytes = 4 * KiB, .promoted_bytes = KiB};
  return event;
}

CollectionEvent old_collection() {
  CollectionEvent event = young_collection();
  event.scope = Scope::old;
  event.end = event.start + 43ms;
  event.phases = {{"Mark Start", event.start, 1ms, true},
                  {"Concurrent Mark", event.start + 1ms, 40ms, false},
                  {"Mark End", event.start + 41ms, 2ms, true}};
  return event;
}

/// What a heap with these options writes to standard error, up to its first collection.
std::string log_of(std::string_view options, const CollectionEvent& event = young_collection()) {
  const CapturedStderr captured;
  LogSink{plan_of(options), start}.on_collection(event);
  return captured.text();
}

TEST(Log, IsSilentUnlessAsked) {
  const CapturedStderr captured;
  LogSink log{plan_of("")};
  log.on_collection(young_collection());
  log.on_delay({start, 1ms, 1ms, DelayCause::allocation, 64});
  EXPECT_EQ(captured.text(), "");
}

TEST(Log, TellsTheChoiceAndEachCollectionWithItsCause) {
  EXPECT_EQ(log_of("--log=gc --log-decorations=none"),
            "Using regional (there are at least 2 CPUs and 1792 MiB); CPUs 8, memory 16 GiB, "
            "heap 16 MiB to 4 GiB\n"
            "GC(7) Young (Allocation Failure) 12.0 -> 1.5 of 16.0 MiB, paused 2.000 ms\n");
  EXPECT_CONTAINS(log_of("--log=gc", old_collection()), "paused 3.000 ms in 43.000 ms\n");
}

TEST(Log, TellsPhasesAndAreas) {
  EXPECT_EQ(log_of("--log=phases,areas --log-decorations=none", old_collection()),
            "Areas: minimum 2 KiB, preferred 16 KiB at first, waste limit 2 KiB\n"
            "GC(7)   Mark Start: 1.000 ms, paused\n"
            "GC(7)   Concurrent Mark: 40.000 ms, concurrent\n"
            "GC(7)   Mark End: 2.000 ms, paused\n"
            "GC(7)   Traced 50 objects, copied 4 KiB, promoted 1 KiB, CPU 3.000 ms\n"
            "GC(7)   Areas: 9 refills, 80 bytes wasted, 2 allocations outside (9000 bytes)\n");
}

TEST(Log, TellsStallsInBothStyles) {
  const CapturedStderr captured;
  const DelayEvent stall{start + 1s, 5ms, 5ms, DelayCause::allocation, 64};
  LogSink{plan_of("--log=gc"), start}.on_delay(stall);
  LogSink{plan_of("-Xverbose:gc"), start}.on_delay(stall);
  EXPECT_CONTAINS(captured.text(), "s] Allocation stall: waited 5.000 ms for 64 bytes\n");
  EXPECT_CONTAINS(captured.text(), "1.000-1.005: Allocation of 64 bytes stalled for 5.000 ms.\n");
}

TEST(Log, TellsOtherDelaysWithTheirCausesAndSumsAllUp) {
  const CapturedStderr captured;
  for (const char* options : {"--log=gc", "-Xverbose:gc"}) {
    LogSink log{plan_of(options), start};
    log.on_delay({start + 1s, 5ms, 3ms, DelayCause::uncommit});
    log.on_summary({2ms, 5ms});
  }
  EXPECT_CONTAINS(captured.text(), "Delay (Uncommit): held up for 5.000 ms, stalled 3.000 ms\n");
  EXPECT_CONTAINS(captured.text(), "Delays so far: p99 2.000 ms, longest 5.000 ms\n");
  EXPECT_CONTAINS(captured.text(), "1.000-1.005: Thread delayed for 5.000 ms, reason: Uncommit.\n");
  EXPECT_CONTAINS(captured.text(), "99th percentile 2.000 ms, longest 5.000 ms.\n");
}

TEST(Log, VerboseGcHasJRockitsForm) {
  EXPECT_CONTAINS(log_of("-Xverbose:gc", old_collection()),
                  "[INFO ][memory ] [OC#7] GC reason: Allocation Failure.\n"
                  "[INFO ][memory ] [OC#7] 1.500-1.543: OC 12288KB->1536KB (16384KB), 0.043 s, "
                  "sum of pauses 3.000 ms, longest pause 2.000 ms.\n");
}

TEST(Log, VerboseGcpauseHasJRockitsForm) {
  EXPECT_EQ(log_of("-Xverbose:gcpause", old_collection()),
            "[INFO ][gcpause] [OC#7] [---] 43.000 ms (1.500-1.543)  OC\n"
            "[INFO ][gcpause] [OC#7] [pau] 1.000 ms (1.500-1.501)  OC:Mark Start\n"
            "[INFO ][gcpause] [OC#7] [con] 40.000 ms (1.501-1.541)  OC:Concurrent Mark\n"
            "[INFO ][gcpause] [OC#7] [pau] 2.000 ms (1.541-1.543)  OC:Mark End\n");
}

TEST(Log, VerboseMemdbgHasJRockitsForm) {
  EXPECT_EQ(log_of("-Xverbose:memdbg"),
            "[DEBUG][memory ] Minimum TLA size is 2048 bytes.\n"
            "[DEBUG][memory ] Preferred TLA size is 16384 bytes.\n"
            "[DEBUG][memory ] TLA waste limit is 2048 bytes.\n"
            "[DEBUG][memory ] [YC#7] TLA refills: 9, waste: 80 bytes, allocations outside: 2 "
            "(9000 bytes).\n");
}

TEST(Log, DecorationsComeInAFixedOrder) {
  std::string log = log_of("-Xverbose:memdbg -Xverbosedecorations=pid,millis,timestamp,module");
  const std::string pid = std::to_string(getpid());
  EXPECT_CONTAINS(log, ("][" + pid + "] Minimum").c_str());
  for (char& letter : log) letter = std::isdigit(letter) != 0 ? '0' : letter == '+' ? '-' : letter;
  EXPECT_TRUE(log.starts_with("[memory ][0000-00-00T00:00:00.000-0000][0000000000000][0")) << log;
}

TEST(Log, AppendsToAFile) {
  const Folder folder;
  const std::string file = folder.write("gc.log", "earlier\n");
  EXPECT_EQ(log_of("--log-file '" + file + "'"), "");
  EXPECT_CONTAINS(read_file(file), "earlier\n[");
  EXPECT_CONTAINS(read_file(file), "GC(7) Young");
}

TEST(Log, RefusesAFileThatItCannotWrite) {
  const Folder folder;
  const Plan plan = plan_of(Options{.log_file = folder.path("missing/gc.log")});
  EXPECT_CONTAINS(message_of<OptionError>([&] { const LogSink log{plan}; }),
                  "--log-file: cannot write");
}

TEST(Log, PrintsTheFlagsInForce) {
  const std::string flags = log_of("-Xprintflags -Xmx1g");
  EXPECT_CONTAINS(flags, "--max-heap             = 1 GiB            {given}\n");
  EXPECT_CONTAINS(flags, "--area-min             = 2 KiB            {chosen}\n");
}

}  // namespace
}  // namespace tenure::test
