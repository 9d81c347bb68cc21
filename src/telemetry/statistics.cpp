#include "telemetry/statistics.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tenure {
namespace {

std::uint64_t nanoseconds(Duration duration) {
  return static_cast<std::uint64_t>(std::max<Duration::rep>(duration.count(), 0));
}

bool matches(const NodeTraffic& traffic, int source, int target, int worker) {
  const auto is = [](int node, int wanted) { return wanted == TENURE_ANY_NODE || node == wanted; };
  return is(traffic.source_node, source) && is(traffic.target_node, target) &&
         is(traffic.worker_node, worker);
}

}  // namespace

void DurationHistogram::add(Duration duration) {
  const std::uint64_t value = std::min(nanoseconds(duration), (std::uint64_t{1} << max_bits) - 1);
  const auto dropped_bits = static_cast<unsigned>(std::bit_width(value >> (precision_bits + 1)));
  ++counts_[(std::size_t{dropped_bits} << precision_bits) + (value >> dropped_bits)];
  ++total_;
}

Duration DurationHistogram::quantile(double share) const {
  const auto rank = static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(total_)));
  std::size_t bucket = 0;
  for (std::uint64_t seen = counts_[0]; seen < rank;) seen += counts_[++bucket];
  const std::size_t dropped_bits = std::max<std::size_t>(bucket >> precision_bits, 1) - 1;
  const std::size_t kept = bucket - (dropped_bits << precision_bits);
  return Duration{((kept + 1) << dropped_bits) - 1};
}

void StatisticsSink::on_collection(const CollectionEvent& event) {
  const std::scoped_lock lock{mutex_};
  ++totals_.collections;
  switch (event.scope) {
    case Scope::young: ++totals_.young_collections; break;
    case Scope::mixed: ++totals_.mixed_collections; break;
    case Scope::old: ++totals_.old_collections; break;
    case Scope::full: ++totals_.full_collections; break;
  }
  for (const Phase& phase : event.phases) {
    if (phase.paused) add_pause(phase.duration);
  }
  totals_.gc_cpu_ns += nanoseconds(event.cpu.total());
  totals_.copied_bytes += event.work.copied_bytes;
  totals_.promoted_bytes += event.work.promoted_bytes;
  totals_.remembered_slots += event.work.remembered_slots;
  totals_.ephemeron_steps += event.work.ephemeron_steps;
  for (const NodeTraffic& traffic : event.traffic) add_traffic(traffic);
}

void StatisticsSink::on_delay(const DelayEvent& event) {
  const std::scoped_lock lock{mutex_};
  if (event.stalled > Duration{}) ++totals_.stall_count;
  totals_.total_stall_ns += nanoseconds(event.stalled);
  totals_.max_delay_ns = std::max(totals_.max_delay_ns, nanoseconds(event.duration));
  delays_.add(event.duration);
}

void StatisticsSink::on_pause(Duration duration) {
  const std::scoped_lock lock{mutex_};
  add_pause(duration);
}

void StatisticsSink::add_pause(Duration duration) {
  ++totals_.pause_count;
  totals_.total_pause_ns += nanoseconds(duration);
  totals_.max_pause_ns = std::max(totals_.max_pause_ns, nanoseconds(duration));
  pauses_.add(duration);
}

void StatisticsSink::add_traffic(const NodeTraffic& traffic) {
  const auto known = std::ranges::find_if(traffic_, [&](const NodeTraffic& route) {
    return matches(route, traffic.source_node, traffic.target_node, traffic.worker_node);
  });
  if (known == traffic_.end()) {
    traffic_.push_back(traffic);
  } else {
    known->bytes += traffic.bytes;
  }
}

tenure_statistics StatisticsSink::totals() const {
  const std::scoped_lock lock{mutex_};
  tenure_statistics totals = totals_;
  totals.p99_pause_ns = std::min(nanoseconds(pauses_.quantile(0.99)), totals.max_pause_ns);
  // A pause is counted once, however many threads it stops, so the two kinds are not pooled.
  totals.p99_delay_ns = std::max(
      totals.p99_pause_ns, std::min(nanoseconds(delays_.quantile(0.99)), totals.max_delay_ns));
  totals.max_delay_ns = std::max(totals.max_delay_ns, totals.max_pause_ns);
  return totals;
}

std::uint64_t StatisticsSink::relocated_bytes(int source, int target, int worker) const {
  const std::scoped_lock lock{mutex_};
  std::uint64_t bytes = 0;
  for (const NodeTraffic& route : traffic_) {
    if (matches(route, source, target, worker)) bytes += route.bytes;
  }
  return bytes;
}

}  // namespace tenure
