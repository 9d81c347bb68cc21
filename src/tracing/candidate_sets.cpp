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
      granules_{heap.range()},
      budget_bytes_{static_cast<std::ptrdiff_t>(budget_bytes)} {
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
  const std::scoped_lock lock{candidate.mutex};
  std::vector<std::uint64_t>& slots = candidate.slots;
  if (candidate.has_overflowed) return;
  if (slots.size() == slots.capacity() && !grow(slots)) {
    budget_bytes_.fetch_add(static_cast<std::ptrdiff_t>(slots.size() * word_bytes));
    slots = std::vector<std::uint64_t>{};
    candidate.has_overflowed = true;
    return;
  }
  slots.push_back(slot.address() | round_ << round_shift);
}

bool CandidateSets::grow(std::vector<std::uint64_t>& slots) {
  const std::size_t growth = std::max<std::size_t>(slots.size() / 2, 16);
  const auto bytes = static_cast<std::ptrdiff_t>(growth * word_bytes);
  const bool has_grown = budget_bytes_.fetch_sub(bytes) >= bytes &&
                         if_memory_allows([&] { slots.reserve(slots.size() + growth); });
  if (!has_grown) budget_bytes_.fetch_add(bytes);
  return has_grown;
}

List<CandidateSets::Candidate*> CandidateSets::remaining() {
  List<Candidate*> usable;
  for (Candidate& candidate : candidates_) {
    if (candidate.has_overflowed || round_ == last_round) give_up(candidate);
    if (candidate.page != nullptr) usable.push_back(&candidate);
  }
  return usable;
}

List<Page*> CandidateSets::take(std::span<Candidate* const> chosen) {
  List<Page*> pages;
  pages.reserve(chosen.size());
  ++round_;
  for (Candidate* candidate : chosen) {
    const Range range = pages.emplace_back(std::exchange(candidate->page, nullptr))->range;
    for (Address at = range.begin; at < range.end; at += granule_bytes) {
      granules_[at].evacuated_in = round_;
    }
  }
  for (Candidate* candidate : chosen) {
    for (const std::uint64_t entry : std::exchange(candidate->slots, {})) {
      const Slot slot{entry & ((Address{1} << round_shift) - 1)};
      if (entry >> round_shift >= granules_[slot.address()].evacuated_in) {
        heap_.remembered().add<Sharing::exclusive>(slot);
      }
    }
  }
  return pages;
}

}  // namespace tenure::gc
