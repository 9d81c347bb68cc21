/* Source to tree: the special forms. The library's macros supply the rest of the syntax. */
#ifndef SCHEME_EXPANDER_H
#define SCHEME_EXPANDER_H

#include "compiler/scope.h"

Node* expand(Value form, Scope* scope);

/* A list of definitions and expressions, as a BLOCK. Its definitions join `scope`. */
Node* expand_body(Value forms, Scope* scope);

/* The meaning of a special form's keyword. It is all null for any other name. */
Binding find_special_form(const char* name);

#endif
