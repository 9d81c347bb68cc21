/* What identifiers mean. An identifier is a symbol, or an Alias that a macro introduced. */
#ifndef SCHEME_SCOPE_H
#define SCHEME_SCOPE_H

#include "compiler/tree.h"

typedef struct Scope {
  struct Scope* outer;
  const Lambda* owner;  /* Null where definitions are global. */
  tenure_map* bindings; /* From an identifier to a Binding's address, as an immediate. */
  /* In an outermost scope: finds what the library binds to a symbol, or gives null. */
  struct Binding* (*import)(Value symbol);
} Scope;

/* One of the four meanings is set. */
typedef struct Binding {
  Variable* variable;
  Value primitive;
  Node* (*special_form)(Value form, Scope* scope);
  Value macro; /* A syntax-rules form. */
  Scope* macro_scope;
} Binding;

static inline bool is_identifier(Value form) { return is(form, SYMBOL) || is(form, ALIAS); }
/* The symbol behind an identifier. */
Value symbol_of(Value identifier);

Scope* make_scope(Scope* outer, const Lambda* owner);
Binding* bind(Scope* scope, Value identifier, Binding meaning);
/* Each gives null for an identifier that is unbound. The first looks in no outer scope. */
Binding* find_in(const Scope* scope, Value identifier);
Binding* resolve(const Scope* scope, Value identifier);

/* Brackets each step of recursion over source, so that none overflows the C stack. */
void descend(Value form);
void ascend(void);

_Noreturn void reject_syntax(Value form);

#endif
