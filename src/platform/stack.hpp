#pragma once

#include <optional>

#include "base/address.hpp"
#include "base/function_ref.hpp"
#include "base/units.hpp"

namespace tenure::gc {

/// Visits the ranges of memory that may hold pointers.
using RangeVisitor = FunctionRef<void(Range)>;

/// Where a signal's handler finds all that the interrupted code held, apart from that code's
/// frames.
struct InterruptedState {
  Address registers = 0;  ///< Just below those frames, or 0 if they are not all in one place.
  Range call_arguments;   ///< Of a system call that goes on, since its result may replace one.
};

/// A thread's or a fiber's stack. It can be scanned while it is inside with_registers_saved().
class CallStack {
 public:
  explicit CallStack(Range memory) : memory_{memory}, deepest_{memory.end} {}

  /// A thread that `may_stray` switches to other stacks without a word. Throws std::bad_alloc.
  [[nodiscard]] static CallStack of_this_thread(bool may_stray = false);

  /// Pushes the registers, then runs `body` in frames that are never scanned.
  void with_registers_saved(FunctionRef<void()> body);

  /// The same, in a signal handler, which may be running on another stack. Returns false at once
  /// unless all that the thread holds can be found. Only a thread's own stack `may_be_read_whole`.
  [[nodiscard]] bool with_interrupted_frames(const InterruptedState& state, bool may_be_read_whole,
                                             FunctionRef<void()> body);

  /// Visits the part that was in use when the registers were saved.
  void scan(RangeVisitor visit) const;
  /// Where the registers were saved, if that was on another stack. scan() then visits all of this
  /// one, and none of that.
  [[nodiscard]] std::optional<Address> stray_depth() const;
  [[nodiscard]] Range memory() const { return memory_; }
  /// Only for its own thread, as it may learn that the stack has grown.
  [[nodiscard]] bool holds(Address frame);

 private:
  void record_depth_and_run(FunctionRef<void()> body);
  [[nodiscard]] Address lowest_used() const;

  Range memory_;
  Address deepest_;
  Range signal_frames_;  // What a signal's handler holds outside the part from `deepest_` on.
  void* fake_stack_ = nullptr;
  bool may_stray_ = false;
  bool grows_ = false;  // `memory_` is only as much as is known of it.
};

/// Zeroes the 2 KiB of stack below the caller's frame.
void wipe_returned_frames();

/// Reads a word that may belong to a running thread, or that a sanitizer may have fenced off.
[[nodiscard, gnu::no_sanitize_address, gnu::no_sanitize_thread]] inline Address peek(Address at) {
  return *pointer_at<const volatile Address>(at);
}

/// Visits the aligned words that lie wholly in `memory`, read in that way.
template <class Visit>
[[gnu::always_inline]] inline void for_each_word(Range memory, Visit visit) {
  for (Address at = round_up(memory.begin, word_bytes); at + word_bytes <= memory.end;
       at += word_bytes) {
    visit(peek(at));
  }
}

}  // namespace tenure::gc
