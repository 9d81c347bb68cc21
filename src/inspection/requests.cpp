#include "inspection/requests.hpp"

#include <stdexcept>
#include <utility>

#include "inspection/look.hpp"
#include "telemetry/metrics.hpp"

namespace tenure::inspection {
namespace {

void insist(bool condition, const char* complaint) {
  if (!condition) throw std::runtime_error{complaint};
}

void send_summary(Subject& subject, std::size_t heap_count, Outbox& outbox) {
  const Plan& plan = subject.runtime().plan();
  const tenure_statistics statistics = subject.runtime().statistics();
  outbox.add(wire::Kind::statistics, std::as_bytes(std::span{&statistics, 1}), heap_count,
             subject.recorder().is_recording() ? 1 : 0);
  outbox.add(wire::Kind::collector, collector_name(plan.collector));
  outbox.add(wire::Kind::collector_reason, plan.reasons.collector);
  outbox.add(wire::Kind::limit_reason, plan.reasons.max_heap);
}

}  // namespace

void carry_out(const wire::Request& request, RawDescriptor file, Subject& subject,
               std::size_t heap_count, Outbox& outbox) {
  Runtime& runtime = subject.runtime();
  FlightRecorder& recorder = subject.recorder();
  const Duration time{request.nanoseconds};
  switch (request.verb) {
    using enum wire::Verb;
    case summary: return send_summary(subject, heap_count, outbox);
    case metrics:
      return outbox.add(
          wire::Kind::metrics,
          format_metrics(runtime.statistics(), collector_name(runtime.plan().collector)));
    case watch: return subject.watch(time);
    case keep_watching: return;
    case look:
    case look_at_contents: return send_look(subject, request.verb == look_at_contents, outbox);
    case start_recording:
      insist(!recorder.is_recording(), "it is recording already; --stop-recording ends that");
      insist(file.is_open(), "it has no descriptor left for the file");
      return recorder.start(
          {.file = {}, .duration = time > Duration{} ? std::optional{time} : std::nullopt},
          std::move(file));
    case stop_recording:
      insist(recorder.is_recording(), "it is not recording");
      return recorder.stop();
    case collect:
    case trim:
      return insist(subject.collect(request.verb == trim ? Effort::trim : Effort::full),
                    "this program has one thread, and counts on being collected only while it "
                    "allocates, which it is not doing");
  }
  insist(false, "it does not know that request");
}

}  // namespace tenure::inspection
