// Hosts that lack something: an instruction, /proc, or the right to some system calls.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstdlib>
#include <vector>

#include "support/collectors.hpp"
#include "support/heaps.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

// Every other node dies, so the collectors have pages to compact.
void expect_objects_to_move_intact(Heap& heap) {
  constexpr long length = 100'000;
  const Root list{make_list(2 * length)};
  heap.collect();
  for (Node* node = list; node != nullptr; node = node->next) {
    node->next = node->next->next;
    node->value /= 2;
  }
  heap.trim();
  EXPECT_LT(heap.statistics().used_bytes, 2 * length * node_bytes);
  EXPECT_TRUE(is_intact_list(list, length));
}

void filter_calls(std::initializer_list<unsigned> numbers, unsigned answer) {
  std::vector<sock_filter> code{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const unsigned number : numbers) {
    code.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1));
    code.push_back(BPF_STMT(BPF_RET | BPF_K, answer));
  }
  code.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  const sock_fprog program{static_cast<unsigned short>(code.size()), code.data()};
  ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
}

TENURE_COLLECTOR_SUITE(OldestCpu);

TEST_P(OldestCpu, MovesObjects) {
#ifdef __x86_64__
  ASSERT_FALSE(__builtin_cpu_supports("popcnt"));
#endif
  Heap heap{options("--heap=32m")};
  expect_objects_to_move_intact(heap);
}

TEST(NoProc, TheMainThreadMakesAHeapAndItsStackIsScanned) {
  ASSERT_EQ(chroot("/tmp"), 0);
  Heap heap{"--collector=regional --poison"};
  const Node* on_the_stack = make_list(1'000);
  expect_objects_to_move_intact(heap);
  EXPECT_TRUE(is_intact_list(on_the_stack, 1'000));
}

// The calls of systemd's @resources.
TEST(Seccomp, AFilterThatKillsIsNeverSetOff) {
  filter_calls({SYS_ioprio_set, SYS_mbind, SYS_migrate_pages, SYS_move_pages, SYS_sched_setaffinity,
                SYS_sched_setattr, SYS_sched_setparam, SYS_sched_setscheduler, SYS_set_mempolicy,
                SYS_setpriority, SYS_setrlimit},
               SECCOMP_RET_KILL_PROCESS);
  EXPECT_EQ(std::system("tenure explain"), 0);
  Heap heap{"--collector=concurrent"};
  expect_objects_to_move_intact(heap);
}

TEST(Seccomp, AFilterThatRefusesQuietlyGivesOneNode) {
  filter_calls({SYS_get_mempolicy, SYS_set_mempolicy, SYS_mbind}, SECCOMP_RET_ERRNO | EPERM);
  const CapturedStderr printed;
  EXPECT_EQ(Heap{}.statistics().numa_nodes, 1U);
  EXPECT_EQ(Heap{"--numa=on"}.statistics().numa_nodes, 1U);
  EXPECT_EQ(printed.text(), "");
}

TEST(Seccomp, NumaCanBeAskedForUnderAFilterThatAllowsIt) {
  filter_calls({SYS_reboot}, SECCOMP_RET_KILL_PROCESS);
  EXPECT_EQ(Heap{"--numa=on"}.statistics().numa_nodes, 2U);
}

}  // namespace
}  // namespace tenure::test
