#pragma once

#include <atomic>
#include <functional>
#include <utility>

namespace tenure::gc {

enum class Errand : unsigned {
  explain_failure = 1,  ///< An allocation has just failed.
  find_holders = 2,
  collect = 4,
  trim = 8,
};

/// Work for the layers above, which a thread of the program does when it next allocates.
class Errands {
 public:
  /// Once, before any thread attaches.
  void set_runner(std::function<void(Errand)> runner) { runner_ = std::move(runner); }

  void run(Errand errand) const { runner_(errand); }

  /// Any thread may call it.
  void post(Errand errand) { posted_.fetch_or(static_cast<unsigned>(errand)); }
  /// Takes it back, and says whether no thread had begun it.
  [[nodiscard]] bool withdraw(Errand errand) {
    const auto bit = static_cast<unsigned>(errand);
    return (posted_.fetch_and(~bit) & bit) != 0;
  }

  void run_posted() {
    if (posted_.load(std::memory_order_relaxed) == 0) [[likely]]
      return;
    for (unsigned rest = posted_.exchange(0); rest != 0; rest &= rest - 1)
      run(Errand{rest & -rest});
  }

 private:
  std::function<void(Errand)> runner_;
  std::atomic<unsigned> posted_{0};
};

}  // namespace tenure::gc
