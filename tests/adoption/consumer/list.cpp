#include <iostream>
#include <tenure/tenure.hpp>

struct Node {
  tenure::Ref<Node> next;
  long value = 0;
  static constexpr auto references = tenure::fields(&Node::next);
};

// An exception that the library throws must match the type that the program knows.
bool refuses_bad_options() {
  try {
    tenure::Options::parse("--no-such-option");
  } catch (const tenure::OptionError&) {
    return true;
  }
  return false;
}

int main() {
  tenure::Heap heap;
  Node* head = nullptr;
  for (long i = 0; i < 1'000'000; ++i) head = tenure::make<Node>(head, i);
  heap.collect();
  long sum = 0;
  for (const Node* node = head; node != nullptr; node = node->next) sum += node->value;
  if (refuses_bad_options()) std::cout << sum << '\n';
}
