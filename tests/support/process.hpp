// What a test can learn about the process that it runs in.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <cstddef>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>

#include <tenure/cpp/threads.hpp>

#include "support/instrumentation.h"

namespace tenure::test {

inline constexpr bool under_asan = TENURE_UNDER_ASAN != 0;
inline constexpr bool under_tsan = TENURE_UNDER_TSAN != 0;
inline constexpr bool under_emulator = TENURE_UNDER_EMULATOR != 0;

/// Then the process is many times slower, and its memory is not all the program's.
inline constexpr bool is_instrumented = under_asan || under_tsan || under_emulator;

/// `size`, or a fraction of it in an instrumented process.
template <class Size>
[[nodiscard]] constexpr Size scaled(Size size, int divisor = 10) {
  return is_instrumented ? size / static_cast<Size>(divisor) : size;
}

[[nodiscard]] inline std::string read_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream{path}.rdbuf();
  return text.str();
}

[[nodiscard]] inline std::size_t process_status(const std::string& field) {
  const std::string status = read_file("/proc/self/status");
  const std::size_t at = status.find("\n" + field + ":");
  if (at == std::string::npos) throw std::runtime_error{"the kernel does not report " + field};
  return std::stoul(status.substr(at + field.size() + 2));
}

[[nodiscard]] inline bool is_sleeping(pid_t thread) {
  return read_file("/proc/self/task/" + std::to_string(thread) + "/stat").find(") S") !=
         std::string::npos;
}

[[nodiscard]] inline std::size_t thread_count() { return process_status("Threads"); }
[[nodiscard]] inline std::size_t resident_bytes() { return process_status("VmRSS") * 1024; }

/// How far resident memory has risen, at its peak, since this was made.
class ResidentGrowth {
 public:
  ResidentGrowth() { std::ofstream{"/proc/self/clear_refs"} << "5"; }  // Resets the kernel's peak.

  [[nodiscard]] std::size_t peak_bytes() const { return process_status("VmHWM") * 1024 - start_; }

 private:
  std::size_t start_ = resident_bytes();
};

/// Holds what the process writes to standard error. Any thread may read it at any time.
class CapturedStderr {
 public:
  CapturedStderr() { dup2(file_, STDERR_FILENO); }
  CapturedStderr(const CapturedStderr&) = delete;
  CapturedStderr& operator=(const CapturedStderr&) = delete;
  ~CapturedStderr() {
    dup2(original_, STDERR_FILENO);
    close(original_);
    close(file_);
  }

  [[nodiscard]] std::string text() const {
    return read_file("/proc/self/fd/" + std::to_string(file_));
  }

 private:
  int original_ = dup(STDERR_FILENO);
  int file_ = memfd_create("stderr", 0);
};

/// Waits for something that another thread will do. The limit only turns a hang into a failure.
template <class Condition>
[[nodiscard]] bool eventually(Condition holds) {
  const auto limit = std::chrono::steady_clock::now() + std::chrono::minutes{1};
  while (!holds()) {
    if (std::chrono::steady_clock::now() > limit) return false;
    blocking([] { std::this_thread::sleep_for(std::chrono::milliseconds{1}); });
  }
  return true;
}

}  // namespace tenure::test
