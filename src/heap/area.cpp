#include "heap/area.hpp"

#include "platform/zeroing.hpp"

namespace tenure::gc {
namespace {

constexpr std::size_t zeroing_step_bytes = TENURE_DETAIL_ZEROING_BYTES;

}  // namespace

// A claim past the limit is about to be taken back, so the objects end before it.
bool Area::catch_up(Address claimed) {
  Address end = top_;
  while (end < std::min(claimed, zeroed_end_) && Object::starting_at(end).header().bits() != 0) {
    end = step_over(end);
  }
  if (end != claimed && claimed <= zeroed_end_) return false;
  top_ = end;
  return true;
}

void Area::start(const Chunk& chunk) {
  begin_ = top_ = zeroed_end_ = chunk.range.begin;
  end_ = chunk.range.end;
  is_zeroed_ = chunk.is_zeroed;
}

Address Area::allocate(std::size_t bytes, std::size_t alignment, PageHeap& heap) {
  const Range padding = Range::sized(top_, padding_at(top_, alignment));
  const Address start = padding.end;
  top_ = start + bytes;
  if (top_ > zeroed_end_) {
    const Range step{zeroed_end_,
                     std::min(end_, round_up(top_ + zeroing_step_bytes, cache_line_bytes))};
    if (!is_zeroed_) zero_and_fetch(step, zeroing_step_bytes);
    zeroed_end_ = step.end;
    // Bounds the walk that finds the object behind a stack word.
    heap.starts().claim<Sharing::shared>(start);
  }
  write_filler(padding);
  return start;
}

std::size_t Area::take_sample_weight() {
  if (top_ <= sampled_byte_) return 0;
  sampled_byte_ = no_sample;
  return end_ - begin_;
}

std::size_t Area::retire() {
  const Range unused{top_, end_};
  write_filler(unused);
  *this = {};
  return unused.size();
}

}  // namespace tenure::gc
