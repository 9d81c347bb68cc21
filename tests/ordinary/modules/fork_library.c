/* A library that knows nothing of the collector, and holds its lock across a fork. */
#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void lock(void) { pthread_mutex_lock(&mutex); }
static void unlock(void) { pthread_mutex_unlock(&mutex); }

__attribute__((constructor)) static void start(void) { pthread_atfork(lock, unlock, unlock); }

void library_call(void (*callback)(void)) {
  lock();
  callback();
  unlock();
}
