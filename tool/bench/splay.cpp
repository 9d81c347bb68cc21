// Mid-lived data in a structure that keeps changing: a splay tree whose nodes own small trees.
#include <tenure/tenure.hpp>

#include "bench/parcel.hpp"
#include "bench/random.hpp"
#include "bench/yardstick.hpp"

namespace tenure::tool {
namespace {
namespace splay {

constexpr std::uint32_t key_bound = 1 << 30;

struct Node {
  Ref<Node> left;
  Ref<Node> right;
  Ref<Parcel> parcel;
  std::int64_t key;
  static constexpr auto references = fields(&Node::left, &Node::right, &Node::parcel);
};

Node* node(Parcel* parcel, std::int64_t key) { return make<Node>(nullptr, nullptr, parcel, key); }

// Sleator and Tarjan's top-down splay. Returns the new root: the key's node, or a neighbour.
Node* splay_to(Node* top, std::int64_t key) {
  Node* const head = node(nullptr, 0);
  Node* lesser = head;
  Node* greater = head;
  while (key != top->key) {
    if (key < top->key) {
      Node* child = top->left;
      if (child != nullptr && key < child->key) {
        top->left = child->right;
        child->right = top;
        top = child;
        child = top->left;
      }
      if (child == nullptr) break;
      greater->left = top;
      greater = top;
      top = child;
    } else {
      Node* child = top->right;
      if (child != nullptr && key > child->key) {
        top->right = child->left;
        child->left = top;
        top = child;
        child = top->right;
      }
      if (child == nullptr) break;
      lesser->right = top;
      lesser = top;
      top = child;
    }
  }
  lesser->right = top->left;
  greater->left = top->right;
  top->left = head->right;
  top->right = head->left;
  return top;
}

Node* insert_above(Node* root, std::int64_t key) {
  Node* const added = node(make_parcel(5), key);
  if (key > root->key) {
    added->left = root;
    added->right = root->right;
    root->right = nullptr;
  } else {
    added->right = root;
    added->left = root->left;
    root->left = nullptr;
  }
  return added;
}

Node* remove_root(const Node* root) {
  Node* const left = root->left;
  Node* const right = root->right;
  if (left == nullptr) return right;
  Node* const top = splay_to(left, root->key);
  top->right = right;
  return top;
}

}  // namespace splay
}  // namespace

Outcome run_splay(Heap& /*heap*/, std::uint32_t scale, Progress& progress) {
  const std::uint32_t max_size = 16'000 * scale;
  const std::uint32_t insertions = 500'000 * scale;
  Random random;
  splay::Node* root = splay::node(make_parcel(5), -1);
  std::uint32_t size = 1;
  std::int64_t sum = 0;
  for (std::uint32_t i = 0; i < insertions; ++i) {
    progress.count(i, insertions);
    const std::int64_t key = random.below(splay::key_bound);
    root = splay::splay_to(root, key);
    if (root->key == key) continue;
    root = splay::insert_above(root, key);
    if (++size <= max_size) continue;
    root = splay::splay_to(root, random.below(splay::key_bound));
    sum += root->key;
    root = splay::remove_root(root);
    --size;
  }
  return {{"checksum", sum}};
}

}  // namespace tenure::tool
