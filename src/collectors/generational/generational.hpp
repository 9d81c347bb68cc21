#pragma once

#include <string_view>

#include "collectors/pauses.hpp"
#include "runtime/collector.hpp"
#include "runtime/turn.hpp"

namespace tenure::gc {

/// `serial` and `parallel`: young and full pauses, run by the thread that needs them.
class GenerationalCollector final : public Collector {
 public:
  explicit GenerationalCollector(Runtime& runtime);

  [[nodiscard]] bool make_room(Shortage& shortage) override;
  void collect(Effort effort, std::string_view why) override;
  void provoke(std::uint64_t count) override;
  void when_idle(FunctionRef<void()> body) override;
  [[nodiscard]] std::size_t capacity_bytes() const override { return pauses_.sizer().capacity(); }
  void forget_threads() override;

 private:
  [[nodiscard]] bool empty_nursery(Shortage& shortage);
  void collect_young(std::string_view why);
  void collect_full(std::string_view why, bool is_thorough, Effort fit = Effort::young);
  [[nodiscard]] bool old_is_due() const { return trigger_.is_due(pauses_.sizer().old_sample()); }

  Runtime& runtime_;
  bool is_serial_;
  Turn turn_;  // Guards what follows.
  Pauses pauses_;
  OldTrigger trigger_;
};

}  // namespace tenure::gc
