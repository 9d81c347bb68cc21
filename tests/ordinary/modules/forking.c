/* Forks while another thread allocates under the lock of a shared library. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include <tenure/tenure.h>

void library_call(void (*callback)(void));

static const tenure_type* type;
static atomic_bool is_done;

static void allocate(void) {
  for (int count = 0; count < 50000; ++count) {
    if (!tenure_make(type)) _exit(1);
  }
}

static void* keep_calling(void* unused) {
  while (!is_done) {
    library_call(allocate);
    usleep(100);
  }
  return unused;
}

int main(int count, char** arguments) {
  type = tenure_define_type(&(tenure_type_spec){.name = "bytes", .size = 32});
  tenure_heap* heap = count == 2 ? tenure_heap_create(arguments[1]) : NULL;
  pthread_t other;
  if (!type || !heap || pthread_create(&other, NULL, keep_calling, NULL) != 0) return 1;

  for (int round = 0; round < 50; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      library_call(allocate);
      _exit(tenure_collect(heap) == TENURE_OK && tenure_verify(heap) == TENURE_OK ? 0 : 1);
    }
    int status = 1;
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0) return 1;
  }
  is_done = true;
  return pthread_join(other, NULL);
}
