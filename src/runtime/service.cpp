#include "runtime/service.hpp"

namespace tenure::gc {

bool Service::wake() {
  if (is_stopping()) return false;
  is_wanted_.store(true);
  if (!is_started_.load() && !start()) return false;
  changed_.notify();
  return true;
}

// A starter counts itself and then looks for a stop; stop() asks and then looks for starters. So no
// thread starts that stop() would not join.
bool Service::start() {
  starters_.fetch_add(1);
  bool has_thread = !is_stopping_.load();
  if (has_thread && !is_started_.exchange(true)) {
    has_thread = thread_.start(name_, [this] { serve(); });
    is_started_.store(has_thread);
  }
  starters_.fetch_sub(1);
  return has_thread;
}

void Service::stop() {
  is_stopping_.store(true);
  changed_.notify();
  for (Backoff backoff; starters_.load() != 0;) backoff.wait();
  thread_.join();
}

void Service::forget_thread() {
  ++forks_;
  thread_.forget();
  starters_.store(0);
  is_started_.store(false);
}

void Service::serve() {
  for (const unsigned forks_at_start = forks_; forks_ == forks_at_start;) {
    changed_.wait_until([&] { return is_stopping() || is_wanted_.exchange(false); }, period_);
    if (is_stopping()) return;
    work_();
  }
}

}  // namespace tenure::gc
