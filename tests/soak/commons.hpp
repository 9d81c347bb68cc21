#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "soak/objects.hpp"
#include "soak/random.hpp"

namespace tenure::soak {

/// The objects that all threads race on. No mirror can follow a race, so each use keeps a sum or a
/// seal that a lost update or a lost object would break.
class Commons {
 public:
  Commons();

  /// Puts an object where any thread may read its head, until it is overwritten.
  void post(Head* object, Random& random);
  /// Posts, reads, copies or weakly watches notices, with no lock.
  void use_notices(Random& random);
  /// Replaces a boxed number with its successor, by compare-and-swap.
  void count(Random& random);
  /// Moves a token from one place to another. In between, only this thread's stack holds it.
  void move_token(Random& random);
  /// Changes plain data in an object that moves, under a mutex inside it.
  void deposit(Random& random);

  /// Checks the sums, once no other thread is left.
  void audit() const;

 private:
  struct Token;
  struct Account;

  Root<Array<Slot>> notices_;
  Root<Array<Ref<Weak<Head>>>> watched_notices_;
  Root<Array<Ref<std::uint64_t>>> counters_;
  Root<Array<Ref<Token>>> places_;
  Root<Array<Ref<Account>>> accounts_;
  std::atomic<std::uint64_t> counted_{0};
  std::atomic<std::uint64_t> deposited_{0};
};

}  // namespace tenure::soak
