/* Hygienic syntax-rules macros. */
#ifndef SCHEME_MACROS_H
#define SCHEME_MACROS_H

#include "compiler/scope.h"

/* The meaning that a syntax-rules form gives a keyword. */
Binding make_macro(Value rules, Scope* scope);

/* Rewrites one use of a macro. */
Value apply_macro(const Binding* macro, Value form, const Scope* scope);

/* The datum with a symbol in place of each alias. */
Value strip_aliases(Value datum);

#endif
