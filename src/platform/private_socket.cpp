#include "platform/private_socket.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include <tenure/detail/inspection_wire.hpp>

#include "base/list.hpp"

namespace tenure::gc {
namespace {

// A container whose root is read-only still has /dev/shm.
constexpr std::array folders_for_socket{"/tmp", "/dev/shm", "."};

// Takes the time that it has waited off `patience`.
bool await(int descriptor, short event, Duration& patience) {
  for (long result = -EINTR; patience > Duration{};) {
    const Instant start = Clock::now();
    pollfd watched{descriptor, event, 0};
    timespec limit{patience.count() / std::nano::den, patience.count() % std::nano::den};
    result = system_call(SYS_ppoll, &watched, 1, &limit, 0, 0);
    patience -= Clock::now() - start;
    if (result != -EINTR) return result > 0;
  }
  return false;
}

}  // namespace

bool Connection::receive(std::span<std::byte> bytes, RawDescriptor& passed,
                         Duration patience) const {
  if (!await(number(), POLLIN, patience)) return false;
  iovec piece{bytes.data(), bytes.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{};
  message.msg_iov = &piece;
  message.msg_iovlen = 1;
  message.msg_control = control.data();
  message.msg_controllen = CMSG_LEN(sizeof(int));  // The kernel closes any further ones.
  const long received = system_call(SYS_recvmsg, number(), &message, MSG_CMSG_CLOEXEC);
  if (const cmsghdr* header = received > 0 ? CMSG_FIRSTHDR(&message) : nullptr;
      header != nullptr && header->cmsg_type == SCM_RIGHTS) {
    int descriptor = -1;
    std::memcpy(&descriptor, CMSG_DATA(header), sizeof descriptor);
    passed = RawDescriptor{descriptor};
  }
  return received == std::ssize(bytes);
}

bool Connection::send(std::span<const std::byte> bytes, Duration patience) const {
  while (!bytes.empty()) {
    const long sent =
        system_call(SYS_sendto, number(), bytes.data(), bytes.size(), MSG_NOSIGNAL, 0, 0);
    if (sent > 0) {
      bytes = bytes.subspan(static_cast<std::size_t>(sent));
    } else if (sent != -EAGAIN || !await(number(), POLLOUT, patience)) {
      return false;
    }
  }
  return true;
}

std::optional<PrivateSocket> PrivateSocket::open() {
  for (const char* folder : folders_for_socket) {
    if (PrivateSocket socket; socket.listen_in(folder)) return socket;
  }
  return std::nullopt;
}

bool PrivateSocket::listen_in(const char* folder) {
  const auto nonce = static_cast<std::uint64_t>(Clock::now().time_since_epoch().count());
  const Text name = text_of(folder, detail::wire::socket_name, nonce);
  sockaddr_un address{AF_UNIX, {}};
  name.copy(address.sun_path, sizeof address.sun_path - 1);

  socket_ = RawDescriptor{socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
  // The file gets the socket's mode, so no other user can connect even while it has a name.
  if (fchmod(number(), S_IRUSR | S_IWUSR) != 0 ||
      bind(number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return false;
  }
  const bool is_listening = listen(number(), SOMAXCONN) == 0;
  path_ = RawDescriptor{::open(name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC)};
  unlink(name.c_str());
  return is_listening && path_.is_open();
}

bool PrivateSocket::await_client(Duration patience) const {
  return await(number(), POLLIN, patience);
}

std::optional<Connection> PrivateSocket::accept() const {
  RawDescriptor client{system_call(SYS_accept4, number(), 0, 0, SOCK_CLOEXEC | SOCK_NONBLOCK)};
  return client.is_open() ? std::optional{Connection{std::move(client)}} : std::nullopt;
}

}  // namespace tenure::gc
