#include "platform/known_threads.hpp"

#include <memory>
#include <mutex>
#include <utility>

namespace tenure::gc {
namespace {
namespace known {

struct Entry {
  KnownThread thread;
  Entry* next = nullptr;
  Entry** link = nullptr;  // What points at it, while it is listed.
};

// A thread takes the mutex only while no pause would stop it, or for a pause of its own.
constinit std::mutex mutex;
constinit Entry* first = nullptr;
constinit thread_local Entry own;
constinit thread_local bool was_ever_listed = false;

void list_own() {
  own.next = std::exchange(first, &own);
  own.link = &first;
  if (own.next != nullptr) own.next->link = &own.next;
}

}  // namespace known
}  // namespace

void remember_this_thread(const OwnState& own_state) {
  if (known::was_ever_listed) return;
  const std::scoped_lock lock{known::mutex};
  known::own.thread = {pthread_self(), own_state};
  known::list_own();
  known::was_ever_listed = true;
}

void forget_this_thread() {
  known::Entry& own = known::own;
  const std::scoped_lock lock{known::mutex};
  if (own.link == nullptr) return;
  *own.link = own.next;
  if (own.next != nullptr) own.next->link = own.link;
  own.link = nullptr;
}

// One of the threads that the fork left behind may have been changing the list.
void remember_only_this_thread() {
  std::construct_at(&known::mutex);
  known::first = nullptr;
  if (known::own.link != nullptr) known::list_own();
}

void for_each_known_thread(FunctionRef<void(const KnownThread&)> visit) {
  const std::scoped_lock lock{known::mutex};
  for (const known::Entry* entry = known::first; entry != nullptr; entry = entry->next) {
    visit(entry->thread);
  }
}

}  // namespace tenure::gc
