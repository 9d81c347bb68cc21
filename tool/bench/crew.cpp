#include "bench/crew.hpp"

#include <tenure/cpp/threads.hpp>
#include <utility>

namespace tenure::tool {

Crew::~Crew() {
  request_stop();
  wait_for_threads();
}

void Crew::start(std::function<void()> job) {
  threads_.emplace_back([this, job = std::move(job)] {
    try {
      const Attach attached{heap_};
      job();
    } catch (...) {
      if (!has_failed_.test_and_set()) failure_ = std::current_exception();
      request_stop();
    }
  });
}

void Crew::join() {
  wait_for_threads();
  if (failure_) std::rethrow_exception(failure_);
}

void Crew::request_stop() {
  should_stop_ = true;
  should_stop_.notify_all();
}

void Crew::sleep_until_stop() const {
  blocking([this] { should_stop_.wait(false); });
}

void Crew::wait_for_threads() {
  blocking([this] {
    for (std::thread& thread : threads_) thread.join();
  });
  threads_.clear();
}

void nap(Seconds duration) {
  blocking([duration] { std::this_thread::sleep_for(duration); });
}

}  // namespace tenure::tool
