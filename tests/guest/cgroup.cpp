#include "guest/cgroup.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>

namespace tenure::test {
namespace {

using Path = std::filesystem::path;

bool is_v2() {
  const char* version = std::getenv("TENURE_GUEST_CGROUP");
  if (version == nullptr) throw std::runtime_error{"this test runs only through ./dev guest"};
  return std::string{version} == "v2";
}

void write(const Path& file, const std::string& text) {
  if (!(std::ofstream{file} << text << std::flush)) {
    throw std::runtime_error{"cannot write " + text + " to " + file.string()};
  }
}

Path own_group(const char* controller) {
  Path group = Path{"/sys/fs/cgroup"} / (is_v2() ? "" : controller) / std::to_string(getpid());
  create_directory(group);
  return group;
}

void join(const Path& group) { write(group / "cgroup.procs", std::to_string(getpid())); }

}  // namespace

void join_memory_group() { join(own_group("memory")); }

void limit_memory(std::size_t bytes) {
  write(own_group("memory") / (is_v2() ? "memory.max" : "memory.limit_in_bytes"),
        std::to_string(bytes));
  join_memory_group();
}

void throttle_memory(std::size_t bytes) {
  write(own_group("memory") / "memory.high", std::to_string(bytes));
  join_memory_group();
}

void limit_to_one_cpu_of_time() {
  const Path group = own_group("cpu");
  write(group / (is_v2() ? "cpu.max" : "cpu.cfs_quota_us"), "100000");  // The default period.
  join(group);
}

void limit_memory_to_node(int node) {
  const Path group = own_group("cpuset");
  write(group / "cpuset.cpus", "0-3");
  write(group / "cpuset.mems", std::to_string(node));
  join(group);
}

}  // namespace tenure::test
