#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>
#include <thread>

#include "bad_input.hpp"
#include "crafted.hpp"
#include "support.hpp"

namespace tenure::test {
namespace {

template <class Condition>
void wait_until(Condition condition) {
  while (!condition()) std::this_thread::sleep_for(5ms);
}

int exit_status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

class Writer : public WithFiles {
 protected:
  void collect(std::uint64_t count) {
    while (count-- > 0) recorder.on_collection(paused_collection(next_id++, 1ms));
  }

  [[nodiscard]] std::string rows(const std::string& columns, const std::string& table) const {
    return select(file, "SELECT DISTINCT " + columns + " FROM \"" + table + "\"");
  }
  [[nodiscard]] std::string collections() const {
    return rows("count(*)", "jdk.GarbageCollection");
  }
  void expect_whole_file() const { EXPECT_THAT(tool::Recording::open(file).warnings(), IsEmpty()); }

  const Path file = path("run.jfr");
  FlightRecorder recorder{{}, "1.2"};
  std::uint64_t next_id = 0;
};

TEST_F(Writer, RecordsCollections) {
  record("run.jfr", emit_every_event);
  expect_whole_file();
  EXPECT_EQ(rows("gcId, name, cause, duration, sumOfPauses, longestPause", "jdk.GarbageCollection"),
            "0,G1New,Allocation Failure,5000000,5000000,5000000\n"
            "1,G1Old,Allocation Failure,43000000,3000000,2000000");
  EXPECT_EQ(rows("gcId, tenuringThreshold", "jdk.YoungGarbageCollection"), "0,7");
  EXPECT_EQ(rows("gcId", "jdk.OldGarbageCollection"), "1");
  EXPECT_EQ(rows("name", "jdk.GCPhasePause"), "GC Pause\nPause Remark\nPause Cleanup");
  EXPECT_EQ(rows("name, duration", "jdk.GCPhaseConcurrent"), "Concurrent Mark,40000000");
  EXPECT_EQ(rows(R"("when", heapUsed >> 20, "heapSpace.committedSize" >> 20)", "jdk.GCHeapSummary"),
            "Before GC,48,64\nAfter GC,16,64");
  EXPECT_EQ(rows("userTime, systemTime", "jdk.GCCPUTime"), "5000000,0\n43000000,0");
  EXPECT_EQ(rows("refills, wasted, outsideAllocations, outsideSize", "tenure.AreaStatistics"),
            "10,200,1,1048576\n0,0,0,0");
  EXPECT_EQ(rows("sourceNode, targetNode, workerNode, size", "tenure.NumaRelocation"),
            "0,0,0,3000\n0,1,1,1000");
}

TEST_F(Writer, RecordsAllocationsAndStallsUnderTheirThread) {
  record("run.jfr", [](EventSink& sink) {
    std::thread{[&] {
      pthread_setname_np(pthread_self(), "worker");
      emit_every_event(sink);
    }}.join();
  });
  EXPECT_EQ(rows("eventThread, objectClass, weight", "jdk.ObjectAllocationSample"),
            "worker,std::vector<int>,16384\nworker,Buffer,1048576");
  EXPECT_EQ(rows("allocationSize, tlabSize", "jdk.ObjectAllocationInNewTLAB"), "24,16384");
  EXPECT_EQ(rows("objectClass, allocationSize", "jdk.ObjectAllocationOutsideTLAB"),
            "Buffer,1048576");
  EXPECT_EQ(rows("eventThread, duration, type, size", "jdk.ZAllocationStall"),
            "worker,9000000,Small,4096");
  EXPECT_EQ(rows("eventThread, duration, cause, stalled", "tenure.Delay"),
            "worker,9000000,Allocation Stall,9000000\nworker,12000000,Finalizers,2000000");
}

TEST_F(Writer, RecordsTheSetup) {
  Plan plan;
  plan.collector = CollectorKind::regional;
  plan.min_heap_bytes = 100;
  plan.max_heap_bytes = 900;
  plan.parallel_workers = 4;
  plan.cpus = 2;
  plan.memory_bytes = 2000;
  plan.environment.machine_memory.amount = 8000;
  plan.environment.memory_group.version = CgroupVersion::v2;
  plan.given.collector = CollectorKind::regional;
  record(
      "run.jfr", [](EventSink&) {}, plan);
  EXPECT_EQ(rows("oldCollector, parallelGCThreads, pauseTarget", "jdk.GCConfiguration"),
            "G1Old,4,200000000");
  EXPECT_EQ(rows("minSize, maxSize, objectAlignment", "jdk.GCHeapConfiguration"), "100,900,8");
  EXPECT_EQ(rows("containerType, effectiveCpuCount, memoryLimit, hostTotalMemory",
                 "jdk.ContainerConfiguration"),
            "cgroupv2,2,2000,8000");
  EXPECT_EQ(rows("jvmVersion, jvmArguments", "jdk.JVMInformation"),
            "Tenure 1.2,'--collector=regional");
  EXPECT_EQ(rows("collector, automatic, areaPreferredSize", "tenure.Configuration"),
            "regional,0,16384");
}

TEST_F(Writer, RecordsOnlyBetweenStartAndStop) {
  collect(1);
  recorder.start(file, {}, 0);
  collect(1);
  recorder.stop();
  collect(1);
  recorder.stop();
  EXPECT_EQ(rows("gcId", "jdk.GarbageCollection"), "1");
}

TEST_F(Writer, TakesAFilesNameAndEndsTheEarlierRecording) {
  write("run.jfr", std::string(MiB, 'x'));
  recorder.start(file, {}, 0);
  collect(2);
  recorder.start(path("next.jfr"), {}, 0);
  collect(3);
  recorder.stop();
  expect_whole_file();
  EXPECT_EQ(collections(), "2");
  EXPECT_EQ(select(path("next.jfr"), collection_totals), "3,3000000");
}

TEST_F(Writer, NamesAFileThatItCannotOpen) {
  EXPECT_THAT([&] { recorder.start(path("absent/run.jfr"), {}, 0); },
              testing::ThrowsMessage<std::system_error>(HasSubstr("absent/run.jfr: No such file")));
  EXPECT_FALSE(recorder.is_recording());
}

TEST_F(Writer, StopsAfterItsDuration) {
  recorder.start(file, 20ms, 0);
  wait_until([&] { return !recorder.is_recording(); });
  collect(1);
  recorder.stop();
  expect_whole_file();
  EXPECT_EQ(collections(), "0");
}

TEST_F(Writer, RecordsOnlyAfterItsDelay) {
  recorder.start({.file = file, .delay = 24h});
  collect(1);
  recorder.stop();
  expect_whole_file();
  EXPECT_EQ(collections(), "0");

  recorder.start({.file = file, .delay = 1ms});
  wait_until([&] {
    collect(1);
    return collections() != "0";
  });
}

TEST_F(Writer, DropsChunksThatHavePassedTheirAge) {
  const flight::ChunkFile chunks{file, 0, 10min};
  const auto append_at = [&](std::chrono::minutes time) {
    std::string chunk = craft({sample({{"minute", TypeId::int32}})}, {event(time.count())});
    overwrite(chunk, HeaderField::start_ns, static_cast<std::uint64_t>(Duration{time}.count()));
    chunks.append(chunk);
    return rows("group_concat(minute, ' ')", "Sample");
  };
  append_at(0min);
  append_at(4min);
  append_at(8min);
  EXPECT_EQ(append_at(12min), "0 4 8 12");
  EXPECT_EQ(append_at(16min), "8 12 16");
  EXPECT_EQ(append_at(60min), "60");
}

TEST_F(Writer, LosesNothingFromManyThreads) {
  recorder.start(file, {}, 0);
  {
    std::vector<std::jthread> threads;
    for (int t = 0; t < 4; ++t) {
      threads.emplace_back([&] {
        for (std::uint64_t id = 0; id < 3000; ++id)
          recorder.on_collection(paused_collection(id, 1ms));
      });
    }
  }
  recorder.stop();
  EXPECT_EQ(select(file, collection_totals), "12000,12000000000");
}

TEST_F(Writer, KeepsTheNewestEventsWithinItsCap) {
  constexpr std::size_t cap = 100 * KiB;
  recorder.start(file, {}, cap);
  const auto permissions = std::filesystem::status(file).permissions();
  for (int round = 0; round < 50; ++round) {
    collect(100);
    ASSERT_LE(std::filesystem::file_size(file), cap);
  }
  recorder.stop();
  expect_whole_file();
  EXPECT_LE(std::filesystem::file_size(file), cap);
  EXPECT_GT(std::filesystem::file_size(file), cap / 3);
  EXPECT_EQ(rows("max(gcId), max(gcId) - min(gcId) + 1 = count(*)", "jdk.GarbageCollection"),
            "4999,1");
  EXPECT_EQ(rows("collector", "tenure.Configuration"), "serial");
  EXPECT_EQ(std::filesystem::status(file).permissions(), permissions);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator{path("")}, {}), 1);
}

TEST_F(Writer, WarnsOnceAndGoesOnWhenTheDiskIsFullFromTheStart) {
  testing::internal::CaptureStderr();
  recorder.start("/dev/full", {}, 0);
  collect(10);
  recorder.stop();
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "tenure: warning: cannot write the recording /dev/full: No space left on device; "
            "recording has stopped\n");
}

TEST_F(Writer, LeavesAWholeFileWhenTheDiskFillsUp) {
  const auto fill_the_disk = [&] {
    const rlimit room{50 * KiB, 50 * KiB};
    setrlimit(RLIMIT_FSIZE, &room);
    recorder.start(file, {}, 100 * KiB);
    while (recorder.is_recording()) collect(1);
    recorder.stop();
    _exit(0);
  };
  EXPECT_EXIT(fill_the_disk(), testing::ExitedWithCode(0), "^[^\n]*recording has stopped\n$");
  expect_whole_file();
  EXPECT_NE(collections(), "0");
}

TEST_F(Writer, LeavesAWholeFileAfterKill9) {
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    recorder.start(file, {}, 0);
    collect(5);
    for (;;) pause();
  }
  wait_until([&] {
    try {
      return collections() == "5";
    } catch (const tool::BadInput&) {
      return false;  // The child has not begun the file.
    }
  });
  kill(child, SIGKILL);
  EXPECT_EQ(WTERMSIG(exit_status_of(child)), SIGKILL);
  expect_whole_file();
  EXPECT_EQ(collections(), "5");
}

TEST_F(Writer, AForkedChildLeavesTheParentsFileAlone) {
  recorder.start(file, {}, 0);
  for (const bool is_announced : {true, false}) {
    collect(1);
    if (is_announced) recorder.before_fork();
    const pid_t child = fork();
    if (is_announced) recorder.after_fork(child == 0);
    if (child == 0) {
      if (is_announced) collect(100);
      recorder.stop();
      _exit(0);
    }
    EXPECT_EQ(exit_status_of(child), 0);
  }
  collect(1);
  recorder.stop();
  expect_whole_file();
  EXPECT_EQ(collections(), "3");
}

TEST(ChunkQueue, CountsWhatItDropsWhileTheWriterIsStuck) {
  flight::ChunkQueue queue{MiB, [](flight::ChunkBuilder&) {}};
  const std::string name(MiB, 'x');
  for (int i = 0; i < 20; ++i) {
    queue.add([&](flight::ChunkBuilder& chunk) {
      chunk.add(flight::TypeId::pause_phase, 0, 0, 0, i, name);
    });
  }
  std::string bytes;
  for (const std::string& chunk : queue.take(false)) bytes += chunk;
  EXPECT_EQ(select(read_bytes(bytes),
                   R"(SELECT count(*), events FROM "jdk.GCPhasePause", "tenure.DataLoss")"),
            "16,4");
}

TEST(AllocationSampler, HoldsItsRateAndKeepsEachSizesShare) {
  constexpr std::array sizes{4 * KiB, 16 * KiB, 16 * KiB, 4 * KiB, 600 * KiB};
  constexpr int rounds = 100'000;  // In 50 s.
  AllocationSampler sampler;
  Instant now{};
  sampler.restart(now);
  std::map<std::size_t, double> real;
  std::map<std::size_t, double> sampled;
  std::size_t samples = 0;
  for (int round = 0; round < rounds; ++round, now += 500us) {
    for (const std::size_t size : sizes) {
      real[size] += static_cast<double>(size);
      if (const std::size_t weight = sampler.weigh(size)) {
        sampler.note_sample(weight, now);
        sampled[size] += static_cast<double>(weight);
        ++samples;
      }
    }
  }
  EXPECT_NEAR(static_cast<double>(samples), 50'000, 2500);
  for (const auto& [size, bytes] : real) EXPECT_NEAR(sampled[size] / bytes, 1, 0.1) << size;
}

}  // namespace
}  // namespace tenure::test
