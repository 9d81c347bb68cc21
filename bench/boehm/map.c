/* The twin of tool/bench/map.cpp. */
#include "yardstick.h"

typedef struct Entry {
  struct Entry *left, *right;
  int key;
  int64_t value;
} Entry;

static Entry* entry(Entry* left, Entry* right, int key, int64_t value) {
  Entry* entry = GC_NEW(Entry);
  *entry = (Entry){left, right, key, value};
  return entry;
}

static Entry* put(Entry* at, int key, int64_t value) {
  if (!at) return entry(NULL, NULL, key, value);
  if (key < at->key) return entry(put(at->left, key, value), at->right, at->key, at->value);
  if (key > at->key) return entry(at->left, put(at->right, key, value), at->key, at->value);
  return entry(at->left, at->right, key, at->value + value);
}

static int64_t total(const Entry* at) {
  return at ? at->value * at->key + total(at->left) + total(at->right) : 0;
}

int64_t run_map(void) {
  Entry* root = NULL;
  for (int i = 0; i < 3000000 * SCALE; i++) root = put(root, below(500000 * SCALE), i & 1023);
  return total(root);
}
