// What it costs that pauses search the objects of classes whose members Tenure cannot see. The same
// work is done with such a class, and with one that declares `plain_data`. Each run has a process
// of its own, and no option but its collector.
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>

#include <tenure/tenure.hpp>

namespace {

template <bool is_declared>
class Node {
 public:
  Node(Node* first, Node* second, long number) : left{first}, right{second}, key{number} {}

  tenure::Ref<Node> left;
  tenure::Ref<Node> right;
  long key;

  static constexpr auto references = tenure::fields(&Node::left, &Node::right);
  static constexpr bool plain_data = is_declared;
};

template <class Tree>
Tree* grow(int depth) {
  if (depth == 0) return nullptr;
  Tree* left = grow<Tree>(depth - 1);
  return tenure::make<Tree>(left, grow<Tree>(depth - 1), depth);
}

// 8 GiB of small trees die beside one of `depth`.
template <class Tree, int depth>
void churn() {
  const Tree* kept = grow<Tree>(depth);
  for (int round = 0; round < 1 << 18; ++round) tenure::keep_alive(grow<Tree>(10));
  tenure::keep_alive(kept);
}

template <class Tree>
Tree* with(const Tree* at, long key) {
  if (at == nullptr) return tenure::make<Tree>(nullptr, nullptr, key);
  Tree* left = key < at->key ? with<Tree>(at->left, key) : at->left.get();
  Tree* right = key > at->key ? with<Tree>(at->right, key) : at->right.get();
  return tenure::make<Tree>(left, right, at->key);
}

// 2 million updates of a persistent search tree.
template <class Tree>
void update() {
  std::minstd_rand random;
  Tree* root = nullptr;
  for (int round = 0; round < 2'000'000; ++round)
    root = with(root, static_cast<long>(random() % 500'000));
}

void in_child(auto work) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    work();
    std::fflush(stdout);
    std::_Exit(0);
  }
  int status = 1;
  if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0) std::_Exit(1);
}

std::string measure(const char* collector, void (*work)()) {
  const auto start = std::chrono::steady_clock::now();
  const tenure::Heap heap{fmt::format("--collector={}", collector)};
  work();
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return fmt::format("{:>10.2f}{:>7}{:>8.1f}", seconds.count(), usage.ru_maxrss / 1024,
                     static_cast<double>(heap.statistics().max_pause_ns) / 1e6);
}

void compare(const char* name, void (*declared)(), void (*searched)()) {
  for (const char* collector : {"serial", "regional", "concurrent"}) {
    // A virtual machine charges much for memory that has lain idle, so the first run is not shown.
    in_child([&] { measure(collector, searched); });
    fmt::print("{:<22}{:<12}", name, collector);
    in_child([&] { fmt::print("{}", measure(collector, declared)); });
    in_child([&] { fmt::print("{}\n", measure(collector, searched)); });
  }
}

}  // namespace

int main() {
  fmt::print("Seconds, peak MiB and the longest pause in ms\n{:>59}{:>25}\n", "With plain_data",
             "Without");
  compare("churn beside 2 MiB", &churn<Node<true>, 16>, &churn<Node<false>, 16>);
  compare("churn beside 256 MiB", &churn<Node<true>, 23>, &churn<Node<false>, 23>);
  compare("update 16 MiB", &update<Node<true>>, &update<Node<false>>);
}
