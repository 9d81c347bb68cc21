/* The twin of tool/bench/index.cpp. */
#include <stdbool.h>

#include "yardstick.h"

enum { max_size = 400000 * SCALE };

typedef struct Item {
  struct Item *chain, *older, *newer;
  Text* value;
  uint32_t key;
} Item;

typedef struct {
  int64_t length;
  Item* items[];
} Buckets;

static Item* make_item(uint32_t key) {
  Item* item = GC_NEW(Item);
  item->key = key;
  return item;
}

static Buckets* make_buckets(int64_t length) {
  Buckets* buckets = GC_MALLOC(sizeof(Buckets) + length * sizeof(Item*));
  buckets->length = length;
  return buckets;
}

static Item** bucket_of(Buckets* buckets, uint32_t key) {
  uint32_t hash = key * 0x9E3779B1u;
  return &buckets->items[hash * buckets->length >> 32];
}

static Item* find(Buckets* buckets, uint32_t key) {
  Item* item = *bucket_of(buckets, key);
  while (item && item->key != key) item = item->chain;
  return item;
}

static void add(Buckets* buckets, Item* item) {
  Item** bucket = bucket_of(buckets, item->key);
  item->chain = *bucket;
  *bucket = item;
}

static void drop(Buckets* buckets, Item* item) {
  Item** link = bucket_of(buckets, item->key);
  while (*link != item) link = &(*link)->chain;
  *link = item->chain;
  item->chain = NULL;
}

static Buckets* doubled(const Buckets* buckets) {
  Buckets* larger = make_buckets(2 * buckets->length);
  for (int64_t i = 0; i < buckets->length; i++) {
    for (Item* item = buckets->items[i]; item;) {
      Item* next = item->chain;
      add(larger, item);
      item = next;
    }
  }
  return larger;
}

static void link_as_newest(Item* ends, Item* item) {
  Item* newest = ends->older;
  item->older = newest;
  item->newer = ends;
  newest->newer = item;
  ends->older = item;
}

static void unlink_item(Item* item) {
  Item* older = item->older;
  Item* newer = item->newer;
  older->newer = newer;
  newer->older = older;
  item->older = NULL;
  item->newer = NULL;
}

int64_t run_index(void) {
  Buckets* buckets = make_buckets(16);
  Item* ends = make_item(0);
  ends->older = ends;
  ends->newer = ends;
  int size = 0;
  int64_t sum = 0;
  for (int i = 0; i < 5000000 * SCALE; i++) {
    int key = i / 16 + below(1 + below(3 * max_size));
    Item* item = find(buckets, key);
    bool is_new = item == NULL;
    if (is_new) {
      if (++size > buckets->length) buckets = doubled(buckets);
      item = make_item(key);
      add(buckets, item);
    } else {
      sum += item->value->length;
      unlink_item(item);
    }
    if (is_new || i % 4 == 0) item->value = make_text(16 + below(112));
    link_as_newest(ends, item);
    if (size > max_size) {
      Item* oldest = ends->newer;
      unlink_item(oldest);
      drop(buckets, oldest);
      size--;
    }
  }
  return sum;
}
