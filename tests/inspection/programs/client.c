/* A program for libgc that leaks a list. With an argument, it stops after a while and rests. */
#include <gc.h>
#include <stdio.h>
#include <unistd.h>

struct entry {
  struct entry* next;
  char* text;
};

static struct entry* volatile entries;
static void* volatile latest;

__attribute__((noinline)) static void remember(void) {
  struct entry* entry = GC_MALLOC(sizeof *entry);
  entry->text = GC_MALLOC_ATOMIC(1000);
  entry->next = entries;
  entries = entry;
}

int main(int count, char** arguments) {
  (void)arguments;
  GC_INIT();
  for (long turn = 1;; ++turn) {
    remember();
    latest = GC_MALLOC(3000);
    if (turn == 500) {
      puts("ready");
      fflush(stdout);
      if (count > 1) return getchar() == EOF;
    }
    if (turn % 10 == 0) usleep(1000);
  }
}
