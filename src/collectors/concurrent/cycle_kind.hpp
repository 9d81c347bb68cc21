#pragma once

#include <cstddef>

namespace tenure::gc {

/// The cycles of `concurrent`. Each serves a wish for any that comes before it.
enum class CycleKind {
  minor,
  opening,  ///< A minor one that begins a head start: the old generation is marked between cycles.
  closing,  ///< A major one that takes up the head start, and so has little left to mark.
  major,    ///< It marks from nothing, and so measures the live data exactly.
  thorough,
};
constexpr std::size_t cycle_kind_count = 5;

[[nodiscard]] constexpr bool covers_old(CycleKind kind) { return kind >= CycleKind::closing; }

enum class HeadStart { none, under_way, complete };

struct CycleOutlook {
  HeadStart head_start = HeadStart::none;
  bool old_is_due = false;
  bool minors_pay = true;     ///< Otherwise so much survives that they only hold up a major one.
  bool may_get_ahead = true;  ///< There is a thread for it, and an inexact measure will do.
};

/// The kind that pacing calls for.
[[nodiscard]] constexpr CycleKind kind_due(const CycleOutlook& now) {
  if (now.head_start != HeadStart::none) {
    const bool goes_on = now.head_start == HeadStart::under_way && now.minors_pay;
    return goes_on ? CycleKind::minor : CycleKind::closing;
  }
  if (!now.minors_pay) return CycleKind::major;
  if (!now.old_is_due) return CycleKind::minor;
  return now.may_get_ahead ? CycleKind::opening : CycleKind::major;
}

/// The kind to run next for a wish. If that is a lesser major one, the wish still stands.
[[nodiscard]] constexpr CycleKind kind_for(CycleKind wish, HeadStart head_start) {
  if (head_start == HeadStart::none) return wish == CycleKind::closing ? CycleKind::minor : wish;
  return covers_old(wish) ? CycleKind::closing : CycleKind::minor;
}

}  // namespace tenure::gc
