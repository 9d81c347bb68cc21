#include "platform/partial_transfer.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#include <span>

namespace tenure::gc {
namespace {

enum class Channel : std::uint8_t { stream_socket, pipe_or_device, endless_device, other };

// Only what blocks is of interest. A short write to a file means that there is no more room.
Channel channel_of(long descriptor) {
  constexpr unsigned memory_devices = 1;  // Such as /dev/zero and /dev/urandom.
  struct stat status {};
  if (system_call(SYS_fstat, descriptor, &status) != 0) return Channel::other;
  if (S_ISCHR(status.st_mode) && major(status.st_rdev) == memory_devices) {
    return Channel::endless_device;
  }
  if ((system_call(SYS_fcntl, descriptor, F_GETFL) & O_NONBLOCK) != 0) return Channel::other;
  if (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode)) return Channel::pipe_or_device;
  int type = 0;
  socklen_t bytes = sizeof type;
  system_call(SYS_getsockopt, descriptor, SOL_SOCKET, SO_TYPE, &type, &bytes);
  return type == SOCK_STREAM ? Channel::stream_socket : Channel::other;
}

// What is left of the buffer in which the first `done` bytes end.
Range rest_of_buffers(std::span<const iovec> buffers, std::size_t done) {
  for (const iovec& buffer : buffers) {
    Range bytes = Range::sized(address_of(buffer.iov_base), buffer.iov_len);
    done -= bytes.take_front(done).size();
    if (!bytes.empty()) return bytes;
  }
  return {};
}

Range rest_of_buffer(const SystemCall& call, std::size_t index, std::size_t done) {
  Range bytes = Range::sized(call.arguments[index], call.arguments[index + 1]);
  bytes.take_front(done);
  return bytes;
}

Range rest_of_message(const SystemCall& call, std::size_t done) {
  const msghdr& message = *call.pointer<const msghdr>(1);
  return rest_of_buffers({message.msg_iov, message.msg_iovlen}, done);
}

std::optional<TransferPiece> piece_to_send(long descriptor, Range rest, long flags, long done) {
  if (rest.empty() || (flags & MSG_DONTWAIT) != 0) return std::nullopt;
  const long end = done + static_cast<long>(rest.size());
  const Channel channel = channel_of(descriptor);
  if (channel == Channel::other) return std::nullopt;
  if (channel != Channel::stream_socket) {
    return {{SystemCall::of(SYS_write, descriptor, rest.begin, rest.size()), end}};
  }
  // A socket raises no SIGPIPE for a call that has sent something, and it is connected by now.
  flags = (flags | MSG_NOSIGNAL) & ~long{MSG_FASTOPEN};
  return {{SystemCall::of(SYS_sendto, descriptor, rest.begin, rest.size(), flags), end}};
}

std::optional<TransferPiece> piece_to_receive(long descriptor, Range rest, long flags, long done) {
  constexpr long decisive = MSG_WAITALL | MSG_DONTWAIT | MSG_PEEK | MSG_OOB | MSG_ERRQUEUE;
  if (rest.empty() || (flags & decisive) != MSG_WAITALL) return std::nullopt;
  if (channel_of(descriptor) != Channel::stream_socket) return std::nullopt;
  return {{SystemCall::of(SYS_recvfrom, descriptor, rest.begin, rest.size(), flags),
           done + static_cast<long>(rest.size())}};
}

// The same call, for the rest of the buffer that is at `index`.
std::optional<TransferPiece> piece_to_fill(SystemCall call, std::size_t index, long done) {
  const long end = call.arguments[index + 1];
  if (done >= end) return std::nullopt;
  call.arguments[index] += done;
  call.arguments[index + 1] -= done;
  return {{call, end}};
}

// The kernel has moved the file's offset on.
std::optional<TransferPiece> piece_of_file(SystemCall call, long done) {
  const long end = call.arguments[3];
  if (done >= end || channel_of(call.arguments[0]) != Channel::stream_socket) return std::nullopt;
  call.arguments[3] -= done;
  return {{call, end}};
}

}  // namespace

std::optional<TransferPiece> next_piece_of(const SystemCall& call, long done) {
  const long descriptor = call.arguments[0];
  switch (call.number) {
    case SYS_write: return piece_to_send(descriptor, rest_of_buffer(call, 1, done), 0, done);
    case SYS_writev: {
      const auto count = static_cast<unsigned>(call.arguments[2]);
      const Range rest = rest_of_buffers({call.pointer<const iovec>(1), count}, done);
      return piece_to_send(descriptor, rest, 0, done);
    }
    case SYS_sendto:
      return piece_to_send(descriptor, rest_of_buffer(call, 1, done), call.arguments[3], done);
    case SYS_sendmsg:
      return piece_to_send(descriptor, rest_of_message(call, done), call.arguments[2], done);
    case SYS_sendfile: return piece_of_file(call, done);
    case SYS_recvfrom:
      return piece_to_receive(descriptor, rest_of_buffer(call, 1, done), call.arguments[3], done);
    case SYS_recvmsg:
      // Ancillary data ends a call by itself, and any that came with the rest would be dropped.
      if (call.pointer<const msghdr>(1)->msg_control != nullptr) return std::nullopt;
      return piece_to_receive(descriptor, rest_of_message(call, done), call.arguments[2], done);
    case SYS_read:
      if (done >= call.arguments[2] || channel_of(descriptor) != Channel::endless_device) {
        return std::nullopt;
      }
      return piece_to_fill(call, 1, done);
    case SYS_getrandom: return piece_to_fill(call, 0, done);
    default: return std::nullopt;
  }
}

}  // namespace tenure::gc
