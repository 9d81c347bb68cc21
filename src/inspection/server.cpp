#include "inspection/server.hpp"

#include <fmt/format.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <optional>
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

// It changes only under the lock of the list of heaps. A fork holds that, so its child knows which
// descriptors to close.
struct State {
  List<Subject*> subjects;
  std::optional<PrivateSocket> socket;
  std::optional<Connection> client;
};

// Never destroyed, since a heap may outlive any static.
State& state() {
  static auto& instance = *new State;
  return instance;
}

void change_state(FunctionRef<void(State&)> change) {
  const std::scoped_lock lock{runtimes::mutex()};
  change(state());
}

std::atomic<bool> has_thread{false};

void forget_thread() {
  has_thread = false;
  state().client.reset();
  state().socket.reset();
}

void dispatch(const wire::Request& request, RawDescriptor file, Outbox& outbox) {
  if (request.version != wire::version) {
    throw std::runtime_error{"it uses Tenure " TENURE_VERSION ", and needs that version's command"};
  }
  std::unique_lock list_lock{runtimes::mutex()};
  const std::size_t count = state().subjects.size();
  if (request.heap >= count) {
    throw std::runtime_error{count == 0 ? "it has no heap at present"
                                        : fmt::format("it has no such heap; it has {}", count)};
  }
  Subject& subject = *state().subjects[request.heap];
  const std::scoped_lock in_use{subject.in_use()};
  list_lock.unlock();
  carry_out(request, std::move(file), subject, count, outbox);
}

// Says whether the client wants allocations watched.
bool serve(const Connection& client) {
  wire::Request request;
  RawDescriptor file;
  if (!client.receive(std::as_writable_bytes(std::span{&request, 1}), file, patience)) return false;
  Outbox outbox{client};
  try {
    dispatch(request, std::move(file), outbox);
    outbox.add(wire::Kind::done);
  } catch (const std::bad_alloc&) {
    outbox.add(wire::Kind::failure, "it is too short of memory");
  } catch (const std::exception& error) {
    outbox.add(wire::Kind::failure, error.what());
  }
  outbox.send(patience);
  return request.verb == wire::Verb::watch || request.verb == wire::Verb::keep_watching;
}

void stop_watching(State& now) {
  for (Subject* subject : now.subjects) subject->stop_watching();
}

void serve_until_idle() {
  change_state([](State& now) { now.socket = PrivateSocket::open(); });
  Instant watch_wanted_at{};
  while (state().socket && state().socket->await_client(patience)) {
    change_state([](State& now) { now.client = now.socket->accept(); });
    if (!state().client) return;
    // Whoever asked for the watch may have gone, while others keep the thread.
    if (Clock::now() - watch_wanted_at > 3 * patience) change_state(&stop_watching);
    if (serve(*state().client)) watch_wanted_at = Clock::now();
    change_state([](State& now) { now.client.reset(); });
  }
}

void run_thread() {
  pthread_setname_np(pthread_self(), "tenure-inspect");
  if_memory_allows(&serve_until_idle);
  change_state([](State& now) {
    stop_watching(now);
    forget_thread();
  });
}

// A client that rings as the thread ends finds no socket, and rings again.
void answer() {
  if (!has_thread.exchange(true) && !start_detached_thread(&run_thread)) has_thread = false;
}

// Invariant no-malloc-in-pause: any other thread may be working in one, or hold a lock of one.
bool may_answer() { return !InLibrary::is_inside() && !is_own_thread(); }

}  // namespace

void offer(Subject& subject) {
  change_state([&](State& now) { now.subjects.push_back(&subject); });
  // Not under that lock, which a fork takes while it holds the C library's list of handlers.
  [[maybe_unused]] static const int registration = pthread_atfork(nullptr, nullptr, &forget_thread);
  change_state([](State& /*now*/) { doorbell::install({&may_answer, &answer}); });
}

void withdraw(Subject& subject) {
  if (!subject.runtime().plan().allows_inspection) return;
  change_state([&](State& now) { std::erase(now.subjects, &subject); });
  const std::scoped_lock wait_for_request{subject.in_use()};
}

}  // namespace tenure::inspection
