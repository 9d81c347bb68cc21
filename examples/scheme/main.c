/* tenure-scheme: a Scheme whose memory is managed through Tenure's C API. */
#include <stdlib.h>
#include <string.h>

#include "compiler/compiler.h"
#include "library/primitives.h"
#include "runtime/errors.h"
#include "runtime/ports.h"
#include "runtime/text.h"

static const char usage[] =
    "usage: tenure-scheme FILE [ARGUMENT...]\n"
    "\n"
    "Runs a Scheme program. TENURE_OPTIONS sets up its heap, as in\n"
    "  TENURE_OPTIONS='--collector=regional --heap=256m' tenure-scheme FILE\n"
    "\n"
    "Exit status: 0 done, 1 the program failed, 2 bad usage or source.\n";

int main(int argc, char** argv) {
  const bool wants_help = argc == 2 && (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"));
  if (argc < 2 || wants_help) {
    fputs(usage, wants_help ? stdout : stderr);
    return wants_help ? EXIT_SUCCESS : EXIT_BAD_INPUT;
  }
  if (!tenure_heap_create(NULL)) {
    fprintf(stderr, "tenure-scheme: error: %s\n", tenure_last_error());
    return tenure_last_status() == TENURE_INVALID_OPTION ? EXIT_BAD_INPUT : EXIT_FAILED;
  }
  command_line = argv + 1;
  start_values();
  start_text();
  Port* source = open_file(argv[1], true);
  const Program program = compile(source);
  close_port(source);
  run(program);
  finish(EXIT_SUCCESS);
}
