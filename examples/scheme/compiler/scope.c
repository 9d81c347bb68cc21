#include "compiler/scope.h"

#include "compiler/arena.h"
#include "runtime/errors.h"

enum { MAX_NESTING = 5000 };

static int nesting;

static Value original_of(Value alias) { return tenure_load_value(&AS(Alias, alias)->original); }

Value symbol_of(Value identifier) {
  while (is(identifier, ALIAS)) identifier = original_of(identifier);
  return identifier;
}

Scope* make_scope(Scope* outer, const Lambda* owner) {
  return NEW(Scope, .outer = outer, .owner = owner);
}

Binding* bind(Scope* scope, Value identifier, Binding meaning) {
  Binding* binding = copy_to_arena(&meaning, sizeof meaning);
  if (!scope->bindings) scope->bindings = checked(tenure_map_make(NULL, NULL));
  check(tenure_map_set(scope->bindings, identifier, fixnum((intptr_t)binding)));
  return binding;
}

Binding* find_in(const Scope* scope, Value identifier) {
  Value address;
  if (!scope->bindings || !tenure_map_get(scope->bindings, identifier, &address)) return NULL;
  return (Binding*)(intptr_t)fixnum_value(address);
}

Binding* resolve(const Scope* scope, Value identifier) {
  for (;; scope = scope->outer) {
    Binding* binding = find_in(scope, identifier);
    if (binding) return binding;
    if (!scope->outer) break;
  }
  if (is(identifier, SYMBOL)) return scope->import(identifier);
  return resolve(AS(Alias, identifier)->scope, original_of(identifier));
}

void descend(Value form) {
  if (++nesting > MAX_NESTING) fail(form, "code is nested too deeply, or a macro never ends:");
}

void ascend(void) { --nesting; }

void reject_syntax(Value form) { fail(form, "bad syntax:"); }
