/* Keeps objects in every kind of variable that C has. Its argument is the heap's options. */
#include <stdio.h>
#include <stdlib.h>
#include <tenure/tenure.h>

enum { COUNT = 300, LARGE_COUNT = 1 << 20, LARGE_STEP = LARGE_COUNT / COUNT };

void** library_globals(size_t* count);
void** library_thread_locals(size_t* count);

void* zeroed[COUNT];
void* initialized[COUNT] = {zeroed};
static tenure_slot slots[COUNT];
static _Thread_local void* own[COUNT];
static void* large[LARGE_COUNT];

static const tenure_type* number_type;

static void require(bool holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "failed: %s\n", what);
  exit(1);
}

static long* make_number(long value) {
  long* number = tenure_make(number_type);
  require(number != NULL, "allocating");
  *number = value;
  return number;
}

static void shake(tenure_heap* heap) {
  for (int round = 0; round < 3; ++round) {
    for (long count = 0; count < 500000; ++count) make_number(-1);
    require((round == 1 ? tenure_collect : tenure_collect_young)(heap) == TENURE_OK, "collecting");
  }
}

static void check(tenure_heap* heap, void** table, size_t count, size_t step, const char* name) {
  for (size_t index = 0; index < count; ++index) table[index * step] = make_number((long)index);
  shake(heap);
  for (size_t index = 0; index < count; ++index) {
    require(*(const long*)table[index * step] == (long)index, name);
  }
}

int main(int argument_count, char** arguments) {
  static void* in_function[COUNT];
  number_type = tenure_define_type(&(tenure_type_spec){.name = "number", .size = sizeof(long)});
  tenure_heap* heap = tenure_heap_create(arguments[argument_count - 1]);
  require(heap != NULL, "making the heap");

  for (long index = 0; index < COUNT; ++index) tenure_store(&slots[index], make_number(index));
  check(heap, zeroed, COUNT, 1, "a zeroed global");
  check(heap, initialized, COUNT, 1, "an initialized global");
  check(heap, in_function, COUNT, 1, "a function's static");
  check(heap, own, COUNT, 1, "a thread-local variable");
  check(heap, large, COUNT, LARGE_STEP, "a large global");
  size_t count = 0;
  void** table = library_globals(&count);
  check(heap, table, count, 1, "a library's global");
  table = library_thread_locals(&count);
  check(heap, table, count, 1, "a library's thread-local variable");
  for (long index = 0; index < COUNT; ++index) {
    require(*(const long*)tenure_load(&slots[index]) == index, "a global slot");
  }
  tenure_heap_destroy(heap);
  return 0;
}
