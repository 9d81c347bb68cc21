#include "platform/code_segment.hpp"

#include <link.h>

#include <cerrno>
#include <span>
#include <string_view>

#include "base/function_ref.hpp"

namespace tenure::gc {
namespace {

using SegmentVisitor = FunctionRef<void(const dl_phdr_info& module, Range memory)>;

void visit_segment_at(Address address, SegmentVisitor visit) {
  struct Search {
    Address address;
    SegmentVisitor visit;
  } search{address, visit};
  const auto examine = [](dl_phdr_info* module, std::size_t /*size*/, void* data) {
    const auto& [wanted, found] = *static_cast<Search*>(data);
    for (const ElfW(Phdr) & header : std::span{module->dlpi_phdr, module->dlpi_phnum}) {
      const Range memory = Range::sized(module->dlpi_addr + header.p_vaddr, header.p_memsz);
      if (header.p_type != PT_LOAD || !memory.contains(wanted)) continue;
      found(*module, memory);
      return 1;
    }
    return 0;
  };
  dl_iterate_phdr(examine, &search);
}

}  // namespace

std::optional<CodeSegment> segment_at(Address address) {
  std::optional<CodeSegment> found;
  visit_segment_at(address, [&](const dl_phdr_info& module, Range memory) {
    const std::string_view path =
        *module.dlpi_name != '\0' ? module.dlpi_name : program_invocation_name;
    found = {memory, module.dlpi_addr, std::string{path.substr(path.rfind('/') + 1)}};
  });
  return found;
}

bool share_a_segment(Address one, Address other) {
  bool is_shared = false;
  visit_segment_at(one,
                   [&](const dl_phdr_info&, Range memory) { is_shared = memory.contains(other); });
  return is_shared;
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
