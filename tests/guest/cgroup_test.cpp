// The heap under a real kernel's limits, where going over one gets the process killed.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <array>
#include <cstdlib>
#include <string>
#include <vector>

#include "guest/cgroup.hpp"
#include "support/collectors.hpp"
#include "support/heaps.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

constexpr std::size_t block_bytes = kib;

struct Block {
  explicit Block(Block* earlier) : next{earlier} {}

  Ref<Block> next;
  std::array<char, block_bytes - 16> filling{};
  static constexpr auto references = fields(&Block::next);
};

// Live data, held by a root so that it can be dropped at will.
class Hoard {
 public:
  void grow_to(std::size_t bytes) {
    for (; bytes_ < bytes; bytes_ += block_bytes) head_ = make<Block>(head_.get());
  }

  /// Returns how much it held when an allocation failed.
  std::size_t grow_without_end() {
    EXPECT_THROW(grow_to(SIZE_MAX), std::bad_alloc);
    EXPECT_EQ(counted_bytes(), bytes_);
    return bytes_;
  }

  /// Cuts every link, so that a stale word on the stack can hold only one block.
  void drop() {
    while (Block* block = head_) {
      head_ = block->next;
      block->next = nullptr;
    }
    bytes_ = 0;
  }

  [[nodiscard]] std::size_t counted_bytes() const {
    std::size_t bytes = 0;
    for (const Block* block = head_; block != nullptr; block = block->next) bytes += block_bytes;
    return bytes;
  }

 private:
  Root<Block> head_;
  std::size_t bytes_ = 0;
};

// A heap that neither allocates nor collects does not look at the limit.
template <class Condition>
bool ceiling_comes_to_be(Heap& heap, Condition holds) {
  return eventually([&] {
    heap.collect();
    return holds(heap.statistics().max_heap_bytes);
  });
}

TENURE_COLLECTOR_SUITE(CgroupMemory);

TEST_P(CgroupMemory, ChurnCompletesAndEndlessGrowthFailsWithoutAKill) {
  limit_memory(256 * mib);
  const Heap heap{options("")};
  Hoard hoard;
  hoard.grow_to(100 * mib);
  const std::vector<char> outside(60 * mib, 1);
  keep_alive(outside.data());
  make_garbage(512 * mib);
  EXPECT_EQ(hoard.counted_bytes(), 100 * mib);

  EXPECT_GT(hoard.grow_without_end(), 100 * mib);
  hoard.drop();
  hoard.grow_to(50 * mib);
  EXPECT_EQ(hoard.counted_bytes(), 50 * mib);
}

TEST_P(CgroupMemory, FollowsALimitThatRises) {
  limit_memory(64 * mib);
  Heap heap{options("")};
  Hoard hoard;
  EXPECT_LT(hoard.grow_without_end(), 64 * mib);

  limit_memory(256 * mib);
  ASSERT_TRUE(ceiling_comes_to_be(heap, [](std::size_t bytes) { return bytes > 160 * mib; }));
  hoard.grow_to(96 * mib);
  EXPECT_EQ(hoard.counted_bytes(), 96 * mib);
}

TEST_P(CgroupMemory, FollowsALimitThatFalls) {
  limit_memory(512 * mib);
  Heap heap{options("")};
  Hoard hoard;
  hoard.grow_to(8 * mib);
  ASSERT_GT(heap.statistics().max_heap_bytes, 256 * mib);

  limit_memory(96 * mib);
  ASSERT_TRUE(ceiling_comes_to_be(heap, [](std::size_t bytes) { return bytes < 96 * mib; }));
  EXPECT_GT(hoard.grow_without_end(), 48 * mib);
}

TEST(Cgroup, FollowsALimitThatIsSetAfterTheStart) {
  join_memory_group();
  Heap heap;
  limit_memory(96 * mib);
  ASSERT_TRUE(ceiling_comes_to_be(heap, [](std::size_t bytes) { return bytes < 96 * mib; }));
  EXPECT_GT(Hoard{}.grow_without_end(), 48 * mib);
}

// Runs `work(index)` in `count` processes. Returns how many were killed, or failed a check.
template <class Work>
int failures_among_processes(int count, Work work) {
  for (int index = 0; index < count; ++index) {
    if (::fork() != 0) continue;
    work(index);
    std::_Exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int failures = 0;
  for (int status = 0; wait(&status) > 0;) failures += status != 0 ? 1 : 0;
  return failures;
}

std::string one_of_each_collector(int index) {
  return std::string{"--collector="} + collector_variants.at(index).collector;
}

TEST(Cgroup, WorkersUnderOneLimitAllFinish) {
  limit_memory(160 * mib);
  const auto churn = [](int index) {
    const Heap heap{one_of_each_collector(index)};
    std::array<Hoard, 12> hoards;
    for (std::size_t round = 0; round < 100; ++round) {
      Hoard& hoard = hoards.at(round % hoards.size());
      hoard.drop();
      hoard.grow_to(mib);
    }
  };
  EXPECT_EQ(failures_among_processes(4, churn), 0);
}

TEST(Cgroup, WorkersThatGrowWithoutEndFailWithoutAKill) {
  limit_memory(160 * mib);
  const auto grow = [](int index) {
    const Heap heap{one_of_each_collector(index)};
    Hoard{}.grow_without_end();
  };
  EXPECT_EQ(failures_among_processes(4, grow), 0);
}

TEST(Cgroup, SharedMemoryCountsThoughNoProcessMapsIt) {
  limit_memory(128 * mib);
  const Heap heap;
  ASSERT_EQ(posix_fallocate(memfd_create("shared", 0), 0, 56 * mib), 0);
  EXPECT_THROW(keep_alive(make_array<char>(80 * mib)), std::bad_alloc);
  EXPECT_GT(Hoard{}.grow_without_end(), 24 * mib);
}

TEST(Cgroup, TheLimitHoldsWhenDescriptorsRunOut) {
  limit_memory(128 * mib);
  const Heap heap;
  const rlimit none{0, 0};
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &none), 0);
  const std::vector<char> outside(40 * mib, 1);
  keep_alive(outside.data());
  EXPECT_GT(Hoard{}.grow_without_end(), 32 * mib);
}

TEST(Cgroup, TheLimitHoldsAfterAChroot) {
  limit_memory(64 * mib);
  const Heap heap;
  ASSERT_EQ(chroot("/tmp"), 0);
  EXPECT_GT(Hoard{}.grow_without_end(), 24 * mib);
}

TEST(MemoryHigh, EndlessGrowthFailsBeforeTheKernelThrottles) {
  throttle_memory(64 * mib);
  const Heap heap;
  EXPECT_GT(Hoard{}.grow_without_end(), 24 * mib);
  const std::string events = "/sys/fs/cgroup/" + std::to_string(getpid()) + "/memory.events";
  EXPECT_THAT(read_file(events), testing::HasSubstr("\nhigh 0\n"));
}

TEST(Cgroup, AQuotaOfOneCpuChoosesSerialAndStartsNoThread) {
  ASSERT_EQ(Heap{"--goal=throughput"}.collector_name(), "parallel");
  limit_to_one_cpu_of_time();
  EXPECT_EQ(Heap{"--goal=throughput"}.collector_name(), "serial");

  Heap heap;
  EXPECT_EQ(heap.collector_name(), "serial");
  const Node* list = make_list(100'000);
  heap.collect();
  EXPECT_TRUE(is_intact_list(list, 100'000));
  EXPECT_EQ(thread_count(), 1U);
}

}  // namespace
}  // namespace tenure::test
