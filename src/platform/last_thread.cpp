#include "platform/last_thread.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <optional>

#include "base/text.hpp"
#include "platform/files.hpp"
#include "platform/threads.hpp"

namespace tenure::gc {
namespace {

constexpr Duration first_look_after = std::chrono::milliseconds{1};
constexpr Duration longest_between_looks = std::chrono::milliseconds{500};

enum class Owner : std::uint8_t { unknown, program, library };
constinit thread_local Owner owner_of_this_thread = Owner::unknown;

struct Headcount {
  std::atomic<std::uint64_t> program_threads{0};
  std::atomic<std::uint64_t> own_threads{0};  // Including those that are yet to run.
  // Each thread counts itself in these two, so their difference is never more than the kernel sees.
  std::atomic<std::uint64_t> own_arrivals{0};
  std::atomic<std::uint64_t> own_departures{0};
  std::atomic<bool> has_watcher{false};
  Signal changed;
};
constinit Headcount headcount;

// The kernel counts a main thread that has left until the process ends.
bool is_watcher_alone_with_own_threads() try {
  const std::uint64_t departures = headcount.own_departures.load();
  const std::uint64_t running = headcount.own_arrivals.load() - departures;
  const std::string status = read_small_file("/proc/self/status");
  return value_of("State:", status).starts_with('Z') &&
         to_unsigned(value_of("Threads:", status)) == running + 2 &&
         headcount.own_departures.load() == departures;
} catch (const std::bad_alloc&) {
  return false;
}

void watch_while_own_threads_run() {
  const auto have_ended = [] { return headcount.own_threads.load() == 0; };
  Duration pause = first_look_after;
  while (!headcount.changed.wait_until(have_ended, pause)) {
    headcount.changed.wait_until(
        [&] { return have_ended() || headcount.program_threads.load() == 0; });
    // As the C library does for a last thread.
    if (is_watcher_alone_with_own_threads()) std::exit(0);
    pause = std::min(2 * pause, longest_between_looks);
  }
}

// A thread that leaves changes a count and then looks for a watcher. A watcher that ends gives up
// its place and then looks at the counts. So one of them takes the place.
bool take_watchers_place() {
  return headcount.program_threads.load() == 0 && headcount.own_threads.load() != 0 &&
         !headcount.has_watcher.exchange(true);
}

void* watch(void* /*unused*/) {
  pthread_setname_np(pthread_self(), "tenure-exit");
  do {
    watch_while_own_threads_run();
    headcount.has_watcher.store(false);
  } while (take_watchers_place());
  return nullptr;
}

void note_program_thread_left(void* /*unused*/) {
  owner_of_this_thread = Owner::unknown;
  headcount.program_threads.fetch_sub(1);
  headcount.changed.notify();
  if (!take_watchers_place()) return;
  if (const std::optional<pthread_t> watcher = create_thread(&watch, nullptr)) {
    pthread_detach(*watcher);
  } else {
    headcount.has_watcher.store(false);
  }
}

void count_again_after_fork() {
  const std::uint64_t own = owner_of_this_thread == Owner::library ? 1 : 0;
  headcount.program_threads.store(owner_of_this_thread == Owner::program ? 1 : 0);
  headcount.own_threads.store(own);
  headcount.own_arrivals.store(own);
  headcount.own_departures.store(0);
  headcount.has_watcher.store(false);
}

}  // namespace

void note_program_thread() {
  if (owner_of_this_thread != Owner::unknown) return;
  static const std::optional<pthread_key_t> key = []() -> std::optional<pthread_key_t> {
    pthread_key_t created{};
    if (pthread_atfork(nullptr, nullptr, &count_again_after_fork) != 0 ||
        pthread_key_create(&created, &note_program_thread_left) != 0) {
      return std::nullopt;
    }
    return created;
  }();
  if (!key || pthread_setspecific(*key, &headcount) != 0) return;
  owner_of_this_thread = Owner::program;
  headcount.program_threads.fetch_add(1);
}

void note_own_thread_wanted() {
  note_program_thread();
  headcount.own_threads.fetch_add(1);
}

void note_own_thread_refused() {
  headcount.own_threads.fetch_sub(1);
  headcount.changed.notify();
}

bool is_own_thread() { return owner_of_this_thread == Owner::library; }

OwnThread::OwnThread() {
  owner_of_this_thread = Owner::library;
  headcount.own_arrivals.fetch_add(1);
}

OwnThread::~OwnThread() {
  headcount.own_departures.fetch_add(1);
  headcount.own_threads.fetch_sub(1);
  headcount.changed.notify();
}

}  // namespace tenure::gc
