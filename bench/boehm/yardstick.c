/* Runs a workload of ../README.md on the Boehm collector. Prints one JSON line.
   Compile this folder's files with -O2 -DSCALE=1, and link with -lgc. */
#include "yardstick.h"

#include <stdio.h>
#include <time.h>

double worst_gap;

double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec + t.tv_nsec / 1e9;
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    int64_t (*run)(void);
  } workloads[] = {{"trees", run_trees}, {"ring", run_ring},   {"graph", run_graph},
                   {"map", run_map},     {"cache", run_cache}, {"splay", run_splay},
                   {"trie", run_trie},   {"weak", run_weak},   {"script", run_script},
                   {"text", run_text},   {"index", run_index}};
  GC_INIT();
  GC_start_mark_threads();
  for (size_t i = 0; argc == 2 && i < sizeof workloads / sizeof *workloads; i++) {
    if (strcmp(argv[1], workloads[i].name) != 0) continue;
    double start = now();
    int64_t checksum = workloads[i].run();
    printf("{\"checksum\":%lld,\"seconds\":%.3f,\"worst_gap_ms\":%.3f}\n", (long long)checksum,
           now() - start, worst_gap * 1e3);
    return 0;
  }
  fputs("usage: yardstick WORKLOAD\n", stderr);
  return 2;
}
