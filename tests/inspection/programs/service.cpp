// Services to look into. The argument names one. Each prints a line once its heap is ready.
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include <tenure/tenure.hpp>

using namespace std::chrono_literals;
using namespace tenure;

struct Session {
  Ref<String> user;
  Ref<Array<char>> buffer;
  static constexpr auto references = fields(&Session::user, &Session::buffer);
};
struct Listener {
  Ref<Session> session;
  static constexpr auto references = fields(&Listener::session);
};
struct EventBus {
  Vector<Ref<Listener>> listeners;
  static constexpr auto references = fields(&EventBus::listeners);
};
struct App {
  Ref<EventBus> bus;
  HashMap<long, Ref<Array<char>>> cache;
  static constexpr auto references = fields(&App::bus, &App::cache);
};
struct Link {
  Ref<Link> next;
  static constexpr auto references = fields(&Link::next);
};

[[gnu::noinline]] Session* open_session(long id) {
  auto* user = make<String>("secret of user " + std::to_string(id));
  return make<Session>(user, make_array<char>(2048));  // The line that leaks.
}

namespace {

void say(const std::string& line) {
  std::puts(line.c_str());
  std::fflush(stdout);
}

void wait_for_a_line() {
  std::array<char, 16> line{};
  if (std::fgets(line.data(), line.size(), stdin) == nullptr) _exit(0);
}

void serve(App* app, long id, bool subscribes) {
  Session* session = open_session(id);
  if (subscribes) app->bus->listeners.push_back(make<Listener>(session));
  app->cache[id % 4000] = make_array<char>(4096);
}

Root<App> make_app(long listeners) {
  Root<App> app = make<App>(make<EventBus>());
  for (long id = 0; id < 4000; ++id) serve(app, id, id < listeners);
  return app;
}

// The cache is of the same type as the leak, and larger. The pace does not depend on the machine.
void leak() {
  const Root<App> app = make_app(0);
  say("ready");
  for (long id = 0;; ++id) {
    serve(app, id, id % 3 == 0);
    if (id % 6 == 0) std::this_thread::sleep_for(1ms);
  }
}

void rest() {
  const Root<App> app = make_app(100);
  say("ready");
  wait_for_a_line();
}

void hold_a_long_list() {
  Root<Link> list;
  for (int count = 0; count < 1'000'000; ++count) list = make<Link>(list.get());
  for (say("ready");; say("alive")) {
    wait_for_a_line();
    tenure_keep_alive(make<Listener>());
  }
}

void drop_a_spike() {
  std::thread{[] {
    Root<Link> list;
    for (int count = 0; count < 4'000'000; ++count) list = make<Link>(list.get());
  }}.join();
  say("ready");
  wait_for_a_line();
}

void spin() {
  static std::atomic<long> turns{0};
  say("ready");
  for (;;) ++turns;
}

void block_all_signals() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, nullptr);
  rest();
}

void cancel_a_thread(Heap& heap) {
  const auto cancel_one = [] {
    std::thread doomed{[] {
      for (;;) pause();
    }};
    pthread_cancel(doomed.native_handle());
    doomed.join();
  };
  cancel_one();
  heap.collect();
  say("ready");
  wait_for_a_line();
  cancel_one();
  say("cancelled");
}

void fork_on_request() {
  say("ready");
  wait_for_a_line();
  if (::fork() != 0) return static_cast<void>(wait(nullptr));
  const Root<App> app = make_app(7);
  say(std::to_string(getpid()));
  wait_for_a_line();
}

// Says whether a wait of 1.5 s ended as it would have, and no earlier.
void sleep_in(const std::string& call) {
  const std::map<std::string, bool (*)()> calls{
      {"usleep", [] { return usleep(1'500'000) == 0; }},
      {"poll", [] { return poll(nullptr, 0, 1500) == 0; }},
      {"select",
       [] {
         timeval limit{1, 500'000};
         return select(0, nullptr, nullptr, nullptr, &limit) == 0;
       }},
      {"epoll_wait",
       [] {
         epoll_event event{};
         return epoll_wait(epoll_create1(0), &event, 1, 1500) == 0;
       }},
      {"sem_timedwait", [] {
         sem_t never{};
         sem_init(&never, 0, 0);
         timespec limit{};
         clock_gettime(CLOCK_REALTIME, &limit);
         limit.tv_sec += 2;
         return sem_timedwait(&never, &limit) != 0 && errno == ETIMEDOUT;
       }}};
  say("ready");
  const auto start = std::chrono::steady_clock::now();
  const bool has_timed_out = calls.at(call)();
  say(has_timed_out && std::chrono::steady_clock::now() - start >= 1500ms ? "whole" : "cut short");
  wait_for_a_line();
}

void run(const std::string& name) {
  Heap heap;
  if (name == "leak") return leak();
  if (name == "rest") return rest();
  if (name == "list") return hold_a_long_list();
  if (name == "spike") return drop_a_spike();
  if (name == "spin") return spin();
  if (name == "masked") return block_all_signals();
  if (name == "cancel") return cancel_a_thread(heap);
  if (name == "fork") return fork_on_request();
  if (name != "two") return sleep_in(name);
  const Heap second{"--collector=parallel"};
  rest();
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2) return 2;
  run(arguments[1]);
} catch (const std::exception& error) {
  say(error.what());
  return 1;
}
