// The process's mappings, as the kernel describes them.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace tenure::test {

struct KernelMapping {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  std::string flags{};

  /// One of the two-letter `VmFlags` of proc(5).
  [[nodiscard]] bool has_flag(const std::string& flag) const {
    return flags.find(" " + flag) != std::string::npos;
  }
};

[[nodiscard]] inline std::vector<KernelMapping> kernel_mappings() {
  std::vector<KernelMapping> mappings;
  std::ifstream file{"/proc/self/smaps"};
  for (std::string line; std::getline(file, line);) {
    const std::string key = line.substr(0, line.find(' '));
    if (key == "VmFlags:") {
      mappings.back().flags = line.substr(key.size());
    } else if (!key.ends_with(':')) {
      mappings.push_back(
          {std::stoul(key, nullptr, 16), std::stoul(key.substr(key.find('-') + 1), nullptr, 16)});
    }
  }
  return mappings;
}

[[nodiscard]] inline KernelMapping mapping_at(const void* pointer) {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  for (const KernelMapping& mapping : kernel_mappings()) {
    if (mapping.begin <= address && address < mapping.end) return mapping;
  }
  throw std::runtime_error{"the address is not mapped"};
}

/// Of the `bytes` from the system page that holds `start`. Pages that were only read count too.
[[nodiscard]] inline std::size_t resident_bytes_of(const void* start, std::size_t bytes) {
  const auto page_bytes = static_cast<std::size_t>(getpagesize());
  const std::uintptr_t first = reinterpret_cast<std::uintptr_t>(start) / page_bytes * page_bytes;
  std::vector<unsigned char> pages(bytes / page_bytes);
  if (mincore(reinterpret_cast<void*>(first), pages.size() * page_bytes, pages.data()) != 0) {
    throw std::runtime_error{"the range is not mapped"};
  }
  return page_bytes * static_cast<std::size_t>(std::ranges::count_if(
                          pages, [](unsigned char page) { return (page & 1) != 0; }));
}

}  // namespace tenure::test
