#pragma once

#include <string_view>

#include "collectors/pauses.hpp"
#include "runtime/collector.hpp"
#include "runtime/turn.hpp"

namespace tenure::gc {

/// `serial` and `parallel`: young and full pauses, run by the thread that needs them.
class GenerationalCollector final : public Collector {
 public:
  explicit GenerationalCollector(const CollectorParts& parts);

  [[nodiscard]] Reclaimed reclaim(Rung rung, const Need& need) override;
  void collect(Effort effort, std::string_view why) override;
  void provoke(std::uint64_t count) override;
  void stay_idle() override { turn_.lock(); }
  void end_idleness() override { turn_.unlock(); }
  void forget_threads() override { turn_.forget_others(true); }

 private:
  void collect_young(std::string_view why);
  void collect_full(std::string_view why, bool is_thorough);
  void run(Cycle cycle, FunctionRef<void(const WorldStopped&, Cycle&)> collect);

  Allowance& allowance_;
  Journal& journal_;
  bool is_serial_;
  Turn turn_;  // Guards what follows.
  Pauses pauses_;
};

}  // namespace tenure::gc
