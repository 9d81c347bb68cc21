#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "config/plan.hpp"
#include "tracing/audit_policy.hpp"
#include "tracing/audit_walk.hpp"

namespace tenure::gc {

/// Finds the references that types do not list: forgotten slots, and plain pointers into the heap.
/// No barrier sees those, so a pause looks for them before anything moves or is freed. Their
/// targets are then held as if a stack pointed at them. No word is changed, so one that only looks
/// like a reference does no harm.
///
/// Invariant none-unread: an audit reads every doubtful object that the program can still reach.
///
/// Logs must have been flushed, and areas retired.
class Audit {
 public:
  /// The roots' candidates, which an audit asks for only if it walks.
  using Candidates = FunctionRef<List<Address>()>;

  Audit(HeapView view, const Plan& plan, Workers& workers, Finalizers& finalizers);

  /// Whether there can be anything to find.
  [[nodiscard]] bool is_needed() const { return is_on_ && view_.heap.has_had_doubtful(); }

  /// The targets among the generations that `roots` covers, before a trace. If that is to judge the
  /// old generation, the references of dead objects are left out.
  [[nodiscard]] List<Address> targets(RootScan& roots, Generation judged, Candidates candidates);
  /// The objects behind those and the roots' candidates.
  [[nodiscard]] List<Object> held(RootScan& roots, Generation judged);
  /// Between a trace and the moving of what it found, when the remembered set is not complete.
  [[nodiscard]] List<Address> targets_after_trace(const RootScan& roots);

 private:
  struct Pages {
    List<Page*> pages;
    std::size_t bytes = 0;
  };
  /// What a search or a walk has come across.
  struct Finds {
    List<Address> targets;
    std::optional<Unlisted> example;

    void add(const Unlisted& reference);
    void add(const Finds& more);
  };

  [[nodiscard]] Pages doubtful_pages(Generation generation) const;
  [[nodiscard]] Finds find_in_young(RootScan& roots, Candidates candidates, const Finds& in_old);
  [[nodiscard]] Finds search(const Pages& pages, Generation oldest);
  [[nodiscard]] std::optional<Finds> walk(RootScan& roots, AuditWalk::Extent extent,
                                          std::span<const Address> candidates);
  void forget_unlisted_slots(const Page& page) const;
  void warn_of_walks(const Unlisted& reference);
  void warn_of_searches(const Pages& pages);

  HeapView view_;
  Workers& workers_;
  Finalizers& finalizers_;
  bool is_on_;
  unsigned most_workers_;
  std::size_t bytes_worth_a_warning_;
  AuditPolicy policy_;
  bool has_warned_ = false;
};

}  // namespace tenure::gc
