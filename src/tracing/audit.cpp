#include "tracing/audit.hpp"

#include <fmt/format.h>
#include <tenure/cpp/slots.hpp>

#include <algorithm>
#include <utility>

#include "base/report.hpp"
#include "platform/zeroing.hpp"
#include "tracing/audit_walk.hpp"

namespace tenure::gc {
namespace {

constexpr std::size_t sampled_bytes = KiB;

// Among many objects, a number would come to look like a slot. The first may not be built yet.
constexpr unsigned samples_that_show_slots = 3;

// Some milliseconds.
constexpr std::size_t steps_worth_a_warning = MiB;

constexpr const char* unlisted_slot = "is a slot that `references` or `slot_offsets` does not list";
constexpr const char* plain_pointer = "is a plain pointer to a heap object, where a slot belongs";
constexpr const char* own_pointer = "points into its own object, whose type lets it move";

static_assert(detail::unset_slot == colour::signature);

std::optional<std::uint32_t> find_unlisted_slot(Object object, Range heap) {
  for (std::uint32_t offset = 0; offset + word_bytes <= object.type().fixed_bytes;
       offset += word_bytes) {
    const StoredRef word{peek(object.payload() + offset)};
    const bool is_slot = word.bits() == detail::unset_slot ||
                         (has_colours_of_a_slot(word.bits()) &&
                          (!word.object() || heap.contains(word.object().start())));
    if (is_slot && !is_listed(object, object.payload() + offset)) return offset;
  }
  return std::nullopt;
}

const char* problem_with(const Unlisted& reference) {
  if (reference.is_slot) return unlisted_slot;
  return reference.target == reference.holder ? own_pointer : plain_pointer;
}

}  // namespace

List<Address> Audit::candidates(RootScan& roots, Rung rung) {
  if (!is_needed()) return roots.candidates();
  const std::size_t taken_before = std::exchange(taken_bytes_, spaces_.taken_bytes());
  budget_.earn(taken_bytes_ - taken_before);
  if (rung != Rung::young) budget_.grant_a_long_probe();

  const Suspicion suspicion = examine_types();
  const bool must_walk_all = suspicion.is_lasting || suspicion.has_lead || budget_.is_watching() ||
                             (rung == Rung::thorough && !targets_.empty());
  List<Address> all;
  if (must_walk_all || probe(roots, all)) walk_all(roots, all, rung, suspicion);
  if (has_met_slots_) forget_unlisted_slots();
  all.insert(all.end(), targets_.begin(), targets_.end());
  return all;
}

Audit::Suspicion Audit::examine_types() {
  Suspicion suspicion;
  for (std::size_t index = 1; index < DoubtfulTypes::end(); ++index) {
    suspicion.has_lead |= examine_sample(index) && budget_.follows_leads();
    const Doubt& doubt = DoubtfulTypes::at(index);
    if (doubt.has_unlisted_slot) {
      suspicion.is_lasting = has_met_slots_ = true;
      culprit_ = {&TypeTable::at(index), doubt.slot_offset.load(), unlisted_slot};
    } else if (doubt.data == TENURE_DATA_HEAP_POINTERS && !view_.roots.has_ever_pinned()) {
      suspicion.is_lasting = true;
      culprit_ = {&TypeTable::at(index), std::nullopt, plain_pointer};
    }
  }
  return suspicion;
}

// A probe may never come to the objects of a type, so the allocator names one of each. Says whether
// that has news.
bool Audit::examine_sample(std::size_t type_index) {
  Doubt& doubt = DoubtfulTypes::at(type_index);
  if (!view_.heap.range().contains(doubt.sample)) return false;
  const Object object = view_.heap.object_at(doubt.sample.exchange(0));
  if (!object || object.header().type_index() != type_index) return false;

  if (doubt.data == TENURE_DATA_UNKNOWN && doubt.samples_seen < samples_that_show_slots) {
    ++doubt.samples_seen;
    if (const std::optional offset = find_unlisted_slot(object, view_.heap.range())) {
      doubt.slot_offset = *offset;
      doubt.has_unlisted_slot = true;
    }
  }
  bool has_news = false;
  for_each_unlisted(view_, object, doubtful_words(object).take_front(sampled_bytes),
                    [&](const Unlisted& reference) { has_news |= is_news(reference); });
  return has_news;
}

// Says whether the whole heap is to be walked. In a small one, that is worth it to let targets go.
bool Audit::probe(RootScan& roots, List<Address>& candidates) {
  // It does without the scanned blocks, and the globals that lead to old objects, if those are
  // many.
  const std::size_t steps_in_roots = roots.bytes_if_widened() / cache_line_bytes;
  const bool has_all_roots = steps_in_roots <= budget_.steps();
  if (has_all_roots) roots.widen();
  candidates = roots.candidates();

  bool has_news = false;
  const auto visit = [&](const Unlisted& reference) { has_news |= is_news(reference); };
  AuditWalk walk{view_, finalizers_, budget_.steps(), visit};
  walk.add_roots(candidates, roots.precise(),
                 has_all_roots ? roots.read_blocks(Coverage::all) : BlockSlots{});
  const bool reached_the_end = walk.keep_all();
  budget_.after_probe(walk.steps() + (has_all_roots ? steps_in_roots : 0), reached_the_end);
  return has_news || (reached_the_end && has_all_roots && !targets_.empty());
}

void Audit::walk_all(RootScan& roots, List<Address>& candidates, Rung rung, Suspicion suspicion) {
  roots.widen();
  candidates = roots.candidates();
  AuditBudget::Findings found{.followed_lead = suspicion.has_lead};
  List<Address> targets;
  const auto visit = [&](const Unlisted& reference) {
    targets.push_back(reference.target.start());
    const bool has_pointers = DoubtfulTypes::of(reference.holder).data != TENURE_DATA_UNKNOWN;
    found.has_certain_pointer |= has_pointers || reference.is_slot;
    has_met_slots_ |= reference.is_slot;
    culprit_ = {&reference.holder.type(), reference.offset, problem_with(reference)};
  };
  {
    AuditWalk walk{view_, finalizers_, SIZE_MAX, visit};
    walk.add_roots(candidates, roots.precise(), roots.read_blocks(Coverage::all));
    if (rung == Rung::young) {
      walk.keep_all();
    } else {
      walk.judge_the_dead();
    }
    found.steps = walk.steps();
  }
  std::ranges::sort(targets);
  targets.erase(std::unique(targets.begin(), targets.end()), targets.end());
  found.targets = targets.size();
  found.has_new_target = !std::ranges::includes(targets_, targets);
  targets_ = std::move(targets);
  budget_.after_whole_walk(found);
  if (found.steps > steps_worth_a_warning && (suspicion.is_lasting || !targets_.empty())) {
    warn_of_cost();
  }
}

// Few slots are unaligned, and seven of eight random words are.
bool Audit::is_news(const Unlisted& reference) const {
  const Address word = peek(reference.holder.payload() + reference.offset);
  if (reference.is_slot && (word >> colour::width) % word_bytes != 0) return false;
  return !std::ranges::binary_search(targets_, reference.target.start());
}

// The barrier logs an unlisted slot like any other. But in a std::variant or a union it may be a
// number by the time that a collector would follow it.
void Audit::forget_unlisted_slots() {
  for (const Page* page : view_.heap.pages(Generation::old)) {
    view_.heap.remembered().forget_if(page->range, [&](Address word) {
      const Object holder = view_.heap.object_in(*page, word);
      return holder && !is_listed(holder, word);
    });
  }
}

void Audit::warn_of_cost() {
  if (std::exchange(has_warned_, true)) return;
  const Text place = culprit_.offset ? text_of(" at offset ", *culprit_.offset) : Text{};
  warn(text_of("pauses are long, since they search the heap: a member", place, " of ",
               culprit_.type->name, " ", culprit_.problem,
               "; if it is only data, declare `plain_data` or TENURE_DATA_PLAIN"));
}

}  // namespace tenure::gc
