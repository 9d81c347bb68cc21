#include "tracing/audit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/report.hpp"
#include "tracing/page_search.hpp"

namespace tenure::gc {
namespace {

// Waking a worker takes about as long as searching this much.
constexpr std::size_t bytes_per_worker = 512 * KiB;
constexpr std::size_t searched_bytes_per_second = 8 * GiB;  // By one worker.

// Some milliseconds.
constexpr std::size_t steps_worth_a_warning = MiB;

std::size_t bytes_worth_a_warning(const Plan& plan) {
  const bool is_concurrent = plan.collector == CollectorKind::concurrent;
  const Seconds tolerated = is_concurrent ? std::chrono::milliseconds{4} : plan.pause_goal / 2;
  return scale(searched_bytes_per_second * plan.parallel_workers, tolerated.count());
}

const char* problem_with(const Unlisted& reference) {
  if (reference.is_slot) return "is a slot that `references` or `slot_offsets` does not list";
  return reference.target == reference.holder
             ? "points into its own object, whose type lets it move"
             : "is a plain pointer to a heap object, where a slot belongs";
}

List<Address> joined(List<Address> some, std::span<const Address> more) {
  some.insert(some.end(), more.begin(), more.end());
  return some;
}

}  // namespace

// Many objects in a row may point at one, such as their owner.
void Audit::Finds::add(const Unlisted& reference) {
  const Address start = reference.target.start();
  if (targets.empty() || targets.back() != start) targets.push_back(start);
  example = reference;
}

void Audit::Finds::add(const Finds& more) {
  targets = joined(std::move(targets), more.targets);
  if (more.example) example = more.example;
}

Audit::Audit(HeapView view, const Plan& plan, Workers& workers, Finalizers& finalizers)
    : view_{view},
      workers_{workers},
      finalizers_{finalizers},
      is_on_{plan.checks.audit},
      most_workers_{plan.parallel_workers},
      bytes_worth_a_warning_{bytes_worth_a_warning(plan)} {}

List<Object> Audit::held(RootScan& roots, Generation judged) {
  List<Address> candidates = roots.candidates();
  const List<Address> unlisted = targets(roots, judged, [&] { return candidates; });
  return roots.holders_of(joined(std::move(candidates), unlisted));
}

List<Address> Audit::targets(RootScan& roots, Generation judged, Candidates candidates) {
  if (!is_needed()) return {};
  Finds finds = search(doubtful_pages(Generation::old), roots.oldest());
  const auto must_walk_all = [&] { return judged == Generation::old && finds.example; };
  if (!must_walk_all()) finds.add(find_in_young(roots, candidates, finds));
  if (must_walk_all()) finds = *walk(roots, {Generation::old}, candidates());
  return std::move(finds.targets);
}

List<Address> Audit::targets_after_trace(const RootScan& roots) {
  Finds finds = search(doubtful_pages(Generation::old), roots.oldest());
  finds.add(search(doubtful_pages(Generation::young), roots.oldest()));
  return std::move(finds.targets);
}

Audit::Pages Audit::doubtful_pages(Generation generation) const {
  Pages found{view_.heap.pages(generation)};
  std::erase_if(found.pages, [](const Page* page) { return !page->has_doubtful; });
  for (const Page* page : found.pages)
    found.bytes += page->is_walkable ? page->range.size() : page->live_bytes;
  return found;
}

// The finds of a search are not taken, since most young objects are dead. They would keep all that
// they point at.
Audit::Finds Audit::find_in_young(RootScan& roots, Candidates candidates, const Finds& in_old) {
  const Pages young = doubtful_pages(Generation::young);
  if (young.pages.empty()) return {};
  const auto walk_young = [&](std::size_t most_steps) {
    std::optional<Finds> finds =
        walk(roots, {Generation::young, most_steps}, joined(candidates(), in_old.targets));
    finds ? policy_.after_walk_ended(finds->example.has_value()) : policy_.after_walk_gave_up();
    return finds;
  };
  if (const std::size_t most_steps = policy_.next_walk(young.bytes, most_workers_)) {
    if (std::optional<Finds> finds = walk_young(most_steps)) return std::move(*finds);
  }
  return search(young, roots.oldest()).example ? *walk_young(SIZE_MAX) : Finds{};
}

Audit::Finds Audit::search(const Pages& pages, Generation oldest) {
  Finds all;
  std::mutex mutex;
  const auto workers = static_cast<unsigned>(
      std::clamp<std::size_t>(pages.bytes / bytes_per_worker, 1, most_workers_));
  workers_.for_each_index(workers, pages.pages.size(), [&](std::size_t index) {
    Page& page = *pages.pages[index];
    Finds finds;
    const auto add = [&](const Unlisted& reference) { finds.add(reference); };
    page.has_doubtful = search_page(view_.heap, page, {view_, oldest, add});
    if (page.has_doubtful && !page.is_young()) forget_unlisted_slots(page);
    if (!finds.example) return;
    const std::scoped_lock lock{mutex};
    all.add(finds);
  });
  if (pages.bytes > bytes_worth_a_warning_ && !all.example) warn_of_searches(pages);
  return all;
}

// Empty if it gave up.
std::optional<Audit::Finds> Audit::walk(RootScan& roots, AuditWalk::Extent extent,
                                        std::span<const Address> candidates) {
  Finds finds;
  const auto add = [&](const Unlisted& reference) { finds.add(reference); };
  AuditWalk walk{view_, finalizers_, extent, roots, add};
  walk.add_candidates(candidates);
  if (extent.oldest == Generation::old) {
    const List<Address> keys = walk.judge_the_dead();
    finds.targets = joined(std::move(finds.targets), keys);
  } else if (!walk.keep_all()) {
    return std::nullopt;
  }
  if (finds.example && walk.steps() > steps_worth_a_warning) warn_of_walks(*finds.example);
  return finds;
}

// The barrier logs an unlisted slot like any other. But in a std::variant or a union it may be a
// number by the time that a collector would follow it.
void Audit::forget_unlisted_slots(const Page& page) const {
  view_.heap.remembered().forget_if(page.range, [&](Address word) {
    const Object holder = view_.heap.object_in(page, word);
    return holder && !is_listed(holder, word);
  });
}

void Audit::warn_of_walks(const Unlisted& reference) {
  if (std::exchange(has_warned_, true)) return;
  warn(text_of("pauses are long, since they walk the heap: a member at offset ", reference.offset,
               " of ", reference.holder.type().name, " ", problem_with(reference),
               "; if it is only data, declare `plain_data`"));
}

void Audit::warn_of_searches(const Pages& pages) {
  const Type* type = has_warned_ ? nullptr : commonest_doubtful_type(view_.heap, pages.pages);
  if (type == nullptr) return;
  has_warned_ = true;
  warn(text_of("pauses are long, since they search ", pages.bytes / MiB,
               " MiB of objects for pointers, mostly of type ", type->name,
               "; if its only references are the slots that it lists, declare `plain_data`"));
}

}  // namespace tenure::gc
