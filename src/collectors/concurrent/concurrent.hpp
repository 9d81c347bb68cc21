#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/estimate.hpp"
#include "collectors/concurrent/concurrent_cycle.hpp"
#include "collectors/concurrent/pacer.hpp"
#include "collectors/sizer.hpp"
#include "runtime/collector.hpp"
#include "runtime/service.hpp"
#include "runtime/turn.hpp"

namespace tenure::gc {

/// `concurrent`: decides when cycles run, of which kind and on how many workers, and holds back the
/// allocations that outrun them.
class ConcurrentCollector final : public Collector {
 public:
  using Kind = ConcurrentCycle::Kind;
  using Stage = ConcurrentCycle::Stage;

  explicit ConcurrentCollector(Runtime& runtime);

  [[nodiscard]] bool make_room(Shortage& shortage) override;
  void collect(Effort effort, std::string_view why) override;
  void provoke(std::uint64_t count) override;
  void when_idle(FunctionRef<void()> body) override;
  [[nodiscard]] std::size_t capacity_bytes() const override { return sizer_.capacity(); }
  void stop_threads() override { driver_.stop(); }
  void forget_threads() override;
  [[nodiscard]] Object locate(StoredRef stored) override { return parts_.healer.locate(stored); }
  [[nodiscard]] Object heal(Slot slot, StoredRef stored) override {
    return parts_.healer.heal(slot, stored);
  }
  void shade(std::span<const Overwrite> overwrites) override;

  /// Asks for a cycle that has not begun yet. A stronger request replaces a weaker one.
  void request(Kind kind, std::string_view why);
  /// Takes one step of the cycle under way, or else of the one asked for, and returns the stage
  /// that it is at afterwards. With no background thread, a test can force any race this way.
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
    Estimate major_seconds_per_byte{0.5e-9};
    OldTrigger trigger;
    std::optional<Kind> running;
    std::optional<Wish> wish;
  };

  void pace();
  [[nodiscard]] PacingSample sample(Kind kind) const;
  [[nodiscard]] Kind kind_due() const;
  [[nodiscard]] bool stall(Shortage& shortage);
  [[nodiscard]] bool has_room_for(const Request& request) const;
  [[nodiscard]] bool has_had_last_resort(const Shortage& shortage) const;
  [[nodiscard]] bool may_wait(Shortage& shortage, bool is_unchanged);
  [[nodiscard]] bool wait_for_room(const Shortage& shortage);
  void wait_for_progress(FunctionRef<bool()> has_progressed);
  void end_stall(const Request& request, Instant start);
  void allow_next_step();

  [[nodiscard]] std::optional<Wish> pending_wish();
  void begin(const Wish& wish);
  void advance(StopRequest should_stop);
  void end();
  void finish_cycle();

  Runtime& runtime_;
  PageHeap& heap_;
  unsigned most_workers_;
  Sizer sizer_;

  Turn turn_;  // Held while collecting. Guards what follows.
  ConcurrentParts parts_;
  std::optional<ConcurrentCycle> cycle_;
  unsigned workers_ = 1;
  Effort fit_ = Effort::young;

  Turn history_turn_;
  History history_;

  Turn stalled_;  // The queue of allocations that wait for memory.
  std::atomic<std::uint64_t> cycles_begun_{0};
  std::atomic<std::uint64_t> cycles_ended_{0};
  std::atomic<std::uint64_t> last_thorough_{0};  // Cycles are numbered from 1.
  std::atomic<std::size_t> kept_by_thorough_{0};
  std::atomic<std::size_t> taken_before_thorough_{0};
  Signal progressed_;
  Service driver_;
};

}  // namespace tenure::gc
