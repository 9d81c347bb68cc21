// Interrupts, without a heap: the thread runs the handler, and its program notices nothing.
#include "platform/interrupts.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <linux/futex.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <csetjmp>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include "support/process.hpp"

namespace tenure::gc::interrupts_test {
namespace {

using namespace std::chrono_literals;

struct Visits {
  std::atomic<int> entered = 0;
  std::atomic<int> asleep = 0;
  std::atomic<int> left = 0;
  std::atomic<int> deepest = 0;
  /// While it is set, the handler waits before it finishes the call.
  std::atomic<bool> is_held = false;
};

thread_local Visits* own_visits = nullptr;

void count_visit(Interruption& interruption) {
  Visits& visits = *own_visits;
  visits.deepest = std::max(visits.deepest.load(), ++visits.entered - visits.left);
  if (interruption.was_asleep()) ++visits.asleep;
  while (visits.is_held) sched_yield();
  errno = EDOM;
  interruption.finish_call([&] { ++visits.left; });
}

template <class Condition>
void await(Condition holds) {
  const Instant limit = Clock::now() + 2min;
  while (!holds()) {
    if (Clock::now() > limit) std::abort();
    std::this_thread::sleep_for(100us);
  }
}

/// A thread that can be interrupted for as long as this lives, however its body ends.
class Target {
 public:
  explicit Target(std::function<void()> body) : body_{std::move(body)} {
    pthread_create(&handle_, nullptr, run, this);
    await([&] { return id_ != 0; });
  }
  ~Target() {
    await([&] { return is_done(); });
    may_exit_ = true;
    pthread_join(handle_, nullptr);
    EXPECT_EQ(visits.entered, visits.left);
  }

  [[nodiscard]] pthread_t handle() const { return handle_; }
  [[nodiscard]] bool is_done() const { return is_done_; }

  void interrupt() { EXPECT_TRUE(interruptible_->interrupt()); }

  void await_sleep() const {
    const std::string path = "/proc/self/task/" + std::to_string(id_) + "/stat";
    await([&] { return test::read_file(path).find(") S ") != std::string::npos; });
  }

  /// Returns when the thread sleeps again, inside the handler.
  void interrupt_sleep() {
    const int before = visits.asleep;
    while (visits.asleep == before && !is_done()) {
      await_sleep();
      const int entered = visits.entered;
      interrupt();
      await([&] { return visits.entered > entered; });
    }
    await_sleep();
  }

  void interrupt_until_done(Duration gap) {
    while (!is_done()) {
      interrupt();
      std::this_thread::sleep_for(gap);
    }
  }

  Visits visits;

 private:
  struct Lingering {
    Target& target;
    ~Lingering() {
      target.is_done_ = true;
      await([&] { return target.may_exit_.load(); });
    }
  };

  static void* run(void* argument) {
    auto& self = *static_cast<Target*>(argument);
    own_visits = &self.visits;
    self.interruptible_ = Interruptible::this_thread();
    const Lingering lingering{self};
    self.id_ = gettid();
    self.body_();
    return nullptr;
  }

  std::function<void()> body_;
  pthread_t handle_{};
  std::optional<Interruptible> interruptible_;
  std::atomic<pid_t> id_ = 0;
  std::atomic<bool> is_done_ = false;
  std::atomic<bool> may_exit_ = false;
};

struct Descriptors {
  std::array<int, 2> ends{-1, -1};

  Descriptors(const Descriptors&) = delete;
  explicit Descriptors(bool are_sockets = true) {
    EXPECT_EQ(are_sockets ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) : pipe(ends.data()),
              0);
  }
  ~Descriptors() {
    for (const int end : ends) close(end);
  }

  [[nodiscard]] int reader() const { return ends[0]; }
  [[nodiscard]] int writer() const { return ends[1]; }
};

timespec timespec_of(Duration time) { return {time / 1s, (time % 1s).count()}; }
timeval timeval_of(Duration time) { return {time / 1s, time % 1s / 1us}; }
int milliseconds_of(Duration time) { return static_cast<int>(time / 1ms); }

timespec from_now(Duration time, clockid_t clock = CLOCK_REALTIME) {
  timespec now{};
  clock_gettime(clock, &now);
  return timespec_of(std::chrono::seconds{now.tv_sec} + Duration{now.tv_nsec} + time);
}

sigset_t signals(std::initializer_list<int> members) {
  sigset_t set;
  sigemptyset(&set);
  for (const int member : members) sigaddset(&set, member);
  return set;
}

sigset_t all_signals() {
  sigset_t set;
  sigfillset(&set);
  return set;
}

void set_timeout(int socket, int option, Duration time) {
  // The kernel counts it in ticks, of which the first has already begun.
  const timeval timeout = timeval_of(time + 10ms);
  EXPECT_EQ(setsockopt(socket, SOL_SOCKET, option, &timeout, sizeof timeout), 0);
}

bool failed_with(int error, long result) { return result == -1 && errno == error; }

/// The handler is the process's one, so the library's own is put back after each test.
class Interrupts : public testing::Test {
 protected:
  void SetUp() override { previous_ = set_interrupt_handler(count_visit); }
  void TearDown() override { set_interrupt_handler(previous_); }

 private:
  InterruptHandler previous_ = nullptr;
};

/// Waits for `time`, and returns whether the call reported that it had.
struct TimedWait {
  const char* name;
  bool (*wait)(Duration time);
};

template <class Wait>
bool with_epoll(Wait wait) {
  const int epoll = epoll_create1(0);
  epoll_event event{};
  const bool timed_out = wait(epoll, &event) == 0;
  close(epoll);
  return timed_out;
}

/// A socket that listens on an address of the kernel's choosing, and queues one connection.
struct Listener {
  int socket = ::socket(AF_UNIX, SOCK_STREAM, 0);
  sockaddr_un name{AF_UNIX, {}};
  socklen_t name_bytes = sizeof name;

  Listener(const Listener&) = delete;
  Listener() {
    EXPECT_EQ(bind(socket, address(), sizeof name.sun_family), 0);
    getsockname(socket, address(), &name_bytes);
    listen(socket, 0);
  }
  ~Listener() { close(socket); }

  sockaddr* address() { return reinterpret_cast<sockaddr*>(&name); }
};

const auto timed_waits = std::to_array<TimedWait>({
    {"usleep", [](Duration time) { return usleep(time / 1us) == 0; }},
    {"nanosleep",
     [](Duration time) {
       timespec left = timespec_of(time);
       return nanosleep(&left, &left) == 0;
     }},
    {"absolute_sleep",
     [](Duration time) {
       const timespec end = from_now(time, CLOCK_MONOTONIC);
       return clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, nullptr) == 0;
     }},
    {"poll", [](Duration time) { return ::poll(nullptr, 0, milliseconds_of(time)) == 0; }},
    {"ppoll",
     [](Duration time) {
       const timespec timeout = timespec_of(time);
       const sigset_t mask = all_signals();
       return ppoll(nullptr, 0, &timeout, &mask) == 0;
     }},
    {"select",
     [](Duration time) {
       const Descriptors sockets;
       fd_set readable;
       FD_ZERO(&readable);
       FD_SET(sockets.reader(), &readable);
       timeval timeout = timeval_of(time);
       return select(sockets.reader() + 1, &readable, nullptr, nullptr, &timeout) == 0;
     }},
    {"pselect",
     [](Duration time) {
       const timespec timeout = timespec_of(time);
       const sigset_t mask = signals({});
       return pselect(0, nullptr, nullptr, nullptr, &timeout, &mask) == 0;
     }},
    {"epoll_wait",
     [](Duration time) {
       return with_epoll([&](int epoll, epoll_event* event) {
         return epoll_wait(epoll, event, 1, milliseconds_of(time));
       });
     }},
    {"epoll_pwait",
     [](Duration time) {
       const sigset_t mask = all_signals();
       return with_epoll([&](int epoll, epoll_event* event) {
         return epoll_pwait(epoll, event, 1, milliseconds_of(time), &mask);
       });
     }},
    {"sem_timedwait",
     [](Duration time) {
       sem_t semaphore;
       sem_init(&semaphore, 0, 0);
       const timespec end = from_now(time);
       return failed_with(ETIMEDOUT, sem_timedwait(&semaphore, &end));
     }},
    {"futex",
     [](Duration time) {
       int word = 0;
       const timespec timeout = timespec_of(time);
       return failed_with(ETIMEDOUT, syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &timeout));
     }},
    {"condition",
     [](Duration time) {
       std::mutex mutex;
       std::unique_lock lock{mutex};
       return std::condition_variable{}.wait_for(lock, time) == std::cv_status::timeout;
     }},
    {"semtimedop",
     [](Duration time) {
       const int set = semget(IPC_PRIVATE, 1, 0600);
       sembuf take{0, -1, 0};
       const timespec timeout = timespec_of(time);
       const bool timed_out = failed_with(EAGAIN, semtimedop(set, &take, 1, &timeout));
       semctl(set, 0, IPC_RMID);
       return timed_out;
     }},
    {"sigtimedwait",
     [](Duration time) {
       const sigset_t awaited = all_signals();
       const timespec timeout = timespec_of(time);
       return failed_with(EAGAIN, sigtimedwait(&awaited, nullptr, &timeout));
     }},
    {"recv",
     [](Duration time) {
       const Descriptors sockets;
       set_timeout(sockets.reader(), SO_RCVTIMEO, time);
       char byte = 0;
       return failed_with(EAGAIN, recv(sockets.reader(), &byte, 1, 0));
     }},
    {"write",
     [](Duration time) {
       const Descriptors sockets;
       const std::array<char, 4 * KiB> block{};
       while (send(sockets.writer(), &block, sizeof block, MSG_DONTWAIT) > 0) continue;
       set_timeout(sockets.writer(), SO_SNDTIMEO, time);
       return failed_with(EAGAIN, write(sockets.writer(), &block, sizeof block));
     }},
    {"accept",
     [](Duration time) {
       const Listener listener;
       set_timeout(listener.socket, SO_RCVTIMEO, time);
       return failed_with(EAGAIN, accept(listener.socket, nullptr, nullptr));
     }},
    {"connect",
     [](Duration time) {
       Listener listener;
       const std::array clients{socket(AF_UNIX, SOCK_STREAM, 0), socket(AF_UNIX, SOCK_STREAM, 0)};
       set_timeout(clients[1], SO_SNDTIMEO, time);
       const bool timed_out =
           connect(clients[0], listener.address(), listener.name_bytes) == 0 &&
           failed_with(EAGAIN, connect(clients[1], listener.address(), listener.name_bytes));
       for (const int client : clients) close(client);
       return timed_out;
     }},
});

class InterruptedTimeout : public Interrupts, public testing::WithParamInterface<TimedWait> {
 protected:
  static bool is_named(std::string_view part) {
    return std::string_view{GetParam().name}.find(part) != std::string_view::npos;
  }

  void SetUp() override {
    Interrupts::SetUp();
    if (test::under_emulator && is_named("semtimedop")) {
      GTEST_SKIP() << "only /proc knows its first argument, and that shows the emulator's calls";
    }
  }

  static void wait_in_full(Duration time) {
    const Instant start = Clock::now();
    ASSERT_TRUE(GetParam().wait(time)) << "errno " << errno;
    ASSERT_GE(Clock::now() - start, time);
  }

  static void storm() {
    std::atomic<bool> is_enough = false;
    Target target{[&] {
      while (!is_enough && !HasFailure()) wait_in_full(1ms);
    }};
    const Instant end = Clock::now() + 30ms;
    for (int sent = 0; !target.is_done(); ++sent) {
      target.interrupt();
      if (sent % 4 == 0) std::this_thread::sleep_for(sent % 400 * 1us);
      is_enough = target.visits.asleep >= 50 && Clock::now() > end;
    }
    EXPECT_EQ(target.visits.deepest, 1);
  }
};

TEST_P(InterruptedTimeout, EndsThoughInterruptsNeverDo) {
  if (test::under_emulator && (is_named("poll") || is_named("select"))) {
    GTEST_SKIP() << "the emulator does not say how much of the timeout is left";
  }
  if (test::under_emulator && is_named("futex")) {
    GTEST_SKIP() << "its first argument is lost, and the emulator has no restart_syscall()";
  }
  Target target{[&] { wait_in_full(20ms); }};
  target.interrupt_until_done(1ms);
}

TEST_P(InterruptedTimeout, RunsInFullInAStorm) { storm(); }

TEST_P(InterruptedTimeout, RunsInFullWhenProcCannotBeRead) {
  const auto storm_without_proc = [] {
    // A process that cannot be dumped has files that only root may read.
    if (geteuid() == 0 && setuid(65534) != 0) std::_Exit(2);
    prctl(PR_SET_DUMPABLE, 0);
    storm();
    std::_Exit(HasFailure() ? 1 : 0);
  };
  EXPECT_EXIT(storm_without_proc(), testing::ExitedWithCode(0), "");
}

INSTANTIATE_TEST_SUITE_P(Each, InterruptedTimeout, testing::ValuesIn(timed_waits),
                         [](const auto& each) { return each.param.name; });

/// `wait` must sleep through interrupts until `release` is called, and then return true.
void expect_to_outlast_interrupts(const std::function<bool()>& wait,
                                  const std::function<void(Target&)>& release) {
  Target target{[&] { EXPECT_TRUE(wait()) << "errno " << errno; }};
  for (int round = 0; round < 5; ++round) target.interrupt_sleep();
  EXPECT_FALSE(target.is_done());
  EXPECT_EQ(target.visits.entered - target.visits.left, 1);
  EXPECT_EQ(target.visits.deepest, 1);
  release(target);
}

TEST_F(Interrupts, LeaveALockWaiting) {
  for (const int protocol : {PTHREAD_PRIO_NONE, PTHREAD_PRIO_INHERIT}) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setprotocol(&attributes, protocol);
    pthread_mutex_t mutex;
    pthread_mutex_init(&mutex, &attributes);
    pthread_mutex_lock(&mutex);
    expect_to_outlast_interrupts(
        [&] { return pthread_mutex_lock(&mutex) == 0 && pthread_mutex_unlock(&mutex) == 0; },
        [&](Target&) { pthread_mutex_unlock(&mutex); });
    pthread_mutex_destroy(&mutex);
  }
}

TEST_F(Interrupts, LeaveAJoinWaiting) {
  std::promise<void> may_end;
  std::thread other{[&] { may_end.get_future().wait(); }};
  expect_to_outlast_interrupts([&] { return other.join(), true; },
                               [&](Target&) { may_end.set_value(); });
}

TEST_F(Interrupts, LeaveAReadWaitingAndKeepErrno) {
  const Descriptors pipe{false};
  expect_to_outlast_interrupts(
      [&] {
        std::array<char, 8> bytes{};
        errno = ERANGE;
        return read(pipe.reader(), &bytes, sizeof bytes) == 1 && bytes[0] == 'x' && errno == ERANGE;
      },
      [&](Target&) { EXPECT_EQ(write(pipe.writer(), "x", 1), 1); });
}

TEST_F(Interrupts, LeaveAPollToReportItsEvent) {
  const Descriptors pipe{false};
  pollfd awaited{pipe.reader(), POLLIN, 0};
  expect_to_outlast_interrupts(
      [&] { return ::poll(&awaited, 1, -1) == 1 && awaited.revents == POLLIN; },
      [&](Target&) { EXPECT_EQ(write(pipe.writer(), "x", 1), 1); });
}

TEST_F(Interrupts, LeaveAMessageQueueWaiting) {
  const int queue = msgget(IPC_PRIVATE, 0600);
  const std::array<long, 2> sent{1, 42};
  std::array<long, 2> received{};
  expect_to_outlast_interrupts([&] { return msgrcv(queue, &received, 8, 0, 0) == 8; },
                               [&](Target&) { msgsnd(queue, &sent, 8, 0); });
  EXPECT_EQ(received, sent);
  msgctl(queue, IPC_RMID, nullptr);
}

TEST_F(Interrupts, LeaveAFileLockWaiting) {
  const int file = memfd_create("locked", 0);
  const int again = open(("/proc/self/fd/" + std::to_string(file)).c_str(), O_RDONLY);
  ASSERT_EQ(flock(file, LOCK_EX), 0);
  expect_to_outlast_interrupts([&] { return flock(again, LOCK_EX) == 0; },
                               [&](Target&) { flock(file, LOCK_UN); });
  close(again);
  close(file);
}

TEST_F(Interrupts, LeaveAParentWaiting) {
  const pid_t child = ::fork();
  while (child == 0) pause();
  expect_to_outlast_interrupts([&] { return waitpid(child, nullptr, 0) == child; },
                               [&](Target&) { kill(child, SIGKILL); });
}

TEST_F(Interrupts, ReachAThreadThatBlocksAndAwaitsEverySignal) {
  expect_to_outlast_interrupts(
      [] {
        const sigset_t all = all_signals();
        pthread_sigmask(SIG_SETMASK, &all, nullptr);
        const SignalSet before = change_signal_mask(SIG_BLOCK, 0);
        return sigwaitinfo(&all, nullptr) == SIGUSR1 && change_signal_mask(SIG_BLOCK, 0) == before;
      },
      [](Target& target) { pthread_kill(target.handle(), SIGUSR1); });
}

TEST_F(Interrupts, ReachAThreadThatComputesWithEverySignalBlocked) {
  const sigset_t all = all_signals();
  sigset_t before;
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::atomic<bool> may_end = false;
  Target target{[&] {
    errno = ERANGE;
    while (!may_end) continue;
    EXPECT_EQ(errno, ERANGE);
  }};
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  await([&] { return target.interrupt(), target.visits.left >= 10; });
  EXPECT_EQ(target.visits.asleep, 0);
  may_end = true;
}

TEST_F(Interrupts, DoNotQueueUp) {
  sem_t may_end;
  sem_init(&may_end, 0, 0);
  Target target{[&] { EXPECT_EQ(sem_wait(&may_end), 0); }};
  target.await_sleep();
  target.visits.is_held = true;
  target.interrupt();
  await([&] { return target.visits.entered == 1; });
  for (int repeat = 0; repeat < 100; ++repeat) target.interrupt();
  target.visits.is_held = false;
  await([&] { return target.visits.entered >= 2; });
  target.await_sleep();
  EXPECT_EQ(target.visits.entered, 2);
  sem_post(&may_end);
}

using Bytes = std::vector<unsigned char>;

Bytes numbered_bytes() {
  Bytes bytes(2 * MiB);
  for (std::size_t at = 0; at < bytes.size(); ++at) bytes[at] = at % 251;
  return bytes;
}

std::array<iovec, 4> pieces_of(Bytes& bytes) {
  return {{{bytes.data(), 5}, {nullptr, 0}, {&bytes[5], MiB}, {&bytes[5 + MiB], MiB - 5}}};
}

msghdr message_of(std::array<iovec, 4>& pieces) {
  msghdr message{};
  message.msg_iov = pieces.data();
  message.msg_iovlen = pieces.size();
  return message;
}

void expect_whole_sending(bool to_socket, const std::function<ssize_t(int, Bytes&)>& send_all) {
  const Descriptors channel{to_socket};
  Bytes sent = numbered_bytes();
  Target target{[&] {
    EXPECT_EQ(send_all(channel.writer(), sent), std::ssize(sent));
    EXPECT_EQ(write(channel.writer(), "", 1), 1);
  }};
  target.interrupt_sleep();
  Bytes received(sent.size() + 1);
  for (std::size_t done = 0; done < received.size() && !testing::Test::HasFailure();) {
    target.interrupt();
    done += read(channel.reader(), &received[done], std::min(40 * KiB, received.size() - done));
  }
  received.pop_back();
  EXPECT_TRUE(received == sent);
}

TEST_F(Interrupts, CutNoWriteShort) {
  for (const bool to_socket : {false, true}) {
    expect_whole_sending(
        to_socket, [](int to, Bytes& bytes) { return write(to, bytes.data(), bytes.size()); });
    expect_whole_sending(
        to_socket, [](int to, Bytes& bytes) { return writev(to, pieces_of(bytes).data(), 4); });
  }
  expect_whole_sending(
      true, [](int to, Bytes& bytes) { return send(to, bytes.data(), bytes.size(), 0); });
  expect_whole_sending(true, [](int to, Bytes& bytes) {
    auto pieces = pieces_of(bytes);
    const msghdr message = message_of(pieces);
    return sendmsg(to, &message, 0);
  });
}

TEST_F(Interrupts, CutNoWaitForAllBytesShort) {
  for (const bool is_scattered : {false, true}) {
    const Descriptors sockets;
    const Bytes sent = numbered_bytes();
    Bytes received(sent.size());
    Target target{[&] {
      auto pieces = pieces_of(received);
      msghdr message = message_of(pieces);
      EXPECT_EQ(is_scattered ? recvmsg(sockets.reader(), &message, MSG_WAITALL)
                             : recv(sockets.reader(), received.data(), sent.size(), MSG_WAITALL),
                std::ssize(sent));
      EXPECT_TRUE(received == sent);
      shutdown(sockets.reader(), SHUT_RD);
    }};
    for (std::size_t done = 0; done < sent.size(); done += 32 * KiB) {
      send(sockets.writer(), &sent[done], 32 * KiB, MSG_NOSIGNAL);
      if (done == 0) target.interrupt_sleep();
      target.interrupt();
    }
  }
}

TEST_F(Interrupts, CutNoRandomBytesShort) {
  Target target{[] {
    Bytes bytes(2 * MiB);
    EXPECT_EQ(getrandom(bytes.data(), bytes.size(), 0), std::ssize(bytes));
    const int device = open("/dev/urandom", O_RDONLY);
    EXPECT_EQ(read(device, bytes.data(), bytes.size()), std::ssize(bytes));
    close(device);
  }};
  target.interrupt_until_done(200us);
}

TEST_F(Interrupts, LeaveAWriteShortWhoseReaderHasGone) {
  const Descriptors sockets;
  const Bytes sent = numbered_bytes();
  expect_to_outlast_interrupts(
      [&] {
        const ssize_t done = write(sockets.writer(), sent.data(), sent.size());
        return done > 0 && done < std::ssize(sent);
      },
      [&](Target&) { shutdown(sockets.reader(), SHUT_RDWR); });
}

std::atomic<int> handled_signals = 0;
std::atomic<SignalSet> mask_in_handler = 0;

void count_signal(int /*signal*/) {
  mask_in_handler = change_signal_mask(SIG_BLOCK, 0);
  ++handled_signals;
}

class HandledSignal {
 public:
  explicit HandledSignal(int flags, void (*handler)(int) = count_signal) {
    struct sigaction action {};
    action.sa_handler = handler;
    action.sa_flags = flags;
    sigaction(SIGUSR1, &action, &before_);
    handled_signals = 0;
  }
  ~HandledSignal() { sigaction(SIGUSR1, &before_, nullptr); }

 private:
  struct sigaction before_ {};
};

void send_signal(Target& target) { pthread_kill(target.handle(), SIGUSR1); }

bool suspend_until_signal() {
  const sigset_t blocked = signals({SIGUSR1});
  const sigset_t none = signals({});
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  return failed_with(EINTR, sigsuspend(&none));
}

std::vector<std::function<bool()>> waits_that_a_signal_ends(const Descriptors& pipe) {
  return {[] { return failed_with(EINTR, pause()); },
          [] { return failed_with(EINTR, ::poll(nullptr, 0, -1)); },
          [] { return failed_with(EINTR, select(0, nullptr, nullptr, nullptr, nullptr)); },
          [] {
            timespec left{1000, 0};
            return failed_with(EINTR, nanosleep(&left, &left)) && left.tv_sec > 500;
          },
          [&] {
            char byte = 0;
            return failed_with(EINTR, read(pipe.reader(), &byte, 1));
          },
          suspend_until_signal};
}

TEST_F(Interrupts, LetTheProgramsSignalEndAWait) {
  if (test::under_emulator) GTEST_SKIP() << "only /proc shows whose signal ended a sigsuspend()";
  const Descriptors pipe{false};
  for (const auto& wait : waits_that_a_signal_ends(pipe)) {
    const HandledSignal handled{0};
    expect_to_outlast_interrupts(wait, send_signal);
    EXPECT_EQ(handled_signals, 1);
    // ThreadSanitizer blocks every signal in every handler.
    if (!test::under_tsan) {
      EXPECT_EQ(mask_in_handler, set_of(SIGUSR1));
    }
  }
}

TEST_F(Interrupts, LetASignalEndAWaitThatCameBeforeItWentOn) {
  const Descriptors pipe{false};
  for (const auto& wait : waits_that_a_signal_ends(pipe)) {
    const HandledSignal handled{0};
    Target target{[&] { EXPECT_TRUE(wait()); }};
    target.await_sleep();
    target.visits.is_held = true;
    target.interrupt();
    await([&] { return target.visits.entered == 1; });
    send_signal(target);
    EXPECT_EQ(handled_signals, 0);
    target.visits.is_held = false;
  }
}

TEST_F(Interrupts, LetTheProgramsSignalRestartAWait) {
  const HandledSignal handled{SA_RESTART};
  sem_t semaphore;
  sem_init(&semaphore, 0, 0);
  Target target{[&] { EXPECT_EQ(sem_wait(&semaphore), 0); }};
  target.await_sleep();
  await([&] { return target.interrupt(), target.visits.entered > 0; });
  target.await_sleep();
  send_signal(target);
  await([] { return handled_signals == 1; });
  target.await_sleep();
  EXPECT_FALSE(target.is_done());
  sem_post(&semaphore);
}

TEST_F(Interrupts, HideNoSignalFromSigsuspendInAStorm) {
  const HandledSignal handled{0};
  constexpr int rounds = 300;
  std::atomic<bool> is_ready = false;
  Target target{[&] {
    const sigset_t blocked = signals({SIGUSR1});
    pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
    is_ready = true;
    while (handled_signals < rounds) suspend_until_signal();
  }};
  await([&] { return is_ready.load(); });
  for (int round = 0; round < rounds; ++round) {
    send_signal(target);
    await([&] { return target.interrupt(), handled_signals > round; });
  }
  // TSan may put the last handler off until the target has tested its condition once more.
  if (test::under_tsan) send_signal(target);
}

sigjmp_buf way_out;

TEST_F(Interrupts, SeeAHandlerJumpOutOfTheCall) {
  const HandledSignal handled{0, [](int) { siglongjmp(way_out, 1); }};
  expect_to_outlast_interrupts(
      [] {
        if (sigsetjmp(way_out, 1) == 0) return ::poll(nullptr, 0, -1), false;
        return own_visits->left == own_visits->entered;
      },
      send_signal);
}

TEST_F(Interrupts, SeeTheThreadCancelledInTheCall) {
  const Descriptors pipe{false};
  for (const auto& wait : waits_that_a_signal_ends(pipe)) {
    Target target{[&] {
      wait();
      ADD_FAILURE() << "the call returned";
    }};
    target.interrupt_sleep();
    pthread_cancel(target.handle());
    await([&] { return target.is_done(); });
    EXPECT_EQ(target.visits.left, target.visits.entered);
  }
}

TEST_F(Interrupts, LeaveSetuidWorking) {
  sem_t may_end;
  sem_init(&may_end, 0, 0);
  expect_to_outlast_interrupts([&] { return sem_wait(&may_end) == 0; },
                               [&](Target&) {
                                 // It returns only when every thread has run glibc's handler.
                                 EXPECT_EQ(setuid(getuid()), 0);
                                 sem_post(&may_end);
                               });
}

TEST_F(Interrupts, OutliveAResetOfEverySignal) {
  const auto reset_and_sleep = [] {
    Target target{[] { EXPECT_EQ(usleep(100'000), 0); }};
    target.interrupt();
    for (int signal = 1; signal <= SIGRTMAX; ++signal) std::signal(signal, SIG_DFL);
    target.interrupt_until_done(1ms);
    std::_Exit(HasFailure() ? 1 : 0);
  };
  EXPECT_EXIT(reset_and_sleep(), testing::ExitedWithCode(0), "");
}

TEST_F(Interrupts, DoNotKillTheProgramThatTheThreadExecutes) {
  const auto execute = [] {
    std::atomic<bool> is_blocked = false;
    std::atomic<bool> is_sent = false;
    Target target{[&] {
      // Holds the signal back, as the kernel does while it loads a program.
      change_signal_mask(SIG_BLOCK, c_library_signals);
      is_blocked = true;
      await([&] { return is_sent.load(); });
      execlp("grep", "grep", "-q", "^SigPnd:.0*$", "/proc/self/status", nullptr);
    }};
    await([&] { return is_blocked.load(); });
    target.interrupt();
    is_sent = true;
  };
  EXPECT_EXIT(execute(), testing::ExitedWithCode(0), "");
}

TEST_F(Interrupts, ReachTheThreadThatForkedInTheChild) {
  const auto fork_and_interrupt = [] {
    Visits visits;
    own_visits = &visits;
    Interruptible self = Interruptible::this_thread();
    if (const pid_t child = ::fork()) {
      int status = 0;
      waitpid(child, &status, 0);
      std::_Exit(status == 0 ? 0 : 1);
    }
    std::thread{[&] { await([&] { return self.interrupt() && visits.left > 0; }); }}.join();
    std::_Exit(0);
  };
  EXPECT_EXIT(fork_and_interrupt(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace tenure::gc::interrupts_test
