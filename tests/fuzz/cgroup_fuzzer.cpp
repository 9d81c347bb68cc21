// Any contents of the files under /proc and /sys must give a usable plan. The input is those
// contents, in the order of `files`, with a form feed between them.
#include <cstddef>
#include <cstdint>

#include "base/report.hpp"
#include "base/text.hpp"
#include "config/plan.hpp"
#include "support/folder.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tenure;
  static constexpr std::string_view files[] = {
      "proc/self/cgroup",    "proc/self/mountinfo",  "proc/self/status",
      "proc/meminfo",        "cg/cpu.max",           "cg/a/memory.max",
      "cg/cpu.cfs_quota_us", "cg/cpu.cfs_period_us", "cg/a/memory.limit_in_bytes",
      "cg/a/memory.stat"};
  static const test::Folder sysroot;

  std::string_view input{reinterpret_cast<const char*>(data), size};
  for (const std::string_view file : files) {
    const auto [contents, rest] = cut(input, "\f");
    sysroot.write(file, contents);
    input = rest;
  }
  const Plan made = plan({}, detect_environment(sysroot.root()));
  TENURE_CHECK(made.cpus >= 1 && made.cpus <= made.environment.affinity.amount,
               "the CPU count is out of range");
  TENURE_CHECK(made.memory_bytes > 0 && made.memory_bytes <= made.environment.machine_memory.amount,
               "the memory is out of range");
  TENURE_CHECK(
      made.min_heap_bytes <= made.max_heap_bytes && made.max_heap_bytes <= made.reserve_heap_bytes,
      "the heap's sizes are out of order");
  return 0;
}
