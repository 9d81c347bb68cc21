#include "runtime/preemption.hpp"

#include "platform/interrupts.hpp"

namespace tenure::gc {
namespace {

// A thread that declines goes on, and is interrupted again if it has not stopped by itself.
void stop_if_possible(Interruption& interruption) {
  Mutator* mutator = Mutator::running();
  const bool has_stopped =
      mutator != nullptr && !InLibrary::is_inside() && mutator->stop_for(interruption);
  if (!has_stopped) interruption.finish_call([] {});
}

}  // namespace

void enable_preemption() {
  [[maybe_unused]] static const bool is_enabled = (set_interrupt_handler(&stop_if_possible), true);
}

}  // namespace tenure::gc
