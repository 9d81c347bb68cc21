#include "platform/threads.hpp"

#include <linux/futex.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <utility>

#include "base/cancellation.hpp"
#include "platform/last_thread.hpp"

namespace tenure::gc {

void sleep_on(const void* word, std::uint32_t expected, std::optional<Duration> timeout) {
  const auto nanoseconds = timeout.value_or(Duration{}).count();
  const timespec limit{nanoseconds / std::nano::den, nanoseconds % std::nano::den};
  // Any load of a reference may wait here, between the program's system call and its look at errno.
  const int programs_error = errno;
  syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected, timeout ? &limit : nullptr);
  errno = programs_error;
}

void wake_sleepers(const void* word, int count) {
  syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, count);
}

void Backoff::wait() {
  if (!is_spinning()) {
    sched_yield();
    return;
  }
  ++turns_;
#if defined(__x86_64__)
  __builtin_ia32_pause();
#else
  asm volatile("isb");
#endif
}

void Signal::notify(int most_woken) {
  notifications_.fetch_add(1);
  if (sleepers_.load() != 0) wake_sleepers(&notifications_, most_woken);
}

// pthread_sigmask() would unblock the C library's own signals, which a handler may have to hold.
SignalsHeld::SignalsHeld()
    : before_{change_signal_mask(SIG_BLOCK, all_but_faults & ~c_library_signals)} {
  if ((before_ & ~all_but_faults) != 0) change_signal_mask(SIG_UNBLOCK, ~all_but_faults);
}

SignalsHeld::~SignalsHeld() { change_signal_mask(SIG_SETMASK, before_); }

std::optional<pthread_t> create_thread(void* (*run)(void*), void* argument) {
  const SignalsHeld inherited;
  pthread_t handle{};
  const bool is_created = pthread_create(&handle, nullptr, run, argument) == 0;
  return is_created ? std::optional{handle} : std::nullopt;
}

bool Thread::start(const char* name, std::function<void()> body) {
  body_ = std::move(body);
  const auto run = [](void* self) noexcept -> void* {
    const OwnThread counted;
    static_cast<Thread*>(self)->body_();
    return nullptr;
  };
  note_own_thread_wanted();
  handle_ = create_thread(run, this);
  if (!handle_) {
    note_own_thread_refused();
    return false;
  }
  cpus_.grant_to(*handle_);
  pthread_setname_np(*handle_, name);
  return true;
}

void Thread::join() {
  const CancellationDeferred deferred;
  if (handle_) pthread_join(*handle_, nullptr);
  handle_.reset();
}

bool start_detached_thread(void (*body)()) {
  const auto run = [](void* function) noexcept -> void* {
    const OwnThread counted;
    pthread_detach(pthread_self());
    change_signal_mask(SIG_UNBLOCK, c_library_signals);  // Or setuid() would wait for it.
    CpuSet::of_this_process().grant_to(pthread_self());
    reinterpret_cast<void (*)()>(function)();
    return nullptr;
  };
  note_own_thread_wanted();
  if (create_thread(run, reinterpret_cast<void*>(body))) return true;
  note_own_thread_refused();
  return false;
}

Duration process_time() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return std::chrono::seconds{time.tv_sec} + Duration{time.tv_nsec};
}

ThreadTime thread_time() {
  // Reading the clock brings the kernel's total up to date; otherwise it lags by up to a tick.
  timespec ignored{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &ignored);
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  const auto duration = [](timeval time) -> Duration {
    return std::chrono::seconds{time.tv_sec} + std::chrono::microseconds{time.tv_usec};
  };
  return {duration(usage.ru_utime), duration(usage.ru_stime)};
}

std::string thread_name(pthread_t thread) {
  std::array<char, 16> name{};
  pthread_getname_np(thread, name.data(), name.size());
  return name.data();
}

}  // namespace tenure::gc
