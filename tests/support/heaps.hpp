// Objects and heaps that many tests need.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include <tenure/tenure.hpp>

namespace tenure::test {

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = 1024 * kib;

struct Node {
  Ref<Node> next;
  long value = 0;
  static constexpr auto references = fields(&Node::next);
};

/// With its header.
inline constexpr std::size_t node_bytes = 8 + sizeof(Node);

/// A heap that scans no stack between visits, so no stale word can keep an object alive or in
/// place.
class ExactHeap : public Heap {
 public:
  explicit ExactHeap(std::string_view options) : Heap{options} { tenure_detach(handle()); }

  template <class Work>
  auto visit(Work work) {
    const Attach guard{*this};
    return work();
  }
};

inline void make_garbage(std::size_t bytes) {
  for (std::size_t made = 0; made < bytes; made += 256) keep_alive(make_array<char>(256 - 16));
}

/// A node among dead neighbours, which makes a collector move it rather than keep its page.
inline Node* make_lone_node(long value) {
  make_garbage(300 * kib);  // So that it is not the first on its page either.
  Node* node = make<Node>(nullptr, value);
  make_garbage(256 * kib);
  return node;
}

/// Its values count down to 0.
inline Node* make_list(long length) {
  Node* head = nullptr;
  for (long value = 0; value < length; ++value) head = make<Node>(head, value);
  return head;
}

[[nodiscard]] inline bool is_intact_list(const Node* node, long length) {
  for (; node != nullptr; node = node->next) {
    if (node->value != --length) return false;
  }
  return length == 0;
}

/// Collects in every way, and reuses the memory that was freed. The thread may be unattached.
inline void shake(Heap& heap) {
  heap.collect_young();
  heap.collect();
  heap.collect();
  const Attach guard{heap};
  make_garbage(heap.statistics().max_heap_bytes);
}

/// An address that no scan takes for a pointer.
enum class Disguised : std::uintptr_t {};

[[nodiscard]] inline Disguised disguise(const void* object) {
  return Disguised{~reinterpret_cast<std::uintptr_t>(object)};
}

template <class T>
[[nodiscard]] T* reveal(Disguised address) {
  return reinterpret_cast<T*>(~static_cast<std::uintptr_t>(address));
}

/// Runs `work(index)` on `count` attached threads, and waits for them.
template <class Work>
void run_on_threads(Heap& heap, std::size_t count, Work work) {
  std::vector<std::jthread> threads;
  for (std::size_t index = 0; index < count; ++index) {
    threads.emplace_back([&, index] {
      const Attach guard{heap};
      work(index);
    });
  }
  blocking([&] { threads.clear(); });
}

}  // namespace tenure::test
