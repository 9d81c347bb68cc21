// A Unix socket that has no name. It is reached through a descriptor in /proc/PID/fd, so it serves
// any namespace, the kernel admits only the process's own user and root, and a crash leaves
// nothing.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "base/units.hpp"
#include "platform/raw_descriptor.hpp"

namespace tenure::gc {

/// None of its calls raises SIGPIPE, or calls malloc.
class Connection {
 public:
  explicit Connection(RawDescriptor socket) : socket_{std::move(socket)} {}

  /// Says whether one piece that fills `bytes` came in time. A descriptor may come with it.
  [[nodiscard]] bool receive(std::span<std::byte> bytes, RawDescriptor& passed,
                             Duration patience) const;
  /// Says whether all were sent in time.
  [[nodiscard]] bool send(std::span<const std::byte> bytes, Duration patience) const;

 private:
  [[nodiscard]] int number() const { return socket_.number(); }

  RawDescriptor socket_;
};

class PrivateSocket {
 public:
  /// For a moment it needs a name, and so a folder that it may write. Empty if there is none.
  [[nodiscard]] static std::optional<PrivateSocket> open();

  /// Says whether one came in time.
  [[nodiscard]] bool await_client(Duration patience) const;
  /// Does not wait.
  [[nodiscard]] std::optional<Connection> accept() const;

 private:
  [[nodiscard]] int number() const { return socket_.number(); }
  [[nodiscard]] bool listen_in(const char* folder);

  RawDescriptor socket_;
  RawDescriptor path_;  // Closed first, so that no one finds it after the socket.
};

}  // namespace tenure::gc
