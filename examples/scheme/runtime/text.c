#include "runtime/text.h"

#include <limits.h>
#include <locale.h>
#include <string.h>
#include <strings.h>
#include <wchar.h>

#include "runtime/errors.h"

static tenure_root symbols;

size_t decode(const char* bytes, size_t size, int32_t* code) {
  *code = (unsigned char)bytes[0];
  if (*code < 0x80) return 1;
  wchar_t wide = 0;
  const size_t used = mbrtowc(&wide, bytes, size, &(mbstate_t){0});
  const bool is_valid = used <= size && is_code_point(wide);
  *code = is_valid ? (int32_t)wide : REPLACEMENT_CHARACTER;
  return is_valid ? used : 1;
}

void append_character(tenure_string* bytes, int32_t code) {
  char encoded[MB_LEN_MAX] = {(char)code};
  const size_t size = code < 0x80 ? 1 : wcrtomb(encoded, (wchar_t)code, &(mbstate_t){0});
  check(tenure_string_append(bytes, encoded, size));
}

static Value decode_string(const char* bytes, size_t size) {
  size_t length = 0;
  int32_t ignored;
  for (size_t at = 0; at < size; ++length) at += decode(bytes + at, size - at, &ignored);
  String* string = make_array(STRING, length);
  for (size_t i = 0, at = 0; i < length; ++i) {
    at += decode(bytes + at, size - at, &string->characters[i]);
  }
  return wrap(string);
}

Value string_from_bytes(const tenure_string* bytes) {
  return decode_string(tenure_string_data(bytes), tenure_string_size(bytes));
}

Value string_from(const char* text) { return decode_string(text, strlen(text)); }

tenure_string* bytes_of(Value string) {
  tenure_string* bytes = checked(tenure_string_make("", 0));
  for (size_t i = 0; i < length_of(string); ++i) {
    append_character(bytes, AS(String, string)->characters[i]);
  }
  return bytes;
}

int compare_text(const String* a, const String* b) {
  for (size_t i = 0; i < a->length && i < b->length; ++i) {
    if (a->characters[i] != b->characters[i]) return a->characters[i] - b->characters[i];
  }
  return (a->length > b->length) - (a->length < b->length);
}

size_t hash_text(const String* string) {
  size_t hash = string->length;
  for (size_t i = 0; i < string->length; ++i) hash = hash * 131 + (size_t)string->characters[i];
  return hash;
}

Value copy_text(Kind kind, const String* string) {
  String* copy = make_array(kind, string->length);
  memcpy(copy->characters, string->characters, string->length * sizeof(int32_t));
  return wrap(copy);
}

static size_t hash_name(const void* name) { return hash_text(name); }
static bool has_name(const void* symbol, const void* name) { return !compare_text(symbol, name); }
static void* make_symbol(const void* name) { return AS(String, copy_text(SYMBOL, name)); }

void start_text(void) {
  if (!setlocale(LC_CTYPE, "C.UTF-8")) die("the C.UTF-8 locale is not installed");
  const tenure_intern_spec spec = {hash_name, has_name, make_symbol};
  check(tenure_root_set(&symbols, wrap(checked(tenure_intern_table_make(&spec)))));
}

static tenure_intern_table* symbol_table(void) {
  return AS(tenure_intern_table, tenure_root_get(&symbols));
}

Value intern(Value name) { return wrap(checked(tenure_intern(symbol_table(), AS(String, name)))); }

Value symbol_from(const char* name) { return intern(string_from(name)); }

size_t count_symbols(void) { return tenure_intern_table_size(symbol_table()); }

bool is_symbol_named(Value value, const char* name) {
  if (!is(value, SYMBOL) || length_of(value) != strlen(name)) return false;
  for (size_t i = 0; name[i]; ++i) {
    if (AS(String, value)->characters[i] != name[i]) return false;
  }
  return true;
}

static const struct {
  const char* name;
  int32_t code;
  char letter;
} special_characters[] = {
    {"alarm", '\a', 'a'},  {"backspace", '\b', 'b'}, {"tab", '\t', 't'}, {"newline", '\n', 'n'},
    {"return", '\r', 'r'}, {"space", ' ', 0},        {"null", 0, 0},     {"escape", 0x1b, 0},
    {"delete", 0x7f, 0},   {"linefeed", '\n', 0},    {"page", '\f', 0},  {"nul", 0, 0},
};
enum { SPECIAL_COUNT = sizeof special_characters / sizeof *special_characters };

const char* character_name(int32_t code) {
  for (int i = 0; i < SPECIAL_COUNT; ++i) {
    if (special_characters[i].code == code) return special_characters[i].name;
  }
  return NULL;
}

int32_t character_named(const char* name) {
  for (int i = 0; i < SPECIAL_COUNT; ++i) {
    if (strcasecmp(special_characters[i].name, name) == 0) return special_characters[i].code;
  }
  return -1;
}

char escape_letter(int32_t code) {
  for (int i = 0; i < SPECIAL_COUNT; ++i) {
    if (special_characters[i].code == code) return special_characters[i].letter;
  }
  return 0;
}

int32_t escaped_character(int32_t letter) {
  for (int i = 0; i < SPECIAL_COUNT && letter > 0; ++i) {
    if (special_characters[i].letter == letter) return special_characters[i].code;
  }
  return 0;
}
