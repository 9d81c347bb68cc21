#include "platform/call_traits.hpp"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/time.h>

#include <cerrno>
#include <ctime>

namespace tenure::gc {
namespace {

// Newer than some of the headers that the library builds with, and the same on every architecture.
constexpr long sys_io_uring_enter = 426;
constexpr long sys_epoll_pwait2 = 441;
constexpr long sys_futex_waitv = 449;
constexpr long sys_futex_wait = 455;
constexpr int futex_lock_pi2 = 13;

std::optional<OnSignal> futex_behaviour(const SystemCall& call) {
  switch (static_cast<int>(call.arguments[1]) & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET:
      return call.arguments[3] != 0 ? OnSignal::fails_resumably : OnSignal::rewinds;
    case FUTEX_LOCK_PI:
    case futex_lock_pi2: return OnSignal::always_rewinds;
    default: return std::nullopt;
  }
}

struct TimeoutArgument {
  std::size_t index;
  bool is_in_milliseconds = false;
};

std::optional<TimeoutArgument> relative_timeout_argument(const SystemCall& call) {
  switch (call.number) {
#if defined(__x86_64__)
    case SYS_poll: return TimeoutArgument{2, true};
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait: return TimeoutArgument{3, true};
    case SYS_nanosleep: return TimeoutArgument{0};
    case SYS_clock_nanosleep:
      if ((call.arguments[1] & TIMER_ABSTIME) != 0) return std::nullopt;
      return TimeoutArgument{2};
    case SYS_rt_sigtimedwait: return TimeoutArgument{2};
    case SYS_futex:
      if ((static_cast<int>(call.arguments[1]) & FUTEX_CMD_MASK) != FUTEX_WAIT) return std::nullopt;
      return TimeoutArgument{3};
    case sys_epoll_pwait2:
    case SYS_semtimedop: return TimeoutArgument{3};
    case SYS_io_getevents:
    case SYS_io_pgetevents: return TimeoutArgument{4};
    default: return std::nullopt;
  }
}

// A timeout of decades counts as none, so that no deadline overflows.
std::optional<Duration> timeout_from(std::time_t seconds, Duration fraction) {
  constexpr std::time_t most_seconds = 1'000'000'000;
  if (seconds < 0 || seconds > most_seconds) return std::nullopt;
  return std::chrono::seconds{seconds} + fraction;
}

template <class T>
std::optional<T> read_argument(long pointer) {
  const Range bytes = Range::sized(pointer, sizeof(T));
  return is_readable(bytes) ? std::optional{*pointer_at<const T>(bytes.begin)} : std::nullopt;
}

// The option that limits the call, if its first argument is a socket.
std::optional<int> timeout_option_of(long number) {
  switch (number) {
    case SYS_accept:
    case SYS_accept4:
    case SYS_read:
    case SYS_readv:
    case SYS_preadv2:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg: return SO_RCVTIMEO;
    case SYS_connect:
    case SYS_write:
    case SYS_writev:
    case SYS_pwritev2:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_sendfile: return SO_SNDTIMEO;
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<OnSignal> behaviour_of(const SystemCall& call) {
  if (timeout_option_of(call.number)) return OnSignal::rewinds;
  switch (call.number) {
#if defined(__x86_64__)
    case SYS_open:
#endif
    case SYS_openat:
    case SYS_flock:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_mq_timedsend:
    case SYS_mq_timedreceive:
    case SYS_getrandom:
    case SYS_splice:
    case SYS_tee:
    case SYS_vmsplice:
    case sys_futex_waitv:
    case sys_futex_wait: return OnSignal::rewinds;
    case SYS_fcntl: {
      const int command = static_cast<int>(call.arguments[1]);
      if (command != F_SETLKW && command != F_OFD_SETLKW) return std::nullopt;
      return OnSignal::rewinds;
    }
    case SYS_futex: return futex_behaviour(call);

#if defined(__x86_64__)
    case SYS_pause:
    case SYS_select:
    case SYS_epoll_wait:
#endif
    case SYS_ioctl:
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_epoll_pwait:
    case sys_epoll_pwait2:
    case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait:
    case SYS_semop:
    case SYS_semtimedop:
    case SYS_msgsnd:
    case SYS_msgrcv:
    case SYS_io_getevents:
    case SYS_io_pgetevents:
    case sys_io_uring_enter: return OnSignal::fails;

#if defined(__x86_64__)
    case SYS_poll:
#endif
    case SYS_nanosleep:
    case SYS_restart_syscall: return OnSignal::fails_resumably;
    case SYS_clock_nanosleep:
      return (call.arguments[1] & TIMER_ABSTIME) != 0 ? OnSignal::fails : OnSignal::fails_resumably;
    default: return std::nullopt;
  }
}

std::optional<SignalSet> own_mask_of(const SystemCall& call) {
  switch (call.number) {
    case SYS_rt_sigsuspend: return read_argument<SignalSet>(call.arguments[0]);
    case SYS_ppoll: return read_argument<SignalSet>(call.arguments[3]);
    case SYS_epoll_pwait:
    case sys_epoll_pwait2: return read_argument<SignalSet>(call.arguments[4]);
    case SYS_pselect6:
    case SYS_io_pgetevents:
      return read_argument<SignalSet>(read_argument<long>(call.arguments[5]).value_or(0));
    default: return std::nullopt;
  }
}

std::optional<Duration> timeout_of(const SystemCall& call) {
  const std::optional<TimeoutArgument> argument = relative_timeout_argument(call);
  if (!argument) return socket_timeout_of(call);
  const long given = call.arguments[argument->index];
  if (argument->is_in_milliseconds) {
    const std::chrono::milliseconds timeout{static_cast<int>(given)};
    return timeout.count() < 0 ? std::nullopt : std::optional<Duration>{timeout};
  }
  const std::optional<timespec> timeout = read_argument<timespec>(given);
  return timeout ? timeout_from(timeout->tv_sec, Duration{timeout->tv_nsec}) : std::nullopt;
}

SystemCall with_timeout(SystemCall call, Duration left, timespec& storage) {
  const std::optional<TimeoutArgument> argument = relative_timeout_argument(call);
  if (!argument) return call;
  storage = {left.count() / std::nano::den, left.count() % std::nano::den};
  call.arguments[argument->index] = argument->is_in_milliseconds
                                        ? std::chrono::ceil<std::chrono::milliseconds>(left).count()
                                        : static_cast<long>(address_of(&storage));
  return call;
}

std::optional<Duration> socket_timeout_of(const SystemCall& call) {
  const std::optional<int> option = timeout_option_of(call.number);
  if (!option) return std::nullopt;
  timeval timeout{};
  socklen_t bytes = sizeof timeout;
  system_call(SYS_getsockopt, call.arguments[0], SOL_SOCKET, *option, &timeout, &bytes);
  if (timeout.tv_sec == 0 && timeout.tv_usec == 0) return std::nullopt;
  return timeout_from(timeout.tv_sec, std::chrono::microseconds{timeout.tv_usec});
}

long socket_timeout_result(const SystemCall& call) {
  const bool connects_remotely =
      call.number == SYS_connect && call.pointer<const sockaddr>(1)->sa_family != AF_UNIX;
  return connects_remotely ? -EINPROGRESS : -EAGAIN;
}

}  // namespace tenure::gc
