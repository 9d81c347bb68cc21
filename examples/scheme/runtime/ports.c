/* Every read and write of a file may wait, so each runs in tenure_blocking(). */
#include "runtime/ports.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/errors.h"
#include "runtime/text.h"

enum { BYTE_ORDER_MARK = 0xfeff, BUFFER_BYTES = 8192 };

static tenure_root standard_ports[3];

static Port* make_port(tenure_string* text, bool is_input) {
  Port* port = make(PORT);
  tenure_store(&port->text, text);
  port->line = 1;
  port->is_input = is_input;
  port->is_open = true;
  return port;
}

static tenure_string* empty_text(void) { return checked(tenure_string_make("", 0)); }

Port* open_input_text(tenure_string* text) { return make_port(text, true); }

Port* open_output_text(void) { return make_port(empty_text(), false); }

typedef struct Transfer {
  FILE* file;
  char* bytes;
  ssize_t size;
  int error;
} Transfer;

static void write_bytes(void* context) {
  Transfer* transfer = context;
  fwrite(transfer->bytes, 1, (size_t)transfer->size, transfer->file);
  if (fflush(transfer->file) != 0 || ferror(transfer->file)) transfer->error = errno;
}

static void read_line(void* context) {
  Transfer* transfer = context;
  transfer->size = getline(&transfer->bytes, &(size_t){0}, transfer->file);
  if (transfer->size < 0 && !feof(transfer->file)) transfer->error = errno;
}

static void check_transfer(const char* verb, int error) {
  if (error == 0) return;
  char message[128];
  snprintf(message, sizeof message, "cannot %s the file: %s", verb, strerror(error));
  fail_as("file", 0, message);
}

/* Returns an errno, since neither a finalizer nor the last flush may fail(). */
static int write_buffer(Port* port) {
  tenure_string* text = text_of(port);
  if (port->is_input || !port->file || tenure_string_size(text) == 0) return 0;
  Transfer transfer = {port->file, (char*)tenure_string_data(text),
                       (ssize_t)tenure_string_size(text), 0};
  tenure_blocking(write_bytes, &transfer);
  tenure_string_truncate(text, 0);
  return transfer.error;
}

void flush_port(Port* port) { check_transfer("write", write_buffer(port)); }

void flush_standard_output(void) {
  const Value port = tenure_root_get(&standard_ports[STDOUT_FILENO]);
  if (port) write_buffer(AS(Port, port));
}

static void release_port(void* object, void* context) {
  (void)context;
  Port* port = object;
  write_buffer(port);
  if (port->file && fileno(port->file) > STDERR_FILENO) fclose(port->file);
  port->file = NULL;
  port->is_open = false;
}

void close_port(Port* port) {
  flush_port(port);
  release_port(port, NULL);
}

static Port* make_file_port(FILE* file, bool is_input) {
  Port* port = make_port(empty_text(), is_input);
  port->file = file;
  port->is_interactive = file == stderr || isatty(fileno(file));
  check(tenure_add_finalizer(port, release_port, NULL));
  return port;
}

Port* standard_port(int descriptor) {
  tenure_root* root = &standard_ports[descriptor];
  if (!tenure_root_get(root)) {
    FILE* const files[] = {stdin, stdout, stderr};
    check(tenure_root_set(root, wrap(make_file_port(files[descriptor], descriptor == 0))));
  }
  return AS(Port, tenure_root_get(root));
}

Port* open_file(const char* path, bool is_input) {
  const char* mode = is_input ? "r" : "w";
  FILE* file = fopen(path, mode);
  if (!file && errno == EMFILE) { /* Dropped ports may hold the descriptors. */
    check(tenure_collect(tenure_current_heap()));
    tenure_run_finalizers(tenure_current_heap());
    file = fopen(path, mode);
  }
  if (!file) {
    char message[256];
    snprintf(message, sizeof message, "cannot open %.160s: %s", path, strerror(errno));
    fail_as("file", 0, message);
  }
  Port* port = make_file_port(file, is_input);
  if (is_input) skip_character(port, BYTE_ORDER_MARK);
  return port;
}

/* A whole line at a time, so that no character is split. */
static bool fetch_line(Port* port) {
  if (!port->file) return false;
  if (port->file == stdin) flush_standard_output();
  Transfer transfer = {.file = port->file};
  tenure_blocking(read_line, &transfer);
  if (transfer.size > 0) {
    tenure_string_truncate(text_of(port), 0);
    check(tenure_string_append(text_of(port), transfer.bytes, (size_t)transfer.size));
    port->position = 0;
  }
  free(transfer.bytes);
  check_transfer("read", transfer.error);
  return transfer.size > 0;
}

/* Returns the size of the next character in bytes. */
static size_t look_ahead(Port* port, int32_t* code) {
  *code = EOF;
  const tenure_string* text = text_of(port);
  if (port->position == tenure_string_size(text) && !fetch_line(port)) return 0;
  const size_t remaining = tenure_string_size(text) - port->position;
  return decode(tenure_string_data(text) + port->position, remaining, code);
}

int32_t peek_character(Port* port) {
  int32_t code;
  look_ahead(port, &code);
  return code;
}

int32_t next_character(Port* port) {
  int32_t code;
  const size_t size = look_ahead(port, &code);
  port->position += size;
  if (code == '\n') ++port->line;
  return code;
}

bool skip_character(Port* port, int32_t expected) {
  return peek_character(port) == expected && next_character(port) == expected;
}

void put_character(Port* port, int32_t code) {
  tenure_string* text = text_of(port);
  append_character(text, code);
  const bool ends_line = port->is_interactive && code == '\n';
  if (ends_line && port->file == stderr) flush_standard_output();
  if (ends_line || tenure_string_size(text) >= BUFFER_BYTES) flush_port(port);
}

void put_text(Port* port, const char* text) {
  while (*text) put_character(port, *text++);
}
