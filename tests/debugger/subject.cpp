// What check_printers.py looks at.
#include <csignal>
#include <tenure/tenure.hpp>

struct Node {
  tenure::Ref<Node> next;
  tenure::Slot slot;
  long value = 0;
  static constexpr auto references = tenure::fields(&Node::next, &Node::slot);
};

int main() {
  const tenure::Heap heap;
  Node* tail = tenure::make<Node>(nullptr, tenure::Value::immediate(-42), 7);
  Node* head = tenure::make<Node>(tail, tenure::Value{tail}, 1);
  const tenure::Root<Node> root = head;
  const tenure::Root<Node> empty_root;
  const tenure::ValueRoot value_root = tenure::Value::immediate(5);
  std::raise(SIGTRAP);
}
