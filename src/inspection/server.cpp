#include "inspection/server.hpp"

#include <fmt/format.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <stdexcept>
#include <utility>

#include "inspection/requests.hpp"
#include "platform/doorbell.hpp"
#include "platform/last_thread.hpp"
#include "runtime/preemption.hpp"
#include "runtime/runtimes.hpp"

namespace tenure::inspection {
namespace {

// For the next client, and for one that is slow to ask or to read.
constexpr Duration patience = std::chrono::seconds{2};

// The lock of the list of heaps guards it. Never destroyed, since a heap may outlive any static.
List<Subject*>& subjects() {
  static auto& list = *new List<Subject*>;
  return list;
}

std::atomic<bool> has_thread{false};

// Those of the socket, its path and the client, which the child of a fork must close. Each is noted
// after it is opened and forgotten before it is closed, so the child never closes another's.
std::array<std::atomic<int>, 3> descriptors{-1, -1, -1};

class ClosedInChild {
 public:
  ClosedInChild(std::size_t index, int descriptor) : note_{descriptors[index]} {
    note_ = descriptor;
  }
  ClosedInChild(const ClosedInChild&) = delete;
  ClosedInChild& operator=(const ClosedInChild&) = delete;
  ~ClosedInChild() { note_ = -1; }

 private:
  std::atomic<int>& note_;
};

void forget_thread() {
  has_thread = false;
  for (std::atomic<int>& descriptor : descriptors) RawDescriptor{descriptor.exchange(-1)};
}

void dispatch(const wire::Request& request, RawDescriptor file, Outbox& outbox) {
  if (request.version != wire::version) {
    throw std::runtime_error{"it uses Tenure " TENURE_VERSION ", and needs that version's command"};
  }
  std::unique_lock list_lock{runtimes::mutex()};
  const std::size_t count = subjects().size();
  if (request.heap >= count) {
    throw std::runtime_error{count == 0 ? "it has no heap at present"
                                        : fmt::format("it has no such heap; it has {}", count)};
  }
  Subject& subject = *subjects()[request.heap];
  const std::scoped_lock in_use{subject.in_use()};
  list_lock.unlock();
  carry_out(request, std::move(file), subject, count, outbox);
}

// Returns for how long the client has asked to have allocations watched.
Duration serve(const Connection& client) {
  const ClosedInChild noted{2, client.number()};
  wire::Request request;
  RawDescriptor file;
  if (!client.receive(std::as_writable_bytes(std::span{&request, 1}), file, patience)) return {};
  Outbox outbox{client};
  try {
    dispatch(request, std::move(file), outbox);
    outbox.add(wire::Kind::done);
  } catch (const std::bad_alloc&) {
    outbox.add(wire::Kind::failure, "it is too short of memory");
  } catch (const std::exception& error) {
    outbox.add(wire::Kind::failure, error.what());
  }
  Duration left = patience;
  outbox.send(left);
  return Duration{request.verb == wire::Verb::watch ? request.nanoseconds : 0};
}

void stop_watching() {
  const std::scoped_lock lock{runtimes::mutex()};
  for (Subject* subject : subjects()) subject->stop_watching();
}

void serve_until_idle() {
  const std::optional<PrivateSocket> socket = PrivateSocket::open();
  if (!socket) return;
  const ClosedInChild noted_socket{0, socket->number()};
  const ClosedInChild noted_path{1, socket->path_number()};
  Instant watching_until{};
  const auto time_left = [&] {
    return std::max(watching_until - Clock::now(), Duration{}) + patience;
  };
  while (const std::optional<Connection> client = socket->accept(time_left())) {
    // Whoever asked for the watch may have gone, while others keep the thread.
    if (Clock::now() > watching_until + patience) stop_watching();
    const Duration watch = serve(*client);
    if (watch > Duration{}) watching_until = std::max(watching_until, Clock::now() + watch);
  }
}

void run_thread() {
  pthread_setname_np(pthread_self(), "tenure-inspect");
  if_memory_allows(&serve_until_idle);
  stop_watching();
  has_thread = false;
}

// A client that rings as the thread ends finds no socket, and rings again.
void answer() {
  if (!has_thread.exchange(true) && !start_detached_thread(&run_thread)) has_thread = false;
}

// Invariant no-malloc-in-pause: any other thread may be working in one, or hold a lock of one.
bool may_answer() { return !InLibrary::is_inside() && !is_own_thread(); }

}  // namespace

void offer(Subject& subject) {
  [[maybe_unused]] static const int registration = pthread_atfork(nullptr, nullptr, &forget_thread);
  const std::scoped_lock lock{runtimes::mutex()};
  doorbell::install({&may_answer, &answer});
  subjects().push_back(&subject);
}

void withdraw(Subject& subject) {
  if (!subject.runtime().plan().allows_inspection) return;
  {
    const std::scoped_lock lock{runtimes::mutex()};
    std::erase(subjects(), &subject);
  }
  const std::scoped_lock wait_for_request{subject.in_use()};
}

}  // namespace tenure::inspection
