// Detection and the moving ceiling, on copies of /proc and /sys.
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <cstring>
#include <nlohmann/json.hpp>
#include <thread>

#include "config/ceiling.hpp"
#include "config/plan.hpp"
#include "support/errors.hpp"
#include "support/folder.hpp"

namespace tenure::test {
namespace {

Plan plan_in(const Folder& sysroot, std::string_view options = "") {
  return plan(Options::parse(options), detect_environment(sysroot.root()));
}

TEST(Layouts, EachGivesItsCpusAndMemory) {
  const auto layouts =
      nlohmann::json::parse(read_file(TENURE_SOURCE_DIR "/tests/config/data/containers.json"));
  ASSERT_FALSE(layouts.empty());
  for (const nlohmann::json& layout : layouts) {
    SCOPED_TRACE(layout.at("name").get<std::string>());
    const Folder sysroot;
    for (const auto& file : layout.at("files").items()) {
      sysroot.write(file.key(), file.value().get<std::string>());
    }
    const Plan plan = plan_in(sysroot);
    EXPECT_EQ(plan.cpus, layout.at("expect").at("cpus").get<unsigned>());
    EXPECT_EQ(plan.memory_bytes, layout.at("expect").at("memory_bytes").get<std::size_t>());
  }
}

/// A machine with 16 CPUs and 64 GiB, on which the process is in the v2 group /pod/app.
class Container : public testing::Test {
 protected:
  Container() {
    root.write("proc/self/status", "Cpus_allowed_list:\t0-15\n");
    root.write("proc/meminfo", "MemTotal:       67108864 kB\n");
    root.write("proc/self/cgroup", "0::/pod/app\n");
    mount("1 0 0:1 / /sys/fs/cgroup rw - cgroup2 none rw\n");
  }

  void mount(std::string_view table) const { root.write("proc/self/mountinfo", table); }
  void set(const std::string& file, std::string_view text) const {
    root.write("sys/fs/cgroup/" + file, text);
  }
  void set_limit(std::size_t bytes) const { set("pod/app/memory.max", std::to_string(bytes)); }
  void set_use(const std::string& group, std::size_t total, const std::string& breakdown) const {
    set(group + "/memory.current", std::to_string(total));
    set(group + "/memory.stat", breakdown);
  }
  static std::string line(const char* key, std::size_t bytes) {
    return key + (' ' + std::to_string(bytes)) + '\n';
  }

  /// A fresh reading, for a heap that is all of the process's memory unless told otherwise.
  std::size_t read(Ceiling& ceiling, std::size_t committed_bytes = 1024 * GiB) {
    return ceiling.current(committed_bytes, now += Ceiling::reading_lasts);
  }

  Folder root;
  Instant now;
};

TEST_F(Container, ComparesQuotasAsRatios) {
  set("pod/cpu.max", "900000 300000\n");
  set("pod/app/cpu.max", "50000 10000\n");
  const Plan plan = plan_in(root);
  EXPECT_EQ(plan.cpus, 3U);
  EXPECT_EQ(plan.environment.cpu_quota.value().file, root.path("sys/fs/cgroup/pod/cpu.max"));
}

TEST_F(Container, AnOddFileSetsNoLimitAndHidesNoOther) {
  set("pod/cpu.max", "400000 100000\n");
  set("pod/memory.max", "1073741824\n");
  for (const char* text : {"", "max", "0", "-1", "0 0", "100000 0", "-5 100000", "1 2 3", "12k",
                           "18446744073709551615", "99999999999999999999999 1", "\xff\xfe"}) {
    set("pod/app/cpu.max", text);
    set("pod/app/memory.max", text);
    const Plan plan = plan_in(root);
    EXPECT_EQ(plan.cpus, 4U) << text;
    EXPECT_EQ(plan.memory_bytes, GiB) << text;
  }
}

TEST_F(Container, AFolderAPipeOrAnEndlessFileSetsNoLimit) {
  std::filesystem::create_directories(root.path("sys/fs/cgroup/pod/app/memory.max"));
  ASSERT_EQ(mkfifo(root.path("sys/fs/cgroup/pod/memory.max").c_str(), 0600), 0);
  std::filesystem::create_symlink("/dev/zero", root.path("sys/fs/cgroup/memory.max"));
  EXPECT_EQ(plan_in(root).memory_bytes, 64 * GiB);
}

TEST_F(Container, TakesColonsInAPathAndFilesSavedOnWindows) {
  root.write("proc/self/cgroup", "0::/pod:cri:1\r\n");
  set("pod:cri:1/cpu.max", "200000 100000\r\n");
  EXPECT_EQ(plan_in(root).cpus, 2U);
}

TEST_F(Container, TakesTheMountThatShowsTheMostAncestors) {
  mount(std::string(100'000, 'x') +
        "\n1 0 0:1 / /raw space rw - cifs //a b/cgroup2 rw\n"
        "2 0 0:1 /po /mnt/part-of-a-name rw - cgroup2 none rw\n"
        "3 0 0:1 / /mnt/closed rw - cgroup2 none rw\n"
        "4 0 0:1 / /sys/fs/cgroup rw - cgroup2 none rw\n"
        "5 0 0:1 /pod/app /sys/fs/cgroup/leaf rw - cgroup2 none rw\n");
  set("pod/memory.max", "1073741824");
  EXPECT_EQ(plan_in(root).memory_bytes, GiB);
}

TEST_F(Container, UsesTheMachineWhenTheMountLiesAboveTheNamespace) {
  root.write("proc/self/cgroup", "0::/\n");
  mount("1 0 0:1 /../.. /sys/fs/cgroup rw - cgroup2 none rw\n");
  set("memory.max", "1073741824");
  EXPECT_EQ(plan_in(root).memory_bytes, 64 * GiB);
}

TEST_F(Container, PicksTheVersionForEachController) {
  root.write("proc/self/cgroup", "0::/pod/app\n3:memory:/job\n2:cpuset:/\n");
  mount(
      "1 0 0:1 / /sys/fs/cgroup rw - cgroup2 none rw\n"
      "2 0 0:2 / /sys/fs/cgroup/v1 rw - cgroup none rw,memory\n");
  set("pod/cpu.max", "200000 100000");
  set_limit(MiB);
  set("v1/memory.stat", "cache 1\nhierarchical_memory_limit 1073741824\n");
  EXPECT_EQ(plan_in(root).cpus, 2U);
  EXPECT_EQ(plan_in(root).memory_bytes, GiB);
}

TEST_F(Container, OptionsOverrideWhatIsFound) {
  set("pod/cpu.max", "100000 100000");
  set_limit(GiB);
  const Plan plan = plan_in(root, "--cpus=32 --memory=128g");
  EXPECT_EQ(plan.cpus, 32U);
  EXPECT_EQ(plan.memory_bytes, 128 * GiB);
}

TEST_F(Container, TheCeilingFollowsTheLimitUpToTheReserve) {
  set_limit(256 * MiB);
  const Plan plan = plan_in(root);
  Ceiling ceiling{plan};
  EXPECT_EQ(read(ceiling), 204 * MiB);
  EXPECT_EQ(plan.max_heap_bytes, 204 * MiB);
  set_limit(128 * MiB);
  EXPECT_EQ(read(ceiling), 100 * MiB);
  set_limit(MiB);
  EXPECT_EQ(read(ceiling), plan.min_heap_bytes);
  set_limit(GiB);
  EXPECT_EQ(read(ceiling), 834 * MiB);
  set_limit(32 * GiB);
  EXPECT_EQ(read(ceiling), 4 * GiB);
}

TEST_F(Container, TheCeilingFollowsALimitThatComesAndGoes) {
  Ceiling ceiling{plan_in(root)};
  EXPECT_EQ(read(ceiling), 16 * GiB);
  set_limit(256 * MiB);
  EXPECT_EQ(read(ceiling), 204 * MiB);
  set("pod/app/memory.max", "max");
  EXPECT_EQ(read(ceiling), 16 * GiB);
}

TEST_F(Container, TheCeilingKeepsAReadingForAWhile) {
  set_limit(256 * MiB);
  Ceiling ceiling{plan_in(root)};
  const std::size_t first = read(ceiling);
  set_limit(128 * MiB);
  EXPECT_EQ(ceiling.current(1024 * GiB, now + Ceiling::reading_lasts / 2), first);
  EXPECT_LT(read(ceiling), first);
}

TEST_F(Container, TheCeilingLeavesAGivenMaximumAlone) {
  Ceiling ceiling{plan_in(root, "-Xmx1g")};
  set_limit(128 * MiB);
  EXPECT_EQ(read(ceiling), GiB);
}

TEST_F(Container, TheCeilingMakesRoomForTheRestOfTheProcess) {
  set_limit(4 * GiB);
  Ceiling ceiling{plan_in(root)};
  const std::size_t before = read(ceiling, 0);
  constexpr std::size_t bytes = 64 * MiB;
  void* other = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(other, MAP_FAILED);
  std::memset(other, 1, bytes);
  const std::size_t after = read(ceiling, 0);
  EXPECT_LT(after, before - bytes * 3 / 4);
  EXPECT_GT(read(ceiling, bytes), after + bytes * 3 / 4) << "the heap's own memory is not other";
  munmap(other, bytes);
}

TEST_F(Container, TheCeilingMakesRoomForSharedMemory) {
  Ceiling ceiling{plan_in(root, "--memory=4g")};
  const std::size_t before = read(ceiling, 0);
  constexpr std::size_t bytes = 64 * MiB;
  void* shared = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(shared, MAP_FAILED);
  std::memset(shared, 1, bytes);
  EXPECT_LT(read(ceiling, 0), before - bytes * 3 / 4);
  munmap(shared, bytes);
}

// The sizes are so large that this process's own memory is all taken for the heap's.
TEST_F(Container, TheCeilingCountsWhatTheGroupHoldsAndNotWhatItCanDrop) {
  set_limit(32 * GiB);
  Ceiling ceiling{plan_in(root)};
  constexpr std::size_t heap = 4 * GiB;
  const auto beside = [&](const std::string& breakdown) {
    set_use("pod/app", heap + 8 * GiB, breakdown);
    return read(ceiling, heap);
  };
  const std::string own = line("anon", heap) + line("active_anon", heap);
  const std::size_t alone = heap_within_limit(32 * GiB, 0);
  EXPECT_EQ(beside(own + line("inactive_file", 5 * GiB) + line("active_file", 3 * GiB)), alone);
  EXPECT_EQ(beside(own + line("slab_reclaimable", 8 * GiB)), alone);
  EXPECT_EQ(beside(own + line("inactive_anon", 8 * GiB)), alone) << "unmapped parts of huge pages";

  const std::size_t crowded = heap_within_limit(32 * GiB, 10 * GiB);
  EXPECT_EQ(beside(line("anon", heap + 8 * GiB)), crowded);
  EXPECT_EQ(
      beside(own + line("file", 8 * GiB) + line("shmem", 8 * GiB) + line("inactive_anon", 8 * GiB)),
      crowded);
  EXPECT_EQ(beside(own + line("file", 8 * GiB) + line("unevictable", 8 * GiB)), crowded);
  EXPECT_EQ(beside(own + line("sock", 8 * GiB)), crowded);
}

TEST_F(Container, TheCeilingFollowsTheFullestGroupAndNotTheSmallest) {
  set_limit(16 * GiB);
  set("pod/memory.max", std::to_string(32 * GiB));
  set_use("pod/app", 4 * GiB, line("anon", 4 * GiB));
  set_use("pod", 26 * GiB, line("anon", 26 * GiB));
  Ceiling ceiling{plan_in(root)};
  EXPECT_LT(read(ceiling, 4 * GiB), 6 * GiB);
  EXPECT_GT(read(ceiling, 4 * GiB), 4 * GiB);
}

TEST_F(Container, TheCeilingCountsAV1GroupWithItsDescendants) {
  root.write("proc/self/cgroup", "3:memory:/job\n");
  mount("2 0 0:2 / /sys/fs/cgroup rw - cgroup none rw,memory\n");
  set("job/memory.limit_in_bytes", std::to_string(32 * GiB));
  set("job/memory.usage_in_bytes", std::to_string(20 * GiB));
  set("job/memory.kmem.usage_in_bytes", std::to_string(GiB));
  set("job/memory.stat", line("rss", 4 * GiB) + line("inactive_file", GiB) +
                             line("total_rss", 12 * GiB) + line("total_inactive_file", 7 * GiB));
  Ceiling ceiling{plan_in(root)};
  EXPECT_EQ(read(ceiling, 4 * GiB), heap_within_limit(32 * GiB, 10 * GiB));
}

TEST_F(Container, TheCeilingLooksAgainAtOnceWhenTheHeapGrows) {
  set_limit(32 * GiB);
  Ceiling ceiling{plan_in(root)};
  const std::size_t first = read(ceiling, 4 * GiB);
  set_use("pod/app", 20 * GiB, line("anon", 20 * GiB));
  EXPECT_EQ(ceiling.current(4 * GiB, now), first);
  EXPECT_LT(ceiling.current(4 * GiB + 2 * MiB, now), first / 2);
}

TEST_F(Container, TheCeilingStandsWhileItsFilesCannotBeRead) {
  set_limit(32 * GiB);
  set_use("pod/app", 24 * GiB, line("anon", 24 * GiB));
  const Plan plan = plan_in(root);
  Ceiling ceiling{plan};
  const std::size_t first = read(ceiling, 4 * GiB);
  ASSERT_LT(first, 8 * GiB);
  set("pod/app/memory.max", "");
  EXPECT_EQ(read(ceiling, 4 * GiB), first);
  std::filesystem::remove_all(root.path("sys"));
  EXPECT_EQ(read(ceiling, 4 * GiB), first);
}

TEST_F(Container, TheCeilingKeepsALimitThatWasReadOnlyAtTheStart) {
  set_limit(256 * MiB);
  Ceiling ceiling{plan_in(root)};
  std::filesystem::remove_all(root.path("sys"));
  EXPECT_EQ(read(ceiling), 204 * MiB);
}

TEST_F(Container, TheHeapStaysUnderMemoryHigh) {
  set_limit(4 * GiB);
  set("pod/memory.high", std::to_string(256 * MiB));
  const Plan plan = plan_in(root);
  EXPECT_EQ(plan.max_heap_bytes, 204 * MiB);
  EXPECT_EQ(plan.memory_bytes, 4 * GiB);
  Ceiling ceiling{plan};
  EXPECT_EQ(read(ceiling), 204 * MiB);
  set("pod/memory.high", "max");
  EXPECT_EQ(read(ceiling), 3346 * MiB);
  EXPECT_EQ(plan_in(root, "--memory=1g").max_heap_bytes, 834 * MiB);
}

TEST_F(Container, ALimitThatIsShownAsTheMachinesMemoryIsALimit) {
  root.write("proc/meminfo", "MemTotal: 262144 kB\n");
  for (const std::size_t limit : {256 * MiB, 256 * MiB + 512}) {
    set_limit(limit);
    const Plan plan = plan_in(root);
    EXPECT_EQ(plan.max_heap_bytes, 204 * MiB);
    Ceiling ceiling{plan};
    EXPECT_EQ(read(ceiling), 204 * MiB);
  }
  set_limit(257 * MiB);
  EXPECT_EQ(plan_in(root).max_heap_bytes, 64 * MiB);
}

TEST_F(Container, OnlyAGivenMinimumIsKeptInAFullGroup) {
  set_limit(GiB);
  set_use("pod/app", GiB, line("anon", GiB));
  Ceiling by_default{plan_in(root)};
  EXPECT_EQ(read(by_default, 4 * MiB), 4 * MiB);
  Ceiling given{plan_in(root, "--min-heap=32m")};
  EXPECT_EQ(read(given, 4 * MiB), 32 * MiB);
}

TEST(SharedLimit, HeapsThatTakeAllTheyMayEndUpEqualAndWithinIt) {
  constexpr std::size_t limit = 512 * MiB;
  constexpr std::size_t other = 4 * MiB;
  for (const std::size_t count : {2, 4, 8}) {
    std::vector<std::size_t> heaps(count, 2 * MiB);
    heaps[0] = heap_within_limit(limit, count * (other + 2 * MiB));
    std::size_t total = heaps[0] + (count - 1) * 2 * MiB + count * other;
    for (std::size_t turn = 0; turn < 100 * count; ++turn) {
      std::size_t& heap = heaps[turn % count];
      const std::size_t neighbours = total - heap - other;
      heap = std::min(heap + 4 * MiB,
                      heap_beside_neighbours(limit, {heap, other, neighbours}, 16 * MiB));
      total = neighbours + heap + other;
      ASSERT_LT(total, limit * 95 / 100);
    }
    EXPECT_GT(std::ranges::min(heaps), limit / count / 2) << count << " heaps";
  }
}

TEST(Ulimits, BoundTheDefaultMaximumAndNoGivenOne) {
  Environment found;
  found.machine_memory.amount = 64 * GiB;
  found.addresses_left = 20 * GiB;
  EXPECT_EQ(plan({}, found).max_heap_bytes, 2 * GiB);
  found.numa_nodes = 11;
  EXPECT_EQ(plan({}, found).max_heap_bytes, 512 * MiB);
  found.data_bytes_left = 256 * MiB;
  EXPECT_EQ(plan({}, found).max_heap_bytes, 128 * MiB);
  EXPECT_EQ(plan({.max_heap = GiB}, found).max_heap_bytes, GiB);
  found.memory_limit = {128 * MiB, {}};
  EXPECT_EQ(plan({}, found).max_heap_bytes, 100 * MiB);
  EXPECT_EQ(plan({}, found).reserve_heap_bytes, 128 * MiB);
}

TEST(ThisProcess, DoesNotTakeALackOfDescriptorsForALackOfLimits) {
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &before), 0);
  const rlimit none{0, before.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &none), 0);
  const Environment found = detect_environment();
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &before), 0);
  EXPECT_CONTAINS(message_of<std::system_error>([&] { (void)plan({}, found); }),
                  "Too many open files");
  EXPECT_EQ(plan({.max_heap = GiB}, found).max_heap_bytes, GiB);
}

TEST(ThisProcess, CountsItsCpusFromAPinnedThreadToo) {
  const unsigned all = detect_environment().affinity.amount;
  std::thread{[&] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(detect_environment().affinity.amount, all);
  }}.join();
}

TEST(ThisProcess, CountsOnlyTheCpusThatItMayUse) {
  cpu_set_t original;
  ASSERT_EQ(sched_getaffinity(0, sizeof original, &original), 0);
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  EXPECT_EQ(detect_environment().affinity.amount, 1U);
  ASSERT_EQ(sched_setaffinity(0, sizeof original, &original), 0);
  EXPECT_EQ(detect_environment().affinity.amount, static_cast<unsigned>(CPU_COUNT(&original)));
}

TEST(ThisProcess, PutsItsIdInFileNames) {
  const std::string id = std::to_string(getpid());
  const Plan plan = plan_for_this_process({.log_file = "%p/gc-%p.log", .record = "%p.jfr"});
  EXPECT_EQ(plan.log.file, id + "/gc-" + id + ".log");
  EXPECT_EQ(plan.recording.value().file, id + ".jfr");
}

TEST(ThisProcess, RefusesASysrootThatIsNoFolder) {
  const Folder folder;
  const Options options{.sysroot = folder.write("file", "")};
  EXPECT_CONTAINS(message_of<OptionError>([&] { (void)plan_for_this_process(options); }),
                  "is not a directory");
}

}  // namespace
}  // namespace tenure::test
