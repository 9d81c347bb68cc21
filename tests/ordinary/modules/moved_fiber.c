/* A fiber stores, goes on on a second thread, and stores again in the same function. That
   must leave the first thread's state alone, however the fast paths find their thread. */
#include <pthread.h>
#include <tenure/tenure.h>
#include <ucontext.h>

static tenure_fiber* fiber;
static ucontext_t fiber_context, thread_context;
static tenure_slot* slots;

static void swap_in(void* unused) {
  (void)unused;
  swapcontext(&thread_context, &fiber_context);
}

static void swap_out(void* unused) {
  (void)unused;
  swapcontext(&fiber_context, &thread_context);
}

static void run_fiber(void) {
  tenure_store(&slots[0], slots);
  tenure_fiber_switch(NULL, swap_out, NULL);
  tenure_store(&slots[1], slots);
  tenure_fiber_switch(NULL, swap_out, NULL);
}

static void* resume_elsewhere(void* heap) {
  if (tenure_attach(heap) == TENURE_OK) tenure_fiber_switch(fiber, swap_in, NULL);
  tenure_detach(heap);
  return NULL;
}

int main(void) {
  static char stack[256 << 10];
  tenure_heap* heap = tenure_heap_create(NULL);
  static const size_t offsets[] = {0, sizeof(tenure_slot)};
  const tenure_type* pair = tenure_define_type(&(tenure_type_spec){
      .name = "pair", .size = 2 * sizeof(tenure_slot), .slot_offsets = offsets, .slot_count = 2});
  if (!heap || !pair || !(slots = tenure_make(pair))) return 2;

  fiber = tenure_fiber_create(stack, sizeof stack);
  getcontext(&fiber_context);
  fiber_context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  makecontext(&fiber_context, run_fiber, 0);
  tenure_fiber_switch(fiber, swap_in, NULL);

  pthread_t other;
  if (pthread_create(&other, NULL, resume_elsewhere, heap) != 0) return 2;
  pthread_join(other, NULL);
  const bool is_left_alone = (void*)tenure_detail_self.storing == &slots[0];
  return is_left_alone && tenure_load(&slots[1]) == slots ? 0 : 1;
}
