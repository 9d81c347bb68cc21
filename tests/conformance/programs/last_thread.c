/* The process ends when its own last thread leaves, and no sooner, with the heap's threads running.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <tenure/tenure.h>

static tenure_heap* heap;
static pthread_t main_thread;
static atomic_bool has_finished;

static void at_exit(void) {
  if (!has_finished) _Exit(1);
  tenure_heap_destroy(heap);
  puts("the last thread has left");
}

/* The library never hears of this thread. */
static void* outlive_main(void* unused) {
  pthread_join(main_thread, NULL);
  usleep(50000);
  has_finished = true;
  return unused;
}

int main(int count, char** arguments) {
  heap = tenure_heap_create(arguments[count - 1]);
  if (!heap || tenure_start_finalizer_thread(heap) != TENURE_OK) return 1;
  if (tenure_collect(heap) != TENURE_OK || atexit(at_exit) != 0) return 1;
  main_thread = pthread_self();
  pthread_t other;
  if (pthread_create(&other, NULL, outlive_main, NULL) != 0 || pthread_detach(other) != 0) return 1;
  pthread_exit(NULL);
}
