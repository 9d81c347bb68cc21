/* Every function of the C API, from C11. The argument is the heap's options. */
#define _GNU_SOURCE /* For ucontext and memfd_create(). */

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <tenure/tenure.h>

#include "support/instrumentation.h"

#define CHECK(condition) check(condition, #condition, __LINE__)
#define CHECK_OK(call) CHECK((call) == TENURE_OK)

static void check(bool holds, const char* condition, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: %s is false; the last error is \"%s\"\n", line, condition,
          tenure_last_error());
  abort();
}

static bool failed_with(tenure_status status, const char* words) {
  return tenure_last_status() == status && strstr(tenure_last_error(), words) != NULL;
}

struct pair {
  long number;
  tenure_slot next;
};

struct vector {
  size_t length;
  tenure_slot elements[];
};

static const size_t pair_slots[] = {offsetof(struct pair, next)};
static const tenure_type_spec pair_spec = {.name = "pair",
                                           .size = sizeof(struct pair),
                                           .slot_offsets = pair_slots,
                                           .slot_count = 1,
                                           .tag = 7};
static const tenure_type_spec vector_spec = {.name = "vector",
                                             .size = sizeof(struct vector),
                                             .element_size = sizeof(tenure_slot),
                                             .elements_are_slots = true};
static const tenure_type* pair_type;
static const tenure_type* vector_type;
static tenure_heap* heap;

static struct pair* make_pair(long number, struct pair* next) {
  struct pair* pair = tenure_make(pair_type);
  CHECK(pair != NULL && pair->number == 0 && tenure_load(&pair->next) == NULL);
  pair->number = number;
  tenure_store(&pair->next, next);
  return pair;
}

static long number_of(tenure_value value) {
  return ((struct pair*)tenure_to_object(value))->number;
}

/* Detached, this thread has no stack for a stale word to be on. */
static void collect_exactly(void) {
  CHECK_OK(tenure_detach(heap));
  CHECK_OK(tenure_collect_young(heap));
  CHECK_OK(tenure_collect(heap));
  CHECK_OK(tenure_verify(heap));
  CHECK_OK(tenure_attach(heap));
}

static tenure_statistics statistics(void) {
  tenure_statistics now;
  tenure_get_statistics(heap, &now, sizeof now);
  return now;
}

static void test_types(void) {
  struct pair* pair = make_pair(1, NULL);
  CHECK(tenure_type_of(pair) == pair_type);
  CHECK(tenure_has_type(pair, pair_type) && !tenure_has_type(pair, vector_type));
  CHECK(strcmp(tenure_type_name(pair_type), "pair") == 0);
  CHECK(tenure_tag_of(pair) == 7);
}

static void test_bad_types(void) {
  const size_t misaligned[] = {4};
  const size_t outside[] = {16};
  const size_t twice[] = {8, 8};
  const size_t on_the_length[] = {0};
  const tenure_type_spec specs[] = {
      {.name = "bad", .size = 16, .slot_offsets = misaligned, .slot_count = 1},
      {.name = "bad", .size = 16, .slot_offsets = outside, .slot_count = 1},
      {.name = "bad", .size = 16, .slot_offsets = twice, .slot_count = 2},
      {.name = "bad", .size = 16, .slot_count = 1},
      {.name = "bad", .size = 8, .slot_offsets = on_the_length, .slot_count = 1, .element_size = 1},
      {.name = "bad", .size = 0, .element_size = 1},
      {.name = "bad", .size = 8, .element_size = 4, .elements_are_slots = true},
      {.name = "bad", .size = SIZE_MAX}};
  for (size_t index = 0; index < sizeof specs / sizeof *specs; ++index) {
    CHECK(tenure_define_type(&specs[index]) == NULL && failed_with(TENURE_INVALID_ARGUMENT, "bad"));
  }
}

static void test_failures(void) {
  CHECK(tenure_heap_create("--heap=lots") == NULL && failed_with(TENURE_INVALID_OPTION, "--heap"));
  CHECK(tenure_current_heap() == heap);
  CHECK(tenure_make_array(vector_type, SIZE_MAX) == NULL);
  CHECK(failed_with(TENURE_OUT_OF_MEMORY, "vector"));
  CHECK(tenure_unpin(make_pair(0, NULL)) == TENURE_INVALID_ARGUMENT);
  CHECK(tenure_remove_root_range(heap, &heap) == TENURE_INVALID_ARGUMENT);

  CHECK_OK(tenure_detach(heap));
  CHECK(tenure_current_heap() == NULL);
  CHECK(tenure_detach(heap) == TENURE_NOT_ATTACHED);
  CHECK(tenure_make(pair_type) != NULL && tenure_current_heap() == heap);
}

static void test_slots(void) {
  struct vector* vector = tenure_make_array(vector_type, 6);
  tenure_slot* slots = vector->elements;
  const tenure_value pair = tenure_from_object(make_pair(5, NULL));
  const uint32_t hash = tenure_identity_hash(tenure_to_object(pair));
  tenure_store_value(&slots[0], tenure_from_immediate(-9));
  tenure_fill_slots(&slots[1], 2, pair);
  tenure_copy_slots(&slots[2], &slots[0], 3);
  tenure_value expected = pair;
  CHECK(!tenure_compare_exchange(&slots[2], &expected, 0) && tenure_to_immediate(expected) == -9);
  CHECK(tenure_compare_exchange(&slots[2], &expected, tenure_from_immediate(4)));
  tenure_root root = {0};
  CHECK_OK(tenure_root_set(&root, tenure_from_object(vector)));
  collect_exactly();

  vector = tenure_to_object(tenure_root_get(&root));
  slots = vector->elements;
  CHECK(vector->length == 6 && tenure_load_value(&slots[5]) == 0);
  CHECK(tenure_is_immediate(tenure_load_value(&slots[0])));
  CHECK(tenure_load_value(&slots[2]) == tenure_from_immediate(4));
  CHECK(number_of(tenure_load_value(&slots[4])) == 5);
  CHECK(tenure_identity_hash(tenure_load(&slots[1])) == hash);
  tenure_keep_alive(vector);
  tenure_root_release(&root);
  CHECK(tenure_root_get(&root) == 0);
}

static void report_value(tenure_root_visitor* visitor, void* value) {
  tenure_visit_roots(visitor, value, 1);
}

static void test_roots(void) {
  tenure_value* const in_range = calloc(2, sizeof(tenure_value));
  CHECK(in_range != NULL);
  tenure_value* const reported = in_range + 1;
  CHECK_OK(tenure_add_root_range(heap, in_range, sizeof *in_range));
  CHECK_OK(tenure_add_root_callback(heap, report_value, reported));
  *in_range = tenure_from_object(make_pair(1, NULL));
  *reported = tenure_from_object(make_pair(2, NULL));
  struct pair* pinned = make_pair(3, NULL);
  CHECK_OK(tenure_pin(pinned));
  collect_exactly();
  CHECK(number_of(*in_range) == 1 && number_of(*reported) == 2 && pinned->number == 3);
  CHECK_OK(tenure_unpin(pinned));
  CHECK_OK(tenure_remove_root_range(heap, in_range));
  CHECK_OK(tenure_remove_root_callback(heap, report_value, reported));
  CHECK(tenure_remove_root_callback(heap, report_value, reported) == TENURE_INVALID_ARGUMENT);
  free(in_range);
}

static void test_weakness(void) {
  struct pair* key = make_pair(1, NULL);
  tenure_weak* weak = tenure_weak_make(key);
  tenure_ephemeron* ephemeron = tenure_ephemeron_make(key, tenure_from_immediate(2));
  tenure_ephemeron_set_value(ephemeron, tenure_from_object(make_pair(3, key)));
  CHECK_OK(tenure_pin(key));
  CHECK_OK(tenure_pin(weak));
  CHECK_OK(tenure_pin(ephemeron));
  collect_exactly();
  CHECK(tenure_weak_get(weak) == key && tenure_ephemeron_key(ephemeron) == key);
  CHECK(number_of(tenure_ephemeron_value(ephemeron)) == 3);
  CHECK_OK(tenure_unpin(key));
  collect_exactly();
  CHECK(tenure_weak_get(weak) == NULL && tenure_ephemeron_key(ephemeron) == NULL);
  CHECK(tenure_ephemeron_value(ephemeron) == 0);
  CHECK_OK(tenure_unpin(weak));
  CHECK_OK(tenure_unpin(ephemeron));
}

static void add_number(void* pair, void* sum) {
  atomic_fetch_add((atomic_long*)sum, ((struct pair*)pair)->number);
}

static void nap(void* unused) {
  (void)unused;
  usleep(1000);
}

static void test_finalizers(void) {
  static atomic_long sum;
  CHECK(tenure_run_finalizers(heap) == 0); /* From here on, they wait to be asked for. */
  CHECK_OK(tenure_add_finalizer(make_pair(1, NULL), add_number, &sum));
  collect_exactly();
  CHECK(sum == 0 && tenure_run_finalizers(heap) == 1 && sum == 1);
  CHECK_OK(tenure_start_finalizer_thread(heap));
  CHECK_OK(tenure_add_finalizer(make_pair(10, NULL), add_number, &sum));
  collect_exactly();
  while (sum != 11) tenure_blocking(nap, NULL);
}

static void count_pairs(const tenure_census_row* row, void* count) {
  if (strcmp(row->type_name, "pair") == 0) *(uint64_t*)count = row->objects;
}

static void add_offset(const tenure_path_step* step, void* sum) {
  *(size_t*)sum += step->slot_offset;
}

static void test_inspection(void) {
  struct pair* last = make_pair(0, NULL);
  tenure_root root = {0};
  CHECK_OK(tenure_root_set(&root, tenure_from_object(make_pair(2, make_pair(1, last)))));
  size_t offsets = 0;
  CHECK_OK(tenure_path_to(heap, last, add_offset, &offsets));
  CHECK(offsets == 2 * offsetof(struct pair, next));
  uint64_t pairs = 0;
  CHECK_OK(tenure_detach(heap));
  CHECK_OK(tenure_census(heap, count_pairs, &pairs));
  CHECK_OK(tenure_attach(heap));
  CHECK(pairs == 3);
  tenure_root_release(&root);

  /* A program built against an older, shorter struct. */
  tenure_statistics prefix = {.young_collections = 12345};
  tenure_get_statistics(heap, &prefix, sizeof prefix.collections);
  CHECK(prefix.collections > 0 && prefix.young_collections == 12345);
  CHECK(tenure_relocated_bytes(heap, TENURE_ANY_NODE, TENURE_ANY_NODE, TENURE_ANY_NODE) <=
        statistics().copied_bytes);
}

static void test_sizing(void) {
  CHECK_OK(tenure_adjust_external_bytes(1000));
  CHECK_OK(tenure_adjust_external_bytes(-400));
  CHECK(statistics().external_bytes == 600);
  for (int count = 0; count < 500000; ++count) make_pair(0, NULL);
  CHECK_OK(tenure_finish_collection(heap));
  const uint64_t committed = statistics().committed_bytes;
  CHECK_OK(tenure_trim(heap));
  CHECK(statistics().committed_bytes < committed);
}

static void test_recording(void) {
  const int file = memfd_create("recording", 0);
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  CHECK_OK(tenure_start_recording(heap, path));
  CHECK_OK(tenure_collect(heap));
  CHECK_OK(tenure_stop_recording(heap));
  char magic[4];
  CHECK(read(file, magic, sizeof magic) == sizeof magic && memcmp(magic, "FLR", 4) == 0);
  close(file);
}

static tenure_mutex mutex;
static atomic_bool has_collected;

static void* collect_then_lock(void* result) {
  CHECK_OK(tenure_attach(heap));
  CHECK(!tenure_mutex_try_lock(&mutex));
  CHECK_OK(tenure_collect(heap));
  has_collected = true;
  tenure_mutex_lock(&mutex);
  CHECK_OK(tenure_root_set(result, tenure_from_object(make_pair(8, NULL))));
  tenure_mutex_unlock(&mutex);
  return NULL; /* Exiting detaches it. */
}

static void join(void* thread) { pthread_join(*(pthread_t*)thread, NULL); }

static void test_threads(void) {
  tenure_root result = {0};
  pthread_t thread;
  CHECK(tenure_mutex_try_lock(&mutex));
  CHECK(pthread_create(&thread, NULL, collect_then_lock, &result) == 0);
  while (!has_collected) tenure_poll();
  CHECK_OK(tenure_collect(heap));
  tenure_mutex_unlock(&mutex);
  tenure_blocking(join, &thread);
  CHECK(number_of(tenure_root_get(&result)) == 8 && statistics().attached_threads == 1);
  tenure_root_release(&result);
}

static ucontext_t thread_context;
static ucontext_t fiber_context;
static long number_from_fiber;

static void swap_away_from(void* context) {
  swapcontext(context, context == &thread_context ? &fiber_context : &thread_context);
}

static void run_fiber(void) {
  struct pair* only_pointer = make_pair(6, NULL);
  for (;;) {
    tenure_fiber_switch(NULL, swap_away_from, &fiber_context);
    number_from_fiber = only_pointer->number;
  }
}

static void test_fibers(void) {
  static _Alignas(16) char stack[256 * 1024];
  tenure_fiber* fiber = tenure_fiber_create(stack, sizeof stack);
  CHECK(fiber != NULL && getcontext(&fiber_context) == 0);
  fiber_context.uc_stack.ss_sp = stack;
  fiber_context.uc_stack.ss_size = sizeof stack;
  makecontext(&fiber_context, run_fiber, 0);
  tenure_fiber_switch(fiber, swap_away_from, &thread_context);
  CHECK_OK(tenure_collect(heap));
  tenure_fiber_switch(fiber, swap_away_from, &thread_context);
  CHECK(number_from_fiber == 6);
  tenure_fiber_destroy(fiber);
}

static void test_fork(void) {
  /* Neither lets the child of a threaded process start threads. */
  if (TENURE_UNDER_TSAN || TENURE_UNDER_EMULATOR) return;
  struct pair* pair = make_pair(4, NULL);
  const pid_t child = tenure_fork();
  if (child == 0) _exit(tenure_collect(heap) == TENURE_OK ? (int)pair->number : 1);
  int status = 0;
  CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 4);
}

int main(int argc, char** argv) {
  CHECK(argc == 2);
  pair_type = tenure_define_type(&pair_spec);
  vector_type = tenure_define_type(&vector_spec);
  heap = tenure_heap_create(argv[1]);
  CHECK(pair_type != NULL && vector_type != NULL && heap != NULL);
  CHECK(strstr(argv[1], tenure_collector_name(heap)) != NULL);

  test_types();
  test_bad_types();
  test_failures();
  test_slots();
  test_roots();
  test_weakness();
  test_inspection();
  test_sizing();
  test_recording();
  test_threads();
  test_fibers();
  test_fork();
  test_finalizers();

  static atomic_long sum;
  CHECK_OK(tenure_add_finalizer(make_pair(9, NULL), add_number, &sum));
  tenure_heap_destroy(heap);
  CHECK(sum == 9 && tenure_current_heap() == NULL);
  return 0;
}
