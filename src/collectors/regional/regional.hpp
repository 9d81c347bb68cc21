#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string_view>

#include "base/list.hpp"
#include "collectors/pauses.hpp"
#include "collectors/regional/old_cycle.hpp"
#include "collectors/regional/pause_model.hpp"
#include "runtime/collector.hpp"
#include "runtime/service.hpp"
#include "runtime/turn.hpp"

namespace tenure::gc {

/// `regional`: young pauses sized to a goal, an old generation marked beside the program, and mixed
/// pauses that evacuate its sparsest pages. A full compaction is the last resort, unless it
/// fits in the goal and young pauses cost more.
class RegionalCollector final : public Collector {
 public:
  explicit RegionalCollector(const CollectorParts& parts);

  [[nodiscard]] Reclaimed reclaim(Rung rung, const Need& need) override;
  void collect(Effort effort, std::string_view why) override;
  void provoke(std::uint64_t count) override;
  void stay_idle() override;
  void end_idleness() override { turn_.unlock(); }
  void stop_threads() override { marking_thread_.stop(); }
  void forget_threads() override;
  void shade(std::span<const Overwrite> overwrites) override;
  void note_remembered(std::size_t slots) override;

  /// Runs a young pause that starts a marking, unless one is under way.
  void start_marking(std::string_view why);
  /// Takes one step of the marking, and returns the stage that it is at afterwards. With no
  /// background thread, a test can force any race this way.
  OldCycle::Stage step(StopRequest should_stop);

 private:
  void work_beside_program();
  [[nodiscard]] bool is_wanted_for_a_pause() const;
  [[nodiscard]] bool has_many_slots() const {
    return slots_left_.load(std::memory_order_relaxed) < 0;
  }
  void empty_remembered_set_if_full();
  void make_way(Duration at_least = {});
  void empty_nursery(std::string_view why);
  void go_on_mixing(std::string_view why, Instant start);
  void reclaim_old(const Need& need);
  void collect_old_in_turns(std::string_view why);
  [[nodiscard]] bool marking_is_due() const;
  [[nodiscard]] bool full_is_cheaper() const;
  /// `spent` is how much of the goal the pauses just before it have used.
  void collect_young(std::string_view why, bool starts_marking, Duration spent = {});
  [[nodiscard]] List<Page*> choose_old_pages(Seconds goal, std::size_t nursery_bytes,
                                             double& units);
  void drop_spent_candidates();
  void grant_nursery();
  void grant_slots();
  void collect_full(std::string_view why, bool is_thorough);
  void advance(StopRequest should_stop, bool is_awaited = false);
  bool hurry_marking(StopRequest should_stop);

  const CollectorParts parts_;
  Turn turn_;              // Guards what follows.
  Instant hurried_until_;  // When a thread last ran a marking, admitting no pause.
  Pauses pauses_;
  PauseModel model_;
  std::optional<OldCycle> marking_;
  std::uint64_t markings_begun_ = 0;
  std::unique_ptr<CandidateSets> candidates_;  // Ready for mixed pauses.
  bool lacked_room_ = false;  // The last pause had time for more of the candidates.
  int fruitless_pauses_ = 0;  // In a row, that had room for none.
  std::size_t taken_at_last_pause_ = 0;
  std::atomic<std::ptrdiff_t> slots_left_{
      0};  // That the next pause has time for. Stores count it down.
  Service marking_thread_;
};

}  // namespace tenure::gc
