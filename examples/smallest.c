/* The smallest C program: it makes far more list nodes than it keeps, and frees none. */
#include <stdio.h>

#include <tenure/tenure.h>

typedef struct Node {
  tenure_slot next;
  long value;
} Node;

static int fail(void) {
  fprintf(stderr, "%s\n", tenure_last_error());
  return 1;
}

int main(void) {
  static const size_t slots[] = {offsetof(Node, next)};
  const tenure_type* type = tenure_define_type(&(tenure_type_spec){.name = "Node",
                                                                   .size = sizeof(Node),
                                                                   .slot_offsets = slots,
                                                                   .slot_count = 1,
                                                                   .plain_data = true});
  tenure_heap* heap = tenure_heap_create(NULL);
  if (!type || !heap) return fail();

  Node* head = NULL; /* A pointer on the stack is a root. */
  for (long value = 0; value < 5000000; ++value) {
    Node* node = tenure_make(type);
    if (!node) return fail();
    node->value = value;
    tenure_store(&node->next, head);
    if (value % 1000 == 0) head = node;
  }

  long sum = 0;
  for (const Node* node = head; node; node = tenure_load(&node->next)) sum += node->value;
  printf("the kept nodes add up to %ld\n", sum);
  tenure_heap_destroy(heap);
  return 0;
}
