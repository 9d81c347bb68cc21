#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <tenure/detail/inspection_wire.hpp>

#include "base/list.hpp"
#include "platform/private_socket.hpp"

namespace tenure::inspection {

namespace wire = detail::wire;

/// The messages for one client. It calls no malloc, so a pause may use it.
class Outbox {
 public:
  explicit Outbox(const gc::Connection& client) : client_{client} {}

  void add(wire::Kind kind, std::span<const std::byte> data, std::uint64_t first = 0,
           std::uint64_t second = 0) {
    const wire::Message message{kind, static_cast<std::uint32_t>(data.size()), first, second};
    unsent_.reserve(unsent_.size() + sizeof message + data.size());  // So that it adds all or none.
    unsent_.append(reinterpret_cast<const char*>(&message), sizeof message);
    unsent_.append(reinterpret_cast<const char*>(data.data()), data.size());
  }
  void add(wire::Kind kind, std::string_view text = {}, std::uint64_t first = 0,
           std::uint64_t second = 0) {
    add(kind, std::as_bytes(std::span{text}), first, second);
  }

  [[nodiscard]] std::size_t unsent_bytes() const { return unsent_.size(); }
  /// The client has gone, or has taken too long. It gets nothing more.
  [[nodiscard]] bool is_abandoned() const { return is_abandoned_; }

  void send(Duration patience) {
    is_abandoned_ = is_abandoned_ || !client_.send(std::as_bytes(std::span{unsent_}), patience);
    unsent_.clear();
  }

 private:
  const gc::Connection& client_;
  Text unsent_;
  bool is_abandoned_ = false;
};

}  // namespace tenure::inspection
