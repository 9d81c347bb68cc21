/* Reading and writing through ports. */
#include <unistd.h>

#include "library/primitives.h"
#include "runtime/ports.h"
#include "runtime/printer.h"
#include "runtime/reader.h"
#include "runtime/text.h"

static Port* port_at(Arguments arguments, int index, bool is_input) {
  const Value usual = wrap(standard_port(is_input ? STDIN_FILENO : STDOUT_FILENO));
  const Value argument = expect(optional(arguments, index, usual), PORT);
  Port* port = AS(Port, argument);
  if (port->is_input != is_input || !port->is_open) {
    reject_argument(argument, is_input ? "an open input port" : "an open output port");
  }
  return port;
}

static Port* input_of(Arguments arguments) { return port_at(arguments, 0, true); }

static Value standard(Arguments arguments) {
  (void)arguments;
  return wrap(standard_port(running->variant));
}

static Value has_direction(Arguments arguments) {
  const Value port = arguments.at[0];
  return boolean(is(port, PORT) && AS(Port, port)->is_input == running->variant);
}

static Value open_named(Arguments arguments) {
  return wrap(open_file(c_string(expect(arguments.at[0], STRING)), running->variant));
}

static Value open_string(Arguments arguments) {
  if (arguments.count == 0) return wrap(open_output_text());
  return wrap(open_input_text(bytes_of(expect(arguments.at[0], STRING))));
}

static Value output_string(Arguments arguments) {
  const Port* port = port_at(arguments, 0, false);
  if (port->file) reject_argument(arguments.at[0], "a string port");
  return string_from_bytes(text_of(port));
}

static Value close_any(Arguments arguments) {
  close_port(AS(Port, expect(arguments.at[0], PORT)));
  return unspecified;
}

static Value read_any(Arguments arguments) { return read_datum(input_of(arguments)); }

static Value read_character(Arguments arguments) {
  const int32_t code = (running->variant ? next_character : peek_character)(input_of(arguments));
  return code == EOF ? eof_object : character(code);
}

static Value read_text_line(Arguments arguments) {
  Port* port = input_of(arguments);
  if (peek_character(port) == EOF) return eof_object;
  tenure_string* line = checked(tenure_string_make("", 0));
  int32_t code;
  while ((code = next_character(port)) != EOF && code != '\n' && code != '\r') {
    append_character(line, code);
  }
  if (code == '\r') skip_character(port, '\n');
  return string_from_bytes(line);
}

static Value end_of_file(Arguments arguments) {
  return arguments.count == 0 ? eof_object : boolean(arguments.at[0] == eof_object);
}

static Value write_any(Arguments arguments) {
  print(port_at(arguments, 1, false), arguments.at[0], (Style)running->variant);
  return unspecified;
}

static Value write_text(Arguments arguments) {
  print(port_at(arguments, 1, false), expect(arguments.at[0], running->kind), DISPLAY);
  return unspecified;
}

static Value newline(Arguments arguments) {
  put_character(port_at(arguments, 0, false), '\n');
  return unspecified;
}

static Value flush(Arguments arguments) {
  flush_port(port_at(arguments, 0, false));
  return unspecified;
}

const Primitive port_primitives[] = {
    {"port?", has_kind, {1, 1}, .kind = PORT},
    {"input-port?", has_direction, {1, 1}, .variant = true},
    {"output-port?", has_direction, {1, 1}, .variant = false},
    {"current-input-port", standard, {0, 0}, .variant = STDIN_FILENO},
    {"current-output-port", standard, {0, 0}, .variant = STDOUT_FILENO},
    {"current-error-port", standard, {0, 0}, .variant = STDERR_FILENO},
    {"open-input-file", open_named, {1, 1}, .variant = true},
    {"open-output-file", open_named, {1, 1}, .variant = false},
    {"open-input-string", open_string, .arity = {1, 1}},
    {"open-output-string", open_string, .arity = {0, 0}},
    {"get-output-string", output_string, .arity = {1, 1}},
    {"close-port", close_any, .arity = {1, 1}},
    {"read", read_any, .arity = {0, 1}},
    {"read-char", read_character, {0, 1}, .variant = true},
    {"peek-char", read_character, {0, 1}, .variant = false},
    {"read-line", read_text_line, .arity = {0, 1}},
    {"eof-object", end_of_file, .arity = {0, 0}},
    {"eof-object?", end_of_file, .arity = {1, 1}},
    {"display", write_any, {1, 2}, .variant = DISPLAY},
    {"write", write_any, {1, 2}, .variant = WRITE},
    {"write-shared", write_any, {1, 2}, .variant = WRITE_SHARED},
    {"write-char", write_text, {1, 2}, .kind = CHARACTER},
    {"write-string", write_text, {1, 2}, .kind = STRING},
    {"newline", newline, .arity = {0, 1}},
    {"flush-output-port", flush, .arity = {0, 1}},
    {0},
};
