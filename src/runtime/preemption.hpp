// Stopping a thread without its help. A signal may stop it at any instruction of the program's
// code, the inline fast paths included, but never inside the library.
#pragma once

#include <atomic>

#include "runtime/mutator.hpp"

namespace tenure::gc {

/// Has every interrupted thread stop if it can. Later calls do nothing.
void enable_preemption();

/// Invariant library-is-whole: every entry point that takes a lock or reads a thread's masks makes
/// one of these first, and a thread is not preempted while it has one.
class InLibrary {
 public:
  InLibrary() : was_inside_{is_inside_} { enter(); }
  InLibrary(const InLibrary&) = delete;
  InLibrary& operator=(const InLibrary&) = delete;
  ~InLibrary() { set(was_inside_); }

  [[nodiscard]] static bool is_inside() { return is_inside_; }

 private:
  friend class InProgram;

  static void set(bool is_inside) {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    is_inside_ = is_inside;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  static void enter() {
    set(true);
    if (Mutator* mutator = Mutator::running(); mutator != nullptr && mutator->is_adrift())
        [[unlikely]] {
      mutator->rejoin();
    }
  }

  static constinit inline thread_local volatile bool is_inside_ TENURE_DETAIL_TLS_MODEL = false;

  bool was_inside_;
};

/// Undoes that, for a call from the library back to the program.
class InProgram {
 public:
  InProgram() { InLibrary::set(false); }
  InProgram(const InProgram&) = delete;
  InProgram& operator=(const InProgram&) = delete;
  ~InProgram() { InLibrary::enter(); }
};

}  // namespace tenure::gc
