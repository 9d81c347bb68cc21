/* Strings, UTF-8, and the table of symbols. */
#ifndef SCHEME_TEXT_H
#define SCHEME_TEXT_H

#include "runtime/value.h"

enum { REPLACEMENT_CHARACTER = 0xfffd };

/* Selects UTF-8, and makes the table of symbols. */
void start_text(void);

static inline bool is_code_point(int64_t code) {
  return code >= 0 && code <= 0x10ffff && !(code >= 0xd800 && code <= 0xdfff);
}

/* Decodes the first of `size` bytes, and returns how many it took. A malformed byte becomes
   REPLACEMENT_CHARACTER. */
size_t decode(const char* bytes, size_t size, int32_t* code);
void append_character(tenure_string* bytes, int32_t code);

Value string_from_bytes(const tenure_string* bytes);
Value string_from(const char* text);
/* Of a string or a symbol. */
tenure_string* bytes_of(Value string);
static inline const char* c_string(Value string) { return tenure_string_data(bytes_of(string)); }

/* Negative, zero or positive, for strings or symbols. */
int compare_text(const String* a, const String* b);
size_t hash_text(const String* string);
Value copy_text(Kind kind, const String* string);

/* The one symbol with this name. The table does not keep it alive. */
Value intern(Value name);
Value symbol_from(const char* name);
size_t count_symbols(void);
/* Whether `value` is the symbol with this ASCII name. */
bool is_symbol_named(Value value, const char* name);

/* The name that follows #\ for a character, or null; and the reverse, or -1. */
const char* character_name(int32_t code);
int32_t character_named(const char* name);

/* The letter that follows a backslash in a string for a character, or 0; and the reverse. */
char escape_letter(int32_t code);
int32_t escaped_character(int32_t letter);

#endif
