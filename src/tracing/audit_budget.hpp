#pragma once

#include <algorithm>
#include <cstddef>

#include "base/units.hpp"

namespace tenure::gc {

/// How far audits walk, in words read. While nothing is found, they take a few thousandths of the
/// time, beside savings of some milliseconds that let a small heap be walked to its end.
class AuditBudget {
 public:
  static constexpr std::size_t least_steps = 256;
  static constexpr std::size_t most_steps = 64 * KiB;
  static constexpr std::size_t most_savings = 16 * most_steps;
  static constexpr std::size_t bytes_per_step = 8 * KiB;
  static constexpr unsigned longest_watch = 64;
  /// More targets than leftovers would explain.
  static constexpr std::size_t many_targets = 64;

  /// Of a walk of the whole heap.
  struct Findings {
    std::size_t steps = 0;
    std::size_t targets = 0;
    bool has_new_target = false;
    bool has_certain_pointer = false;  ///< A slot, or in a type whose members are all known.
    bool followed_lead = false;        ///< A sample, which may be dead, was the reason for it.
  };

  void earn(std::size_t allocated_bytes) {
    earned_ = allocated_bytes / bytes_per_step;
    savings_ = std::min(most_savings, savings_ + earned_);
  }

  /// Whether the next audit walks the whole heap, with no probe first.
  [[nodiscard]] bool is_watching() const { return watches_left_ != 0; }
  /// Dead objects may point anywhere, so leads that keep coming to nothing are let be.
  [[nodiscard]] bool follows_leads() const { return false_leads_ < 2; }
  /// For the next probe. Savings are not spent on a heap whose end they would not reach.
  [[nodiscard]] std::size_t steps() const {
    return std::clamp(reached_the_end_ ? savings_ : earned_, least_steps, most_steps);
  }

  /// Before an old collection, which dwarfs it. It shows whether the heap has become small again.
  void grant_a_long_probe() {
    savings_ += most_steps;
    reached_the_end_ = true;
  }
  void after_probe(std::size_t steps, bool reached_the_end) {
    savings_ = saturating_subtract(savings_, steps);
    reached_the_end_ = reached_the_end;
  }

  /// A leftover word is new once, and costs a few whole walks. A program that links its objects by
  /// plain pointers keeps bringing news, and so is watched for ever longer.
  void after_whole_walk(const Findings& found) {
    if (watches_left_ != 0) --watches_left_;
    if (found.has_new_target) {
      watches_left_ = watch_ = std::min(4 * watch_, longest_watch);
    } else if (found.followed_lead && found.steps > most_steps) {
      ++false_leads_;
    }
    if (found.has_certain_pointer || found.targets >= many_targets) watches_left_ = longest_watch;
  }

 private:
  std::size_t savings_ = most_savings;
  std::size_t earned_ = 0;  // Since the last audit.
  bool reached_the_end_ = true;
  unsigned watch_ = 1;
  unsigned watches_left_ = 0;
  unsigned false_leads_ = 0;
};

}  // namespace tenure::gc
