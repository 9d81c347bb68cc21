#include "platform/code_segment.hpp"

#include <link.h>

#include <cerrno>
#include <span>
#include <string_view>

namespace tenure::gc {

std::optional<CodeSegment> segment_at(Address address) {
  struct Search {
    Address address;
    std::optional<CodeSegment> found;
  } search{address, {}};
  const auto examine = [](dl_phdr_info* module, std::size_t /*size*/, void* data) {
    auto& [wanted, found] = *static_cast<Search*>(data);
    for (const ElfW(Phdr) & header : std::span{module->dlpi_phdr, module->dlpi_phnum}) {
      const Range memory = Range::sized(module->dlpi_addr + header.p_vaddr, header.p_memsz);
      if (header.p_type != PT_LOAD || !memory.contains(wanted)) continue;
      const std::string_view path =
          *module->dlpi_name != '\0' ? module->dlpi_name : program_invocation_name;
      found = {memory, module->dlpi_addr, std::string{path.substr(path.rfind('/') + 1)}};
      return 1;
    }
    return 0;
  };
  dl_iterate_phdr(examine, &search);
  return search.found;
}

std::uint64_t count_loaded_modules() {
  std::uint64_t count = 0;
  const auto read = [](dl_phdr_info* first, std::size_t /*size*/, void* result) {
    *static_cast<std::uint64_t*>(result) = first->dlpi_adds;
    return 1;
  };
  dl_iterate_phdr(read, &count);
  return count;
}

}  // namespace tenure::gc
