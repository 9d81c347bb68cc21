/* A definition of the library is read and compiled only when a program first names it, so a small
   program starts at once, and with a nearly empty heap. */
#include "compiler/compiler.h"

#include <string.h>

#include "compiler/arena.h"
#include "compiler/expander.h"
#include "compiler/generator.h"
#include "library/primitives.h"
#include "runtime/ports.h"
#include "runtime/reader.h"
#include "runtime/text.h"

/* The files library/NAME.scm, as one string. The build supplies it. */
extern const unsigned char library_source[];

static Scope* library;
/* What must run before the program does. */
static Node *preamble, **preamble_end = &preamble;

static void add_to_preamble(Node* node) {
  *preamble_end = node;
  preamble_end = &node->next;
}

/* Only a definition starts a line with a parenthesis, and the name is its second word. */
static Value read_definition(const char* name) {
  const size_t length = strlen(name);
  for (const char* at = (const char*)library_source; (at = strstr(at, "\n(")); ++at) {
    const char* defined = strchr(at, ' ') + 1;
    if (*defined == '(') ++defined;
    if (strcspn(defined, " )\n") != length || strncmp(defined, name, length) != 0) continue;
    const char* end = strstr(defined, "\n(");
    const size_t size = end ? (size_t)(end - at) : strlen(at);
    return read_datum(open_input_text(checked(tenure_string_make(at, size))));
  }
  return 0;
}

static Binding* import_any(Value symbol) {
  if (find_in(library, symbol)) return find_in(library, symbol);
  const char* name = c_string(symbol);
  if (strlen(name) < length_of(symbol)) return NULL; /* It holds a null character. */
  Binding built_in = find_special_form(name);
  built_in.primitive = find_primitive(name);
  if (built_in.special_form || built_in.primitive) return bind(library, symbol, built_in);
  const Value definition = read_definition(name);
  /* What the definition uses joins the preamble ahead of it. */
  if (definition) add_to_preamble(expand_body(cons(definition, nil), library));
  return find_in(library, symbol);
}

static Binding* import_public(Value symbol) {
  const bool is_private = length_of(symbol) > 0 && AS(String, symbol)->characters[0] == '%';
  return is_private ? NULL : import_any(symbol);
}

/* Until a program's own definition of a library name has run, the name has the library's value. */
static void inherit_values(const Scope* program) {
  for (tenure_cursor at = {0}; program->bindings && tenure_map_next(program->bindings, &at);) {
    Variable* variable = find_in(program, at.key)->variable;
    const Binding* hidden = variable && is(at.key, SYMBOL) ? import_public(at.key) : NULL;
    if (!hidden || !(hidden->variable || hidden->primitive)) continue;
    add_to_preamble(NEW(Node, ASSIGNMENT, expand(at.key, library), .variable = variable));
  }
}

Program compile(Port* source) {
  ListBuilder forms = {nil, nil};
  for (Value form; (form = read_datum(source)) != eof_object;) add_to_list(&forms, form);

  library = NEW(Scope, .import = import_any);
  Scope* scope = NEW(Scope, .import = import_public);
  const int raise_error = import_any(symbol_from("%raise-error"))->variable->place;
  Node* body = expand_body(forms.list, scope);
  inherit_values(scope);
  add_to_preamble(body);

  const Program program = {generate_program(NEW(Node, BLOCK, .parts = preamble)), raise_error};
  release_arena();
  return program;
}
