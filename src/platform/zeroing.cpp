#include "platform/zeroing.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <cstdint>
#include <cstring>

#include "base/units.hpp"

namespace tenure::gc {
namespace {

[[gnu::always_inline]] inline void zero_lines(Range lines, std::size_t ahead) {
  using HalfLine [[gnu::vector_size(cache_line_bytes / 2), gnu::may_alias]] = std::uint64_t;
  for (Address line = lines.begin; line < lines.end; line += cache_line_bytes) {
    __builtin_prefetch(pointer_at(line + ahead), 1);
    auto* halves = static_cast<HalfLine*>(pointer_at(line));
    halves[0] = halves[1] = HalfLine{};
  }
}

struct Zeroer {
  std::string_view name;
  void (*zero)(Range lines, std::size_t ahead);
};

void zero_portably(Range lines, std::size_t ahead) { zero_lines(lines, ahead); }

#ifdef __x86_64__
[[gnu::target("avx2")]] void zero_with_avx2(Range lines, std::size_t ahead) {
  zero_lines(lines, ahead);
}

// The C library fills a range of this size with one string instruction.
void zero_with_memset(Range lines, std::size_t ahead) {
  std::memset(pointer_at(lines.begin), 0, lines.size());
  for (Address line = lines.begin; line < lines.end; line += cache_line_bytes) {
    __builtin_prefetch(pointer_at(line + ahead), 0, 2);  // Into the second-level cache.
  }
}

// Intel's CPUs from Ice Lake on. AMD's have the same flag, but are faster with vector stores.
bool has_fast_string_instructions() {
  constexpr unsigned fast_short_rep_mov = 1U << 4;
  unsigned unused = 0;
  unsigned flags = 0;
  return __builtin_cpu_is("intel") && __get_cpuid_count(7, 0, &unused, &unused, &unused, &flags) &&
         (flags & fast_short_rep_mov) != 0;
}

Zeroer choose_zeroer() {
  __builtin_cpu_init();
  if (has_fast_string_instructions()) return {"memset", &zero_with_memset};
  if (__builtin_cpu_supports("avx2")) return {"AVX2", &zero_with_avx2};
  return {"SSE2", &zero_portably};
}
#else
Zeroer choose_zeroer() { return {"NEON", &zero_portably}; }
#endif

const Zeroer& zeroer() {
  static const Zeroer chosen = choose_zeroer();
  return chosen;
}

}  // namespace

void zero_and_fetch(Range range, std::size_t ahead) {
  const Range head = range.take_front(round_up(range.begin, cache_line_bytes) - range.begin);
  const Range lines = range.take_front(round_down(range.size(), cache_line_bytes));
  std::memset(pointer_at(head.begin), 0, head.size());
  zeroer().zero(lines, ahead);
  std::memset(pointer_at(range.begin), 0, range.size());
}

std::string_view zeroing_instructions() { return zeroer().name; }

}  // namespace tenure::gc
