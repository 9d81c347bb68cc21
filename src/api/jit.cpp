#include <fmt/format.h>
#include <tenure/c/jit.h>

#include <cstddef>

#include "api/errors.hpp"
#include "heap/slot.hpp"

using namespace tenure::gc;

namespace {

constexpr tenure_jit_description jit_description{
    .thread_block = []() -> void* { return &tenure_detail_self; },
    .thread = {.top = offsetof(tenure_detail_thread, top),
               .limit = offsetof(tenure_detail_thread, limit),
               .load_bad = offsetof(tenure_detail_thread, load_bad),
               .store_bad = offsetof(tenure_detail_thread, store_bad),
               .store_good = offsetof(tenure_detail_thread, store_good),
               .storing = offsetof(tenure_detail_thread, storing),
               .log_top = offsetof(tenure_detail_thread, log_top),
               .log_end = offsetof(tenure_detail_thread, log_end)},
    .header_bytes = header_bytes,
    .immediate_bit = colour::immediate,
    .address_shift = colour::width,
    .store_bit = TENURE_DETAIL_SIGNATURE_BIT,
    .log_entry_bytes = sizeof(Overwrite),
    .log_slot_offset = offsetof(Overwrite, slot),
    .log_old_offset = offsetof(Overwrite, old),
    .allocate_slow = &tenure_detail_allocate_slow,
    .load_slow = &tenure_detail_load_slow,
    .store_slow = &tenure_detail_store_slow,
    .poll_slow = &tenure_detail_poll_slow};

}  // namespace

const tenure_jit_description* tenure_jit_describe(unsigned version) {
  return guarded([&] {
    if (version == TENURE_JIT_VERSION) return &jit_description;
    throw Failure{TENURE_INVALID_ARGUMENT,
                  fmt::format("this library describes version {} of the fast paths, not {}",
                              unsigned{TENURE_JIT_VERSION}, version)};
  });
}

tenure_jit_allocation tenure_jit_describe_allocation(const tenure_type* defined,
                                                     std::size_t length) {
  const auto& type = static_cast<const Type&>(*defined);
  const std::size_t bytes = type.object_bytes(length).value_or(SIZE_MAX);
  // Invariant doubt-is-flagged: the emitted sequence has no step for it.
  const bool is_inline = type.doubtful_words == 0 &&
                         std::max<std::size_t>(bytes, type.inline_bytes) <= max_small_bytes;
  return {is_inline ? bytes : 0, Header::for_object(type, bytes).bits(),
          type.element_bytes != 0 ? static_cast<std::int32_t>(type.length_offset) : -1};
}
