#include "tracing/audit_walk.hpp"

#include <utility>

namespace tenure::gc {
namespace {

// Finding the object around an address can mean stepping over its neighbours.
constexpr std::size_t steps_per_look_up = 8;

}  // namespace

AuditWalk::AuditWalk(HeapView view, Finalizers& finalizers, Extent extent, RootScan& roots,
                     UnlistedVisitor visit)
    : view_{view},
      finalizers_{finalizers},
      extent_{extent},
      follower_{*this, visit},
      finder_{view, roots.oldest(), follower_} {
  if (!can_afford(ScannedBlocks::of_process().bytes() / word_bytes)) return;
  blocks_ = roots.read_blocks(Coverage::all);
  follow_all(is_young_only() ? blocks_.all() : blocks_.roots());
  roots.precise().for_each_run([&](Range slots, auto) { follow_all(slots); });
  view_.heap.remembered().blanks().look([](Address) {});  // Invariant blank-is-watched.
  if (!is_young_only()) return;
  for (const Page* page : view_.heap.pages(Generation::old)) {
    if (is_within_limit()) add_remembered_slots(*page);
  }
}

AuditWalk::~AuditWalk() {
  for (const Object object : reached_) object.set_header(object.header().staying(false));
}

void AuditWalk::Follower::operator()(const Unlisted& reference) const {
  if (walk.covers(reference.target.start())) walk.reach(reference.target);
  visit(reference);
}

void AuditWalk::add_candidates(std::span<const Address> candidates) {
  for (const Address address : candidates) {
    if (covers(address) && is_within_limit()) look_up(address);
  }
}

void AuditWalk::add_remembered_slots(const Page& page) {
  view_.heap.remembered().for_each_run(page, [&](Range slots) {
    steps_ += steps_per_look_up;  // They are far apart, and cold.
    follow_all(slots);
  });
}

bool AuditWalk::keep_all() {
  return drain() && finalizers_.all_of_young([&](Slot slot) {
    follow_all(Range::sized(slot.address(), word_bytes));
    return drain();
  });
}

List<Address> AuditWalk::judge_the_dead() {
  follows_keys_ = false;
  drain();
  for (const auto& [key, ephemerons] : std::exchange(waiting_, {})) {
    for (const EphemeronObject ephemeron : ephemerons) {
      ephemeron.key().store(armed_null);
      ephemeron.value().store(armed_null);
    }
  }

  follows_keys_ = true;  // A finalizer finds what its object reaches as it was, weak or not.
  List<Address> keys;
  const auto revive = [&](const Finalizers::Entries& dead) {
    const std::size_t living = reached_.size();
    for (const Finalizers::Entry& entry : dead) follow(entry.slot());
    drain();
    std::size_t bytes = 0;
    for (const Object object : std::span{reached_}.subspan(living)) {
      bytes += object.size();
      if (!object.type().is_ephemeron) continue;
      if (const Object key = target_of(EphemeronObject{object}.key())) keys.push_back(key.start());
    }
    return bytes;
  };
  finalizers_.review(Generation::old, {[&](Slot slot) { return leads_to_the_dead(slot); }, revive});
  finalizers_.end_review();
  return keys;
}

Object AuditWalk::target_of(Slot slot) const {
  const StoredRef stored = slot.load();
  return stored.is_reference() ? view_.collector.locate(stored) : Object{};
}

bool AuditWalk::leads_to_the_dead(Slot slot) const {
  const Object target = target_of(slot);
  return target && !target.header().stays();
}

bool AuditWalk::drain() {
  while (opened_ < reached_.size() && is_within_limit()) open(reached_[opened_++]);
  return is_within_limit();
}

void AuditWalk::open(Object object) {
  const Type& type = object.type();
  const bool has_long_run =
      type.element_bytes != 0 && (type.doubtful_words != 0 || object.header().has_slots());
  if (!can_afford(2 + (type.fixed_bytes + (has_long_run ? object.elements(type).size() : 0)) /
                          word_bytes))
    return;
  if (!waiting_.empty()) release_values(object);
  if (type.is_ephemeron && !follows_keys_) return await_key(EphemeronObject{object});
  view_.heap.for_each_written_slot(object, [&](Slot slot) { follow(slot); });
  if (blocks_.has_owners()) follow_all(blocks_.claim(object));
  finder_.look_in(object, type.doubtful_words);
}

// A value is reached only by way of its key, which it may well point at.
void AuditWalk::await_key(EphemeronObject ephemeron) {
  if (!leads_to_the_dead(ephemeron.key())) return follow(ephemeron.value());
  waiting_[target_of(ephemeron.key()).start()].push_back(ephemeron);
}

void AuditWalk::release_values(Object key) {
  const auto entry = waiting_.extract(key.start());
  if (!entry) return;
  for (const EphemeronObject ephemeron : entry.mapped()) follow(ephemeron.value());
}

void AuditWalk::follow_all(Range slots) {
  if (can_afford(slots.size() / word_bytes)) for_each_slot(slots, [&](Slot slot) { follow(slot); });
}

void AuditWalk::follow(Slot slot) {
  const Object place = target_of(slot);
  if (!place || !covers(place.start())) return;
  place.apparent_header().is_stamped() ? reach(place) : look_up(place.start());
}

void AuditWalk::look_up(Address address) {
  steps_ += steps_per_look_up;
  if (const Object object = view_.heap.object_at(address)) reach(object);
}

void AuditWalk::reach(Object object) {
  const Header header = object.header();
  if (header.stays()) return;
  reached_.push_back(object);
  object.set_header(header.staying(true));
}

}  // namespace tenure::gc
