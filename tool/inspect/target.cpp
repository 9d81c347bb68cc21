#include "inspect/target.hpp"

#include <fmt/format.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <optional>
#include <stdexcept>

#include "inspect/attach.hpp"
#include "recording/describe.hpp"

namespace tenure::tool {
namespace {

constexpr std::size_t most_message_bytes = 16 << 20;

void send_request(const Descriptor& connection, wire::Request request, const Descriptor& file) {
  iovec piece{&request, sizeof request};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{};
  message.msg_iov = &piece;
  message.msg_iovlen = 1;
  if (const int number = file.number(); file.is_open()) {
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_len = CMSG_LEN(sizeof number);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), &number, sizeof number);
  }
  sendmsg(connection.number(), &message, MSG_NOSIGNAL);  // If it fails, so will the reply.
}

bool receive(const Descriptor& connection, void* place, std::size_t bytes) {
  for (auto* rest = static_cast<char*>(place); bytes != 0;) {
    const ssize_t received = recv(connection.number(), rest, bytes, MSG_WAITALL);
    if (received == 0 || (received < 0 && errno != EINTR)) return false;
    rest += std::max<ssize_t>(received, 0);
    bytes -= static_cast<std::size_t>(std::max<ssize_t>(received, 0));
  }
  return true;
}

std::optional<Message> receive_message(const Descriptor& connection) {
  wire::Message header{};
  if (!receive(connection, &header, sizeof header) || header.bytes > most_message_bytes) return {};
  Message message{header.kind, header.first, header.second, std::string(header.bytes, '\0')};
  if (!receive(connection, message.data.data(), message.data.size())) return {};
  return message;
}

// A process that stops listening resets the connections that it has not taken up, and so has done
// nothing that they asked for.
Descriptor connect_and_ask(pid_t process, const wire::Request& request, const Descriptor& file) {
  constexpr int most_attempts = 3;
  for (int attempt = 1;; ++attempt) {
    Descriptor connection = connect_to(process);
    send_request(connection, request, file);
    char first = 0;
    const bool is_reset = recv(connection.number(), &first, 1, MSG_PEEK) < 0 && errno == ECONNRESET;
    if (!is_reset || attempt == most_attempts) return connection;
  }
}

}  // namespace

Reply Target::ask(wire::Verb verb, std::chrono::nanoseconds time, const Descriptor& file) const {
  const std::string name = describe_process(process);
  const Descriptor connection = connect_and_ask(
      process,
      {.verb = verb, .heap = heap, .nanoseconds = static_cast<std::uint64_t>(time.count())}, file);
  Reply reply;
  while (std::optional<Message> message = receive_message(connection)) {
    if (message->kind == wire::Kind::done) return reply;
    if (message->kind == wire::Kind::failure) {
      throw std::runtime_error{fmt::format("{}: {}", name, printable(message->data))};
    }
    reply.push_back(std::move(*message));
  }
  throw std::runtime_error{name +
                           " has ended, or would not wait for this command to read its answer"};
}

HeapSummary Target::summarize() const {
  HeapSummary summary;
  for (const auto& [kind, first, second, data] : ask(wire::Verb::summary)) {
    if (kind == wire::Kind::statistics) {
      std::memcpy(&summary.statistics, data.data(),
                  std::min(data.size(), sizeof summary.statistics));
      summary.heap_count = first;
      summary.is_recording = second != 0;
    }
    if (kind == wire::Kind::collector) summary.collector = data;
    if (kind == wire::Kind::collector_reason) summary.collector_reason = data;
    if (kind == wire::Kind::limit_reason) summary.limit_reason = data;
  }
  summary.time = std::chrono::steady_clock::now();
  return summary;
}

}  // namespace tenure::tool
