#include "tracing/audit_walk.hpp"

namespace tenure::gc {
namespace {

// Long runs of words take turns with objects, so that a short walk sees a little of everything.
constexpr std::size_t words_per_turn = 32;

// Finding the object around an address can mean stepping over its neighbours.
constexpr std::size_t steps_per_search = 8;

}  // namespace

AuditWalk::~AuditWalk() {
  for (const Object object : reached_) object.set_header(object.header().staying(false));
}

void AuditWalk::add_roots(std::span<const Address> candidates, PreciseRoots& precise,
                          BlockSlots blocks) {
  add({Run::candidates, Range::sized(address_of(candidates.data()), candidates.size_bytes())});
  precise.for_each_run([&](Range slots, auto) { add({Run::slots, slots}); });
  blocks_ = std::move(blocks);
  add({Run::slots, blocks_.roots()});
}

bool AuditWalk::keep_all() {
  return drain() && finalizers_.all_of_waiting([&](Slot slot) {
    follow(slot);
    return ++steps_ < most_steps_ && drain();
  });
}

void AuditWalk::judge_the_dead() {
  follows_keys_ = false;
  drain();
  for (const EphemeronObject ephemeron : ephemerons_) {
    if (!leads_to_the_dead(ephemeron.key())) continue;
    ephemeron.key().store(armed_null);
    ephemeron.value().store(armed_null);
  }

  follows_keys_ = true;  // A finalizer finds what its object reaches as it was, weak or not.
  const auto revive = [&](const Finalizers::Entries& dead) {
    const std::size_t living = reached_.size();
    for (const Finalizers::Entry& entry : dead) follow(entry.slot());
    drain();
    std::size_t bytes = 0;
    for (const Object object : std::span{reached_}.subspan(living)) bytes += object.size();
    return bytes;
  };
  finalizers_.review(Generation::old, {[&](Slot slot) { return leads_to_the_dead(slot); }, revive});
  finalizers_.end_review();
}

bool AuditWalk::leads_to_the_dead(Slot slot) const {
  const StoredRef stored = slot.load();
  return stored.is_reference() && !view_.collector.locate(stored).header().stays();
}

bool AuditWalk::drain() {
  while (opened_ < reached_.size() || !runs_.empty()) {
    if (steps_ >= most_steps_) return false;
    if (!runs_.empty()) {
      take_turn(runs_.front());
      runs_.pop_front();
    }
    for (std::size_t turn = 0; turn < words_per_turn && opened_ < reached_.size(); ++turn) {
      open(reached_[opened_++]);
    }
  }
  return true;
}

void AuditWalk::add(const Run& run) {
  if (!run.words.empty()) runs_.push_back(run);
}

void AuditWalk::take_turn(Run run) {
  if (run.words.empty()) return;
  const std::size_t unit = run.kind == Run::elements ? run.holder.type().element_bytes : word_bytes;
  const Range words = run.words.take_front(round_up(words_per_turn * word_bytes, unit));
  add(run);
  steps_ += words.size() / word_bytes;
  if (run.kind == Run::slots) {
    for_each_slot(words, [&](Slot slot) { follow(slot, run.holder); });
  } else if (run.kind == Run::elements) {
    for_each_slot_among(words, run.holder.type(), [&](Slot slot) { follow(slot, run.holder); });
  } else if (run.kind == Run::data) {
    for_each_unlisted(view_, run.holder, words, [&](const Unlisted& reference) {
      reach(reference.target);
      visit_(reference);
    });
  } else {
    for (Address at = words.begin; at < words.end; at += word_bytes) search(peek(at));
  }
}

void AuditWalk::open(Object object) {
  const Type& type = object.type();
  steps_ += 1 + type.slot_count;
  if (type.is_ephemeron && !follows_keys_) {
    return follow(ephemerons_.emplace_back(object).value(), object);
  }
  for_each_fixed_slot(object, type, [&](Slot slot) { follow(slot, object); });
  take_turn({Run::slots, object.element_slots(type), object});
  take_turn({Run::elements, object.mixed_elements(type), object});
  take_turn({Run::slots, blocks_.claim(object), object});
  take_turn({Run::data, doubtful_words(object), object});
}

void AuditWalk::follow(Slot slot, Object holder) {
  const StoredRef stored = slot.load();
  if (!stored.is_reference()) return;
  const Object place = view_.collector.locate(stored);
  // Until it is swept, a stale word can lead to an object that the marker found dead, and whose
  // slots dangle.
  const bool may_dangle = holder && view_.heap.is_unmarked(holder);
  if (may_dangle || !place.apparent_header().is_stamped()) return search(place.start());
  reach(place);
}

void AuditWalk::search(Address address) {
  steps_ += steps_per_search;
  if (const Object object = view_.heap.object_at(address)) reach(object);
}

void AuditWalk::reach(Object object) {
  const Header header = object.header();
  if (header.stays()) return;
  reached_.push_back(object);
  object.set_header(header.staying(true));
}

}  // namespace tenure::gc
