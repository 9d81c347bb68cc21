#pragma once

#include <algorithm>
#include <vector>

#include "telemetry/events.hpp"

namespace tenure {

/// Passes each event to every sink.
class EventStream final : public EventSink {
 public:
  /// Only before the first event.
  void add(EventSink& sink) { sinks_.push_back(&sink); }

  void on_collection(const CollectionEvent& event) override {
    for (EventSink* sink : sinks_) sink->on_collection(event);
  }
  void on_delay(const DelayEvent& event) override {
    for (EventSink* sink : sinks_) sink->on_delay(event);
  }
  void on_summary(const DelaySummary& summary) override {
    for (EventSink* sink : sinks_) sink->on_summary(summary);
  }
  void on_allocation(const AllocationEvent& event) override {
    for (EventSink* sink : sinks_) sink->on_allocation(event);
  }
  void on_out_of_memory(const OutOfMemoryEvent& event) override {
    for (EventSink* sink : sinks_) sink->on_out_of_memory(event);
  }
  void on_census(const CensusEvent& event) override {
    for (EventSink* sink : sinks_) sink->on_census(event);
  }
  void on_live_data(const LiveDataEvent& event) override {
    for (EventSink* sink : sinks_) sink->on_live_data(event);
  }
  void on_holders(const HoldersEvent& event) override {
    for (EventSink* sink : sinks_) sink->on_holders(event);
  }
  [[nodiscard]] bool wants_samples() const override {
    return std::ranges::any_of(sinks_, &EventSink::wants_samples);
  }
  [[nodiscard]] bool wants_censuses() const override {
    return std::ranges::any_of(sinks_, &EventSink::wants_censuses);
  }
  void before_fork() override {
    for (EventSink* sink : sinks_) sink->before_fork();
  }
  void after_fork(bool in_child) override {
    for (EventSink* sink : sinks_) sink->after_fork(in_child);
  }

 private:
  std::vector<EventSink*> sinks_;
};

}  // namespace tenure
