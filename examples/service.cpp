// A social network that threads share. Friendships make cycles, and a request may still be reading
// a member who has left. Nothing counts references, and readers take no lock.
#include <atomic>
#include <iostream>
#include <mutex>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include <tenure/tenure.hpp>

namespace {

constexpr int member_count = 1000;
constexpr int thread_count = 4;
constexpr int requests_per_thread = 50'000;

struct Member;

// A list never changes once it is published, so a reader can walk it while others replace it.
struct Friend {
  tenure::Ref<Member> member;
  tenure::Ref<Friend> next;
  static constexpr auto references = tenure::fields(&Friend::member, &Friend::next);
};

std::atomic<long> members_in_memory;

struct Member {
  explicit Member(int number) : name{"member " + std::to_string(number)} { ++members_in_memory; }
  ~Member() { --members_in_memory; }

  std::string name;
  tenure::Ref<Friend> friends;
  static constexpr auto references = tenure::fields(&Member::friends);
};

Friend* without(const Friend* list, const Member* member) {
  Friend* copy = nullptr;
  for (; list != nullptr; list = list->next) {
    if (list->member != member) copy = tenure::make<Friend>(list->member, copy);
  }
  return copy;
}

class Network {
  tenure::Vector<tenure::Ref<Member>> members_;
  tenure::Mutex writing_;  // Unlike a std::mutex, it lets collections proceed while threads wait.

 public:
  static constexpr auto references = tenure::fields(&Network::members_);

  Network() {
    for (int number = 0; number < member_count; ++number) {
      members_.push_back(tenure::make<Member>(number));
    }
  }

  void befriend(int first, int second) {
    const std::scoped_lock lock{writing_};
    Member* a = members_[first];
    Member* b = members_[second];
    a->friends = tenure::make<Friend>(b, a->friends);
    b->friends = tenure::make<Friend>(a, b->friends);
  }

  // The one who leaves still points at its friends, for the requests that are passing through it.
  void replace(int number) {
    const std::scoped_lock lock{writing_};
    const Member* leaving = members_[number];
    members_[number] = tenure::make<Member>(number);
    for (const Friend* link = leaving->friends; link != nullptr; link = link->next) {
      link->member->friends = without(link->member->friends, leaving);
    }
  }

  [[nodiscard]] std::string suggest_friends(int number) const {
    std::string names;
    for (const Friend* near = members_[number]->friends; near != nullptr; near = near->next) {
      for (const Friend* far = near->member->friends; far != nullptr; far = far->next) {
        names += far->member->name + '\n';
      }
    }
    return names;
  }
};

std::size_t serve(Network& network, unsigned seed) {
  std::minstd_rand random{seed};
  std::uniform_int_distribution<int> anyone{0, member_count - 1};
  std::size_t bytes_sent = 0;
  for (int request = 0; request < requests_per_thread; ++request) {
    if (request % 10 == 0) {
      network.replace(anyone(random));
    } else if (request % 2 == 0) {
      network.befriend(anyone(random), anyone(random));
    } else {
      bytes_sent += network.suggest_friends(anyone(random)).size();
    }
  }
  return bytes_sent;
}

}  // namespace

int main() {
  {
    tenure::Heap heap;
    heap.start_finalizer_thread();  // It runs ~Member().
    // The threads' closures lie outside the heap and the stacks, so they use a Root.
    const tenure::Root<Network> network = tenure::make<Network>();
    std::atomic<std::size_t> bytes_sent;
    std::vector<std::jthread> threads;
    for (unsigned seed = 1; seed <= thread_count; ++seed) {
      threads.emplace_back([&, network, seed] {
        const tenure::Attach guard{heap};
        bytes_sent += serve(*network, seed);
      });
    }
    tenure::blocking([&] { threads.clear(); });
    heap.collect();
    std::cout << thread_count * requests_per_thread << " requests sent " << bytes_sent
              << " bytes\n";
    for (const tenure::CensusRow& row : heap.census()) {
      std::cout << row.objects << " reachable of type " << row.type_name << '\n';
    }
  }
  std::cout << members_in_memory << " members outlived the heap\n";
}
