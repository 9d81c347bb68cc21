#include "tracing/candidate_sets.hpp"

#include <algorithm>
#include <utility>

namespace tenure::gc {
namespace {

constexpr unsigned round_shift = 48;
constexpr std::uint64_t last_round = 0xffff;

}  // namespace

CandidateSets::CandidateSets(PageHeap& heap, std::span<Page* const> pages, std::size_t budget_bytes)
    : heap_{heap},
      granules_{heap.tables(), Elsewhere::keeps},
      budget_bytes_{static_cast<std::ptrdiff_t>(budget_bytes)},
      within_budget_{std::ssize(pages)} {
  for (Page* page : pages) candidates_.emplace_back(*page, heap.starts().count(page->range));
  for (Candidate& candidate : candidates_) {
    const Range range = candidate.page->range;
    for (Address at = range.begin; at < range.end; at += granule_bytes) {
      granules_[at].candidate = &candidate;
    }
    heap_.set_state(*candidate.page,
                    PageState::of_age(old_age).with_role(PageState::Role::candidate));
  }
}

CandidateSets::~CandidateSets() {
  for (Candidate& candidate : candidates_) give_up(candidate);
}

void CandidateSets::give_up(Candidate& candidate) {
  if (candidate.page != nullptr) heap_.set_age(*std::exchange(candidate.page, nullptr), old_age);
}

void CandidateSets::record(Slot slot, Object target) {
  Candidate& candidate = *granules_[target.start()].candidate;
  if (candidate.page->range.contains(slot.address())) return;
  while (!candidate.has_overflowed.load(std::memory_order_relaxed)) {
    std::unique_lock lock{candidate.mutex};
    if (candidate.has_overflowed.load(std::memory_order_relaxed)) return;
    PackedList& slots = candidate.slots;
    // A set that has outgrown its page is not worth the others' room.
    const bool is_popular = slots.capacity_bytes() >= candidate.page->range.size();
    if (slots.has_room() || (!is_popular && grow(slots))) {
      return slots.add(slot.address() / word_bytes | round_ << round_shift);
    }
    lock.unlock();
    const std::ptrdiff_t last = is_popular ? -1 : within_budget_.fetch_sub(1) - 1;
    overflow(last < 0 ? candidate : candidates_[static_cast<std::size_t>(last)]);
  }
}

bool CandidateSets::grow(PackedList& slots) {
  if (!reserve::is_ample()) return false;
  const std::size_t growth = std::max<std::size_t>(slots.capacity_bytes() / 2, 128);
  const auto bytes = static_cast<std::ptrdiff_t>(growth);
  const bool has_grown = budget_bytes_.fetch_sub(bytes) >= bytes && if_memory_allows([&] {
                           slots.reserve_bytes(slots.capacity_bytes() + growth);
                         });
  if (!has_grown) budget_bytes_.fetch_add(bytes);
  return has_grown;
}

void CandidateSets::overflow(Candidate& candidate) {
  const std::scoped_lock lock{candidate.mutex};
  candidate.has_overflowed.store(true, std::memory_order_relaxed);
  static_cast<void>(take_slots(candidate));
}

PackedList CandidateSets::take_slots(Candidate& candidate) {
  budget_bytes_.fetch_add(static_cast<std::ptrdiff_t>(candidate.slots.capacity_bytes()));
  return std::exchange(candidate.slots, {});
}

List<CandidateSets::Candidate*> CandidateSets::remaining() {
  List<Candidate*> usable;
  for (Candidate& candidate : candidates_) {
    if (candidate.has_overflowed || round_ == last_round) give_up(candidate);
    if (candidate.page != nullptr) usable.push_back(&candidate);
  }
  return usable;
}

List<Page*> CandidateSets::take(std::span<Candidate* const> chosen, Workers& workers,
                                unsigned count) {
  List<Page*> pages;
  pages.reserve(chosen.size());
  ++round_;
  for (Candidate* candidate : chosen) {
    const Range range = pages.emplace_back(std::exchange(candidate->page, nullptr))->range;
    for (Address at = range.begin; at < range.end; at += granule_bytes) {
      granules_[at].evacuated_in = round_;
    }
  }
  workers.for_each_index(count, chosen.size(), [&](std::size_t index) {
    take_slots(*chosen[index]).for_each([&](std::uint64_t entry) {
      const Slot slot{(entry & ((Address{1} << round_shift) - 1)) * word_bytes};
      if (entry >> round_shift >= granules_[slot.address()].evacuated_in) {
        heap_.remembered().add(slot);
      }
    });
  });
  return pages;
}

}  // namespace tenure::gc
