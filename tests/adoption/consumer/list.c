#include <stdio.h>
#include <tenure/tenure.h>

typedef struct node {
  tenure_slot next;
  long value;
} node;

/* As a plugin, this has more than fits in the space that dlopen() keeps for initial-exec variables.
 */
_Thread_local char scratch[64 * 1024];

static int fail(void) {
  fprintf(stderr, "%s\n", tenure_last_error());
  return 1;
}

int main(void) {
  const size_t slots[] = {offsetof(node, next)};
  const tenure_type_spec spec = {
      .name = "node", .size = sizeof(node), .slot_offsets = slots, .slot_count = 1};
  const tenure_type* type = tenure_define_type(&spec);
  tenure_heap* heap = tenure_heap_create(NULL);
  if (!type || !heap) return fail();

  node* head = NULL;
  for (long i = 0; i < 1000000; ++i) {
    node* made = tenure_make(type);
    if (!made) return fail();
    tenure_store(&made->next, head);
    made->value = i;
    head = made;
  }
  if (tenure_collect(heap) != TENURE_OK) return fail();
  long sum = 0;
  for (const node* at = head; at; at = tenure_load(&at->next)) sum += at->value;
  printf("%ld\n", sum);
  tenure_heap_destroy(heap);
  return 0;
}
