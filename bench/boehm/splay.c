/* The twin of tool/bench/splay.cpp. */
#include "parcel.h"

typedef struct Node {
  struct Node *left, *right;
  Parcel* parcel;
  int64_t key;
} Node;

static Node* node(Parcel* parcel, int64_t key) {
  Node* node = GC_NEW(Node);
  node->parcel = parcel;
  node->key = key;
  return node;
}

static Node* splay_to(Node* top, int64_t key) {
  Node* head = node(NULL, 0);
  Node* lesser = head;
  Node* greater = head;
  while (key != top->key) {
    if (key < top->key) {
      Node* child = top->left;
      if (child != NULL && key < child->key) {
        top->left = child->right;
        child->right = top;
        top = child;
        child = top->left;
      }
      if (child == NULL) break;
      greater->left = top;
      greater = top;
      top = child;
    } else {
      Node* child = top->right;
      if (child != NULL && key > child->key) {
        top->right = child->left;
        child->left = top;
        top = child;
        child = top->right;
      }
      if (child == NULL) break;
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

static Node* insert_above(Node* root, int64_t key) {
  Node* added = node(make_parcel(5), key);
  if (key > root->key) {
    added->left = root;
    added->right = root->right;
    root->right = NULL;
  } else {
    added->right = root;
    added->left = root->left;
    root->left = NULL;
  }
  return added;
}

static Node* remove_root(Node* root) {
  Node* left = root->left;
  Node* right = root->right;
  if (left == NULL) return right;
  Node* top = splay_to(left, root->key);
  top->right = right;
  return top;
}

int64_t run_splay(void) {
  Node* root = node(make_parcel(5), -1);
  int size = 1;
  int64_t sum = 0;
  for (int i = 0; i < 500000 * SCALE; i++) {
    int64_t key = below(1 << 30);
    root = splay_to(root, key);
    if (root->key == key) continue;
    root = insert_above(root, key);
    if (++size <= 16000 * SCALE) continue;
    root = splay_to(root, below(1 << 30));
    sum += root->key;
    root = remove_root(root);
    size--;
  }
  return sum;
}
