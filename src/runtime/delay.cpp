#include "runtime/delay.hpp"

#include <algorithm>
#include <cerrno>
#include <numeric>
#include <span>
#include <utility>

#include "base/cancellation.hpp"
#include "heap/object.hpp"
#include "heap/page.hpp"

namespace tenure::gc {
namespace {

// Waking a thread can take this long, so less would be reported with every pause.
constexpr Duration least_reported_delay = std::chrono::microseconds{250};

constinit thread_local Delay* present_delay = nullptr;

const char* page_kind_for(std::size_t bytes) {
  return bytes > max_medium_bytes ? "Large" : bytes > max_small_bytes ? "Medium" : "Small";
}

}  // namespace

Delay::Delay(DelayLog log, DelayCause cause, std::size_t bytes)
    : log_{log},
      cause_{cause},
      bytes_{bytes},
      outer_{std::exchange(present_delay, this)},
      start_{log.world.pause_clock().read()} {}

void Delay::note_stall(DelayCause cause) {
  cause_ = cause;
  is_stalled_ = must_report_ = true;
}

Delay::~Delay() {
  present_delay = outer_;
  const PauseClock::Reading end = log_.world.pause_clock().read();
  const Duration unpaused = end.unpaused_since(start_);
  const bool is_long = unpaused >= least_reported_delay || end.pauses - start_.pauses > 1;
  if (outer_ != nullptr || !(is_long || must_report_)) return;

  spent_on(cause_) += unpaused - std::reduce(spent_.begin(), spent_.end());
  if (is_stalled_) spent_on(cause_) += std::exchange(spent_on(DelayCause::queue), {});
  const std::span stalls = std::span{spent_}.subspan(static_cast<std::size_t>(first_stall_cause));
  Duration stalled = std::reduce(stalls.begin(), stalls.end());
  if (stalled < least_reported_delay && !must_report_) stalled = {};
  const auto longest = &*std::ranges::max_element(stalls) - spent_.data();
  const DelayCause cause = stalled > Duration{} ? static_cast<DelayCause>(longest) : cause_;

  const int programs_error = errno;
  const CancellationDeferred deferred;
  log_.events.on_delay(
      {start_.time, end.time - start_.time, stalled, cause, bytes_, page_kind_for(bytes_)});
  errno = programs_error;
}

Delay::Part::Part(DelayCause cause) : delay_{present_delay}, cause_{cause} {
  if (delay_ != nullptr) start_ = delay_->log_.world.pause_clock().read();
}

Delay::Part::~Part() {
  if (delay_ == nullptr) return;
  delay_->spent_on(cause_) += delay_->log_.world.pause_clock().read().unpaused_since(start_);
}

void Delay::Part::insist() const {
  if (delay_ != nullptr) delay_->must_report_ = true;
}

}  // namespace tenure::gc
