// Built with AddressSanitizer and linked against the ordinary library, as a user's program would
// be.
#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <string_view>

#include "support/heaps.hpp"

extern "C" const char* __asan_default_options() {  // NOLINT(bugprone-reserved-identifier)
  return "detect_stack_use_after_return=1";
}

namespace tenure::test {
namespace {

using Lists = std::array<Node*, 64>;

[[gnu::noinline]] void build(Lists& lists) {
  for (Node*& list : lists) list = make_list(100);
}

// The sanitizer moves `lists` to a fake frame, which is not on the stack.
[[gnu::noinline]] bool keeps_what_a_local_array_holds(Heap& heap) {
  const Attach guard{heap};
  Lists lists{};
  if (__asan_addr_is_in_fake_stack(__asan_get_current_fake_stack(), &lists, nullptr, nullptr) ==
      nullptr) {
    std::puts("the array is not in a fake frame, so this would prove nothing");
    return false;
  }
  build(lists);
  shake(heap);
  run_on_threads(heap, 1, [&](std::size_t) { shake(heap); });
  return std::ranges::all_of(lists, [](const Node* list) { return is_intact_list(list, 100); });
}

long use_a_dead_object(ExactHeap& heap) {
  const Node* dead = heap.visit([] { return make_lone_node(1); });
  heap.collect();
  return dead->value;
}

}  // namespace
}  // namespace tenure::test

int main(int argc, char** argv) {
  using namespace tenure::test;
  if (argc != 3) return 2;
  ExactHeap heap{argv[2]};
  if (std::string_view{argv[1]} == "dead") return use_a_dead_object(heap) == 1 ? 0 : 1;
  return keeps_what_a_local_array_holds(heap) ? 0 : 1;
}
