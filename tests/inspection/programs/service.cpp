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
#include <future>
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

void await_a_promise() {
  std::promise<void> never;
  say("ready");
  never.get_future().wait();
}

void block_all_signals() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, nullptr);
  rest();
}

// Its clean-up waits for a thread that needs collections, so it must be open to preemption.
void* wait_to_be_cancelled(void* /*nothing*/) {
  struct CleanUp {
    ~CleanUp() {
      std::thread{[] {
        for (int count = 0; count < 5'000'000; ++count) tenure_keep_alive(make<Link>());
      }}.join();
    }
  } clean_up;
  tenure_keep_alive(make<Link>());
  for (;;) pause();
}

void cancel_threads() {
  for (const char* line : {"ready", "cancelled"}) {
    pthread_t doomed{};
    pthread_create(&doomed, nullptr, &wait_to_be_cancelled, nullptr);
    std::this_thread::sleep_for(50ms);
    pthread_cancel(doomed);
    pthread_join(doomed, nullptr);
    say(line);
    wait_for_a_line();
  }
}

void fork_all_the_time() {
  std::thread{leak}.detach();
  for (;; std::this_thread::sleep_for(2ms)) {
    if (::fork() == 0) _exit(0);
    wait(nullptr);
  }
}

// Says how many have run while it was neither allocating nor collecting.
void leave_destructors() {
  static std::atomic<int> destroyed{0};
  struct Owner {
    ~Owner() { ++destroyed; }
  };
  for (int count = 0; count < 100; ++count) tenure_keep_alive(make<Owner>());
  const int before = destroyed;
  say("ready");
  wait_for_a_line();
  say(std::to_string(destroyed - before));
}

void keep_a_stack_of_its_own() {
  tenure_add_root_callback(
      tenure_current_heap(), [](tenure_root_visitor*, void*) {}, nullptr);
  rest();
}

// The fiber's first frame has no caller, and the word that would name one is garbage.
void leak_on_a_fiber() {
#if defined(__x86_64__)
  static std::vector<char> stack(1 << 20, 'A');
  const auto enter = [](void* /*nothing*/) {
    asm volatile("mov %0, %%rsp; jmp *%1" : : "r"(&stack[stack.size() - 72]), "r"(&leak));
  };
  tenure_fiber_switch(tenure_fiber_create(stack.data(), stack.size()), enter, nullptr);
#else
  leak();
#endif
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
      {"ppoll",
       [] {
         sigset_t handled;
         sigemptyset(&handled);
         sigaddset(&handled, SIGUSR1);
         std::signal(SIGUSR1, [](int) {});
         sigset_t before;
         sigprocmask(SIG_BLOCK, &handled, &before);
         const timespec limit{1, 500'000'000};
         return ppoll(nullptr, 0, &limit, &before) == 0;
       }},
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
  const Heap heap;
  if (name == "leak") return leak();
  if (name == "rest") return rest();
  if (name == "list") return hold_a_long_list();
  if (name == "spike") return drop_a_spike();
  if (name == "spin") return spin();
  if (name == "masked") return block_all_signals();
  if (name == "cancel") return cancel_threads();
  if (name == "forks") return fork_all_the_time();
  if (name == "destructors") return leave_destructors();
  if (name == "callback") return keep_a_stack_of_its_own();
  if (name == "fiber") return leak_on_a_fiber();
  if (name == "future") return await_a_promise();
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
