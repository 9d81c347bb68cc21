#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "base/units.hpp"
#include "heap/spaces.hpp"
#include "tracing/audit_budget.hpp"
#include "tracing/unlisted.hpp"

namespace tenure::gc {

/// Looks for the references that types do not list: forgotten slots, and plain pointers into the
/// heap. No barrier sees those, so before anything moves or is freed, a *probe* walks from the
/// roots as far as its budget allows. The targets are then held as if a stack pointed at them. No
/// word is changed, so one that only looks like a reference does no harm.
///
/// Invariant found-means-all: a probe that finds a new target is followed by a walk of the whole
/// heap, and only such a walk lets a target go.
class Audit {
 public:
  Audit(HeapView view, const Spaces& spaces, Finalizers& finalizers)
      : view_{view}, spaces_{spaces}, finalizers_{finalizers} {}

  /// False while no type leaves room for doubt.
  [[nodiscard]] static bool is_needed() { return DoubtfulTypes::end() != 0; }

  /// The roots' candidates, and the targets of unlisted references. Logs must have been flushed and
  /// areas retired. Above Rung::young, a trace of both generations must be about to start.
  [[nodiscard]] List<Address> candidates(RootScan& roots, Rung rung);
  /// The objects that hold those.
  [[nodiscard]] List<Object> held(RootScan& roots, Rung rung) {
    return roots.holders_of(candidates(roots, rung));
  }

 private:
  struct Culprit {
    const Type* type = nullptr;
    std::optional<std::size_t> offset;
    const char* problem = nullptr;
  };
  struct Suspicion {
    bool is_lasting = false;  ///< Of a type, whatever its objects hold now.
    bool has_lead = false;
  };

  [[nodiscard]] Suspicion examine_types();
  [[nodiscard]] bool examine_sample(std::size_t type_index);
  [[nodiscard]] bool probe(RootScan& roots, List<Address>& candidates);
  void walk_all(RootScan& roots, List<Address>& candidates, Rung rung, Suspicion suspicion);
  [[nodiscard]] bool is_news(const Unlisted& reference) const;
  void forget_unlisted_slots();
  void warn_of_cost();

  HeapView view_;
  const Spaces& spaces_;
  Finalizers& finalizers_;
  AuditBudget budget_;
  std::size_t taken_bytes_ = 0;  // By threads, up to the last audit.
  List<Address> targets_;        // In order. They are held, so their addresses last.
  bool has_met_slots_ = false;
  Culprit culprit_;  // The latest.
  bool has_warned_ = false;
};

}  // namespace tenure::gc
