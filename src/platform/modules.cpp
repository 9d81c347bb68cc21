#include "platform/modules.hpp"

#include <sys/auxv.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <span>
#include <string_view>
#include <utility>

#include "base/units.hpp"
#include "platform/stack.hpp"
#include "platform/virtual_memory.hpp"

namespace tenure::gc {
namespace {

using ProgramHeader = ElfW(Phdr);

// These end a search that has strayed into other memory.
constexpr std::size_t most_modules = 1 << 16;
constexpr std::size_t widest_gap_in_module = 2 * MiB;

/// Since version 2, each namespace of dlmopen() has an `r_debug`, and they form a list.
struct LinkedRendezvous {
  r_debug base;
  Address next;
};

/// A loaded module, as its program headers describe it.
struct ModuleImage {
  Address bias;
  std::span<const ProgramHeader> headers;

  [[nodiscard]] const ProgramHeader* find(ElfW(Word) type) const {
    const auto found = std::ranges::find(headers, type, &ProgramHeader::p_type);
    return found != headers.end() ? &*found : nullptr;
  }

  [[nodiscard]] Range segment(const ProgramHeader* header) const {
    return header != nullptr ? Range::sized(bias + header->p_vaddr, header->p_memsz) : Range{};
  }

  void add_data_to(List<ForeignMemory>& data, bool may_vanish) const {
    const Range read_only = segment(find(PT_GNU_RELRO));
    for (const ProgramHeader& header : headers) {
      if (header.p_type != PT_LOAD || (header.p_flags & PF_W) == 0) continue;
      Range writable = segment(&header);
      if (read_only.contains(writable.begin)) writable.take_front(read_only.end - writable.begin);
      if (!writable.empty()) {
        const auto begin_of = [](ForeignMemory memory) { return memory.range.begin; };
        const auto place = std::ranges::lower_bound(data, writable.begin, {}, begin_of);
        data.insert(place, {writable, may_vanish});
      }
    }
  }

  template <class Visit>
  void for_each_dynamic_value(ElfW(Sxword) tag, Visit visit) const {
    const auto* entry = pointer_at<const ElfW(Dyn)>(segment(find(PT_DYNAMIC)).begin);
    for (; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) visit(Address{entry->d_un.d_val});
    }
  }
};

std::string_view file_name_in(std::string_view path) { return path.substr(path.rfind('/') + 1); }

const r_debug* rendezvous_of(const ModuleImage& program) {
#ifdef __GLIBC__
  const r_debug* found = &_r_debug;  // If the program names it too, this is a stale copy.
#else
  const r_debug* found = nullptr;
#endif
  program.for_each_dynamic_value(DT_DEBUG, [&](Address value) {
    if (value != 0) found = pointer_at<const r_debug>(value);
  });
  return found;
}

// Empty unless an ELF header lies at `start`.
List<ProgramHeader> program_headers_at(Address start, MemoryReader& reader) {
  const std::optional header = reader.read<ElfW(Ehdr)>(start);
  if (!header || std::memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) return {};
  List<ProgramHeader> headers(header->e_phnum);
  reader.copy(start + header->e_phoff, std::as_writable_bytes(std::span{headers}));
  return headers;
}

// Empty if the module has been unmapped. It starts at its bias, unless it was linked for an
// address.
List<ProgramHeader> find_program_headers(Address bias, Address dynamic_section,
                                         MemoryReader& reader) {
  const auto are_its_own = [&](std::span<const ProgramHeader> headers) {
    const ModuleImage image{bias, headers};
    return image.segment(image.find(PT_DYNAMIC)).begin == dynamic_section;
  };
  List<ProgramHeader> headers = program_headers_at(bias, reader);
  if (are_its_own(headers)) return headers;

  if (!reader.read<Address>(dynamic_section)) return {};
  const std::size_t page_bytes = system_page_bytes();
  Address page = round_down(dynamic_section, page_bytes);
  for (std::size_t gap = 0; gap <= widest_gap_in_module; page -= page_bytes) {
    headers = program_headers_at(page, reader);
    if (!headers.empty()) return are_its_own(headers) ? headers : List<ProgramHeader>{};
    gap = reader.read<Address>(page) ? 0 : gap + page_bytes;
  }
  return {};
}

}  // namespace

bool Variables::include(Address address, pthread_t thread) const {
  const auto nearest = std::ranges::partition_point(
      data, [&](ForeignMemory memory) { return memory.range.end <= address; });
  return (nearest != data.end() && nearest->range.contains(address)) ||
         std::ranges::any_of(thread_locals, [&](const ThreadLocalBlock& block) {
           return block.static_range_in(thread).contains(address);
         });
}

/// Is shown the modules in the order of their loading, and takes them up to the first of dlopen().
/// To take too few would only cost time, since the rest are found as later modules.
class StartupModules::Survey {
 public:
  /// Says whether to go on.
  bool take(const dl_phdr_info& module) {
    const ModuleImage image{module.dlpi_addr, {module.dlpi_phdr, module.dlpi_phnum}};
    if (std::exchange(is_first_, false)) {
      found.rendezvous_ = rendezvous_of(image);
      if (found.rendezvous_ != nullptr) found.link_to_later_ = &found.rendezvous_->r_map;
      // In a namespace of dlmopen(), the program is not shown.
      if (address_of(module.dlpi_phdr) != getauxval(AT_PHDR)) return false;
      awaits_loader_ = image.find(PT_INTERP) != nullptr && found.rendezvous_ != nullptr;
    } else if (!came_with_program(module)) {
      return false;
    }
    if (awaits_loader_) awaits_loader_ = image.bias != found.rendezvous_->r_ldbase;
    note_names(module, image);

    image.add_data_to(found.variables_.data, false);
    if (const ProgramHeader* tls = image.find(PT_TLS); tls && module.dlpi_tls_data != nullptr) {
      const Range own = Range::sized(address_of(module.dlpi_tls_data), tls->p_memsz);
      found.variables_.thread_locals.push_back(ThreadLocalBlock::at_start(own));
    }
    const link_map* record = found.link_to_later_ != nullptr ? *found.link_to_later_ : nullptr;
    if (record != nullptr) found.link_to_later_ = &record->l_next;
    return true;
  }

  StartupModules found;
  bool is_out_of_memory = false;

 private:
  // The loader's own entry follows the preloaded libraries. After it come only needed ones.
  [[nodiscard]] bool came_with_program(const dl_phdr_info& module) const {
    const std::string_view name = file_name_in(module.dlpi_name);
    return awaits_loader_ || module.dlpi_addr == getauxval(AT_SYSINFO_EHDR) ||
           (std::ranges::count(needed_, name) != 0 && std::ranges::count(loaded_, name) == 0);
  }

  void note_names(const dl_phdr_info& module, const ModuleImage& image) {
    Address strings = 0;
    // The loader adds the bias, unless the section is read-only.
    image.for_each_dynamic_value(DT_STRTAB, [&](Address value) {
      strings = value < image.bias ? image.bias + value : value;
    });
    const auto name_at = [&](Address offset) {
      return file_name_in(pointer_at<const char>(strings + offset));
    };
    image.for_each_dynamic_value(DT_NEEDED, [&](Address at) { needed_.push_back(name_at(at)); });
    image.for_each_dynamic_value(DT_SONAME, [&](Address at) { loaded_.push_back(name_at(at)); });
    loaded_.push_back(file_name_in(module.dlpi_name));
  }

  bool is_first_ = true;
  bool awaits_loader_ = false;
  List<std::string_view> needed_;
  List<std::string_view> loaded_;
};

const StartupModules& StartupModules::get() {
  // Never destroyed, since a heap may outlive this file's statics.
  static const StartupModules& modules = *new StartupModules{[] {
    Survey survey;
    const auto show = [](dl_phdr_info* module, std::size_t, void* context) {
      Survey& shown = *static_cast<Survey*>(context);
      bool goes_on = false;
      shown.is_out_of_memory = !if_memory_allows([&] { goes_on = shown.take(*module); });
      return goes_on ? 0 : 1;
    };
    dl_iterate_phdr(show, &survey);
    if (survey.is_out_of_memory) throw std::bad_alloc{};
    return std::move(survey.found);
  }()};
  return modules;
}

void LaterModules::look_again(MemoryReader& reader) {
  // A walk that meets a record as it is freed may lose the rest of the list. That record is then
  // gone from its place, so no other walk gives the same result.
  for (bool is_confirmed = false; !is_confirmed;) {
    List<Link> links = walk_lists(reader);
    is_confirmed = links == last_walk_;
    last_walk_ = std::move(links);
  }

  // The headers are read each time, as another library may have taken the very same addresses.
  variables_ = {};
  for (const Link& link : last_walk_) {
    if (link.dynamic_section == 0) continue;  // A static program.
    const List<ProgramHeader> headers =
        find_program_headers(link.bias, link.dynamic_section, reader);
    const ModuleImage image{link.bias, headers};
    image.add_data_to(variables_.data, true);
    const ProgramHeader* tls = image.find(PT_TLS);
    if (tls == nullptr) continue;
    if (const auto block =
            ThreadLocalBlock::of_later_module(link.record, link.bias, *tls, reader)) {
      variables_.thread_locals.push_back(*block);
    }
  }
}

List<LaterModules::Link> LaterModules::walk_lists(MemoryReader& reader) const {
  List<Link> links;
  const auto walk_from = [&](Address record) {
    while (record != 0 && links.size() < most_modules) {
      const link_map entry = reader.read<link_map>(record).value_or(link_map{});
      links.push_back({record, entry.l_addr, address_of(entry.l_ld), address_of(entry.l_prev)});
      record = address_of(entry.l_next);
    }
  };
  if (startup_.rendezvous_ == nullptr) return links;
  walk_from(peek(address_of(startup_.link_to_later_)));

  // These lie in the loader's own data.
  Address space = address_of(startup_.rendezvous_);
  if (static_cast<int>(peek(space + offsetof(r_debug, r_version))) < 2) return links;
  while ((space = peek(space + offsetof(LinkedRendezvous, next))) != 0) {
    walk_from(peek(space + offsetof(r_debug, r_map)));
  }
  return links;
}

}  // namespace tenure::gc
