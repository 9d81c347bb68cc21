#pragma once

#include <gtest/gtest.h>

#include <string>

#include "api/heap.hpp"
#include "collectors/concurrent/concurrent.hpp"
#include "collectors/regional/regional.hpp"
#include "support/heaps.hpp"

namespace tenure::test {

/// A heap whose concurrent work advances only when the test says so. What dies is poisoned.
class SteppedHeap : public ExactHeap {
 public:
  using Kind = gc::ConcurrentCycle::Kind;

  explicit SteppedHeap(const std::string& collector, const std::string& more = "")
      : ExactHeap{"--heap=32m --concurrent-workers=0 --poison --collector=" + collector + " " +
                  more} {}

  /// Runs the pause that starts a marking. Only `concurrent` has a choice of kind.
  void begin_marking(Kind kind = Kind::major) {
    finish_collection();  // The policies may have started one.
    blocking([&] {
      if (regional_ != nullptr) return regional_->start_marking("Test");
      concurrent_->request(kind, "Test");
      concurrent_->step(gc::never_stop);
    });
  }

  /// Has the next steps of `concurrent` run a cycle.
  void request(Kind kind) { concurrent_->request(kind, "Test"); }

  /// Does as little as a step can, and says whether anything is left.
  bool step_briefly() {
    return step(1, [] { return true; });
  }

  /// Runs `count` stages, and says whether any is left.
  bool step(int count = 1, gc::StopRequest should_stop = gc::never_stop) {
    bool is_done = false;
    blocking([&] {
      for (; count > 0 && !is_done; --count) {
        is_done = regional_ != nullptr
                      ? regional_->step(should_stop) == gc::OldCycle::Stage::done
                      : concurrent_->step(should_stop) == gc::ConcurrentCycle::Stage::done;
      }
    });
    return !is_done;
  }

  /// A root to what `make_object` returns, once that is old.
  template <class Make>
  auto make_old(Make make_object) {
    Root root = visit([&] { return Root{make_object()}; });
    for (int age = 0; age < 20; ++age) collect_young();
    EXPECT_FALSE(visit([&] { return is_young(root); }));
    return root;
  }

  [[nodiscard]] bool is_young(const void* object) const {
    return handle()->heap().is_young(gc::Object::with_payload(object));
  }

  [[nodiscard]] bool is_marked(const void* object) const {
    return handle()->heap().marks().test(gc::Object::with_payload(object).start());
  }

  /// Ends the marking, and checks the heap before and after a young collection.
  void finish_and_verify() {
    finish_collection();
    verify();
    collect_young();
    verify();
  }

 private:
  gc::RegionalCollector* regional_ = dynamic_cast<gc::RegionalCollector*>(&handle()->collector());
  gc::ConcurrentCollector* concurrent_ =
      dynamic_cast<gc::ConcurrentCollector*>(&handle()->collector());
};

/// Both collectors have this many stages after the pause that starts a marking.
inline constexpr int stage_count = 5;

}  // namespace tenure::test
