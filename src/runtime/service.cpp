#include "runtime/service.hpp"

namespace tenure::gc {

bool Service::wake() {
  if (is_stopping()) return false;
  is_wanted_.store(true);
  if (!is_started_.exchange(true) && !thread_.start(name_, [this] { serve(); })) {
    is_started_.store(false);
    return false;
  }
  changed_.notify();
  return true;
}

void Service::stop() {
  is_stopping_.store(true);
  changed_.notify();
  thread_.join();
}

void Service::forget_thread() {
  thread_.forget();
  is_started_.store(false);
}

void Service::serve() {
  for (;;) {
    changed_.wait_until([&] { return is_stopping() || is_wanted_.exchange(false); }, period_);
    if (is_stopping()) return;
    work_();
  }
}

}  // namespace tenure::gc
