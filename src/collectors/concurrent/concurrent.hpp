#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/estimate.hpp"
#include "collectors/concurrent/concurrent_cycle.hpp"
#include "collectors/concurrent/pacer.hpp"
#include "platform/forgettable_mutex.hpp"
#include "runtime/collector.hpp"
#include "runtime/service.hpp"
#include "runtime/turn.hpp"

namespace tenure::gc {

/// `concurrent`: decides when cycles run, of which kind and on how many workers.
class ConcurrentCollector final : public Collector {
 public:
  using Kind = ConcurrentCycle::Kind;
  using Stage = ConcurrentCycle::Stage;

  explicit ConcurrentCollector(const CollectorParts& parts);

  [[nodiscard]] Reclaimed reclaim(Rung rung, const Need& need) override;
  void keep_pace() override;
  void collect(Effort effort, std::string_view why) override;
  void provoke(std::uint64_t count) override;
  void stay_idle() override;
  void end_idleness() override { turn_.unlock(); }
  void stop_threads() override { driver_.stop(); }
  void forget_threads() override;
  [[nodiscard]] Object locate(StoredRef stored) override { return parts_.healer.locate(stored); }
  [[nodiscard]] Object heal(Slot slot, StoredRef stored) override {
    return parts_.healer.heal(slot, stored);
  }
  void shade(std::span<const Overwrite> overwrites) override;

  /// Asks for a cycle that has not begun yet. A stronger request replaces a weaker one.
  void request(Kind kind, std::string_view why);
  /// Takes one step of the cycle under way, or else of the one asked for, or else of the head
  /// start. Returns the stage that it is at afterwards. With no background thread, a test can force
  /// any race this way.
  Stage step(StopRequest should_stop);

 private:
  struct Wish {
    Kind kind;
    std::string_view why;
  };
  /// What the pacer knows. Threads that allocate share it with the one that collects.
  struct History {
    Instant last_look = Clock::now();
    std::size_t taken_at_last_look = 0;
    bool has_stalled = false;  // Since that look.
    std::size_t taken_at_last_start = 0;
    Estimate bytes_per_second;
    Estimate minor_seconds_per_byte{0.5e-9};
    Estimate closing_seconds_per_byte{0.5e-9};
    Estimate major_seconds_per_byte{0.5e-9};
    std::optional<Kind> running;
    std::optional<Wish> wish;

    [[nodiscard]] Estimate& seconds_per_byte(Kind kind) {
      if (kind == Kind::closing) return closing_seconds_per_byte;
      return covers_old(kind) ? major_seconds_per_byte : minor_seconds_per_byte;
    }
  };

  [[nodiscard]] PacingSample sample(Kind kind);
  [[nodiscard]] Kind kind_due() const;
  [[nodiscard]] bool has_ended(std::uint64_t cycle, Kind kind) const;
  void wait_for_progress(FunctionRef<bool()> has_progressed);

  [[nodiscard]] std::optional<Wish> pending_wish();
  void begin(const Wish& wish);
  void advance(StopRequest should_stop);
  void end();
  void finish_cycle();
  void run(const Wish& wish);
  [[nodiscard]] Stage get_ahead(StopRequest should_stop);

  PageHeap& heap_;
  unsigned most_workers_;

  Turn turn_;  // Held while collecting. Guards what follows.
  ConcurrentParts parts_;
  std::optional<ConcurrentCycle> cycle_;
  unsigned workers_ = 1;
  Kind wish_served_ = Kind::minor;  // By that cycle.
  Instant began_;
  Duration cpu_ahead_{};  // What its report had before it began.

  ForgettableMutex history_mutex_;
  History history_;

  std::atomic<HeadStart> head_start_{HeadStart::none};
  std::atomic<bool> has_wish_{false};
  std::atomic<unsigned> stalled_threads_{0};
  std::atomic<std::uint64_t> cycles_begun_{0};  // They are numbered from 1.
  // By kind, the last cycle to have ended that was at least of that kind.
  std::array<std::atomic<std::uint64_t>, cycle_kind_count> last_ended_{};
  Signal progressed_;
  Service driver_;
};

}  // namespace tenure::gc
