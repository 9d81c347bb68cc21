#include "compiler/expander.h"

#include <string.h>

#include "compiler/arena.h"
#include "compiler/macros.h"
#include "runtime/errors.h"

static Value second(Value list) { return car(cdr(list)); }
static Value after_second(Value list) { return cdr(cdr(list)); }

static void check_length(Value form, int64_t least, int64_t most) {
  const int64_t length = list_length(form);
  if (length < least || length > most) reject_syntax(form);
}

static Node* literal(Value value) { return NEW(Node, LITERAL, .value = value); }

/* Puts a node at the end of a list, and returns the new end. */
static Node** append(Node** end, Node* node) {
  *end = node;
  return &node->next;
}

static Node* expand_each(Value forms, Scope* scope) {
  Node *list = NULL, **end = &list;
  for (; forms != nil; forms = cdr(forms)) end = append(end, expand(car(forms), scope));
  return list;
}

static Variable* make_variable(Value identifier, const Lambda* owner) {
  Variable* variable = NEW(Variable, symbol_of(identifier), .owner = owner);
  if (!owner) {
    variable->place = add_static(0);
    add_static(variable->name);
  }
  return variable;
}

static Variable* add_parameter(Value identifier, Scope* scope, Value form) {
  if (!is_identifier(identifier) || find_in(scope, identifier)) reject_syntax(form);
  Variable* variable = make_variable(identifier, scope->owner);
  variable->is_defined = true;
  return bind(scope, identifier, (Binding){.variable = variable})->variable;
}

/* An unbound name is an error only if it is evaluated. */
static Node* expand_identifier(Value identifier, const Scope* scope) {
  const Binding* binding = resolve(scope, identifier);
  if (binding && binding->primitive) return literal(binding->primitive);
  Variable* variable = binding ? binding->variable : make_variable(identifier, NULL);
  if (!variable) fail(identifier, "a keyword is used as a variable:");
  if (!variable->is_defined) variable->is_boxed = true;
  return NEW(Node, REFERENCE, .variable = variable);
}

static Node* expand_quote(Value form, Scope* scope) {
  (void)scope;
  check_length(form, 2, 2);
  return literal(strip_aliases(second(form)));
}

static Node* expand_if(Value form, Scope* scope) {
  check_length(form, 3, 4);
  Node* parts = expand_each(cdr(form), scope);
  if (!parts->next->next) parts->next->next = literal(unspecified);
  return NEW(Node, CONDITIONAL, .parts = parts);
}

static Node* expand_or(Value form, Scope* scope) {
  if (cdr(form) == nil) return literal(false_value);
  return NEW(Node, DISJUNCTION, .parts = expand_each(cdr(form), scope));
}

static Node* expand_begin(Value form, Scope* scope) {
  if (cdr(form) == nil) return literal(unspecified);
  return NEW(Node, BLOCK, .parts = expand_each(cdr(form), scope));
}

static Node* expand_set(Value form, Scope* scope) {
  check_length(form, 3, 3);
  if (!is_identifier(second(form))) reject_syntax(form);
  Node* target = expand_identifier(second(form), scope);
  if (!resolve(scope, second(form))) return target;
  if (target->kind != REFERENCE) fail(form, "a built-in procedure cannot be assigned:");
  target->variable->is_boxed = true;
  return NEW(Node, ASSIGNMENT, expand(second(cdr(form)), scope), .variable = target->variable);
}

static Node* expand_procedure(Value form, Value parameters, Scope* outer, Variable* self) {
  check_length(form, 3, INT64_MAX);
  Lambda* lambda = NEW(Lambda, self ? self->name : false_value, .self = self);
  Scope* scope = make_scope(outer, lambda);
  Node *node = NEW(Node, LAMBDA, .lambda = lambda), **end = &node->parts;
  while (parameters != nil) {
    const bool is_rest = !is(parameters, PAIR);
    Variable* parameter = add_parameter(is_rest ? parameters : car(parameters), scope, form);
    end = append(end, NEW(Node, REFERENCE, .variable = parameter));
    lambda->arity.most = is_rest ? ANY_NUMBER : ++lambda->arity.least;
    parameters = is_rest ? nil : cdr(parameters);
  }
  /* No code runs between the making of a closure and the end of its definition. */
  if (self) self->is_defined = true;
  append(end, expand_body(after_second(form), make_scope(scope, lambda)));
  return node;
}

static Node* expand_lambda(Value form, Scope* scope) {
  check_length(form, 3, INT64_MAX);
  return expand_procedure(form, second(form), scope, NULL);
}

/* Variables that no lambda encloses belong to the program's own frame. */
static Scope* make_local_scope(Scope* outer) {
  static const Lambda outermost;
  return make_scope(outer, outer->owner ? outer->owner : &outermost);
}

/* The macro `let` has checked its shape. */
static Node* expand_let(Value form, Scope* outer) {
  Scope* scope = make_local_scope(outer);
  Node *block = NEW(Node, .kind = BLOCK), **end = &block->parts;
  for (Value rest = second(form); rest != nil; rest = cdr(rest)) {
    Variable* variable = add_parameter(car(car(rest)), scope, second(form));
    Node* value = expand(second(car(rest)), outer);
    end = append(end, NEW(Node, DEFINITION, value, .variable = variable));
  }
  append(end, expand_body(after_second(form), make_local_scope(scope)));
  return block;
}

static Node* expand_import(Value form, Scope* scope) {
  (void)form, (void)scope;
  return literal(unspecified);
}

/* Bodies take these two out before they can be expanded as expressions. */
static Node* expand_define(Value form, Scope* scope) {
  (void)scope;
  fail(form, "a definition cannot stand where an expression must:");
}

static Node* expand_define_syntax(Value form, Scope* scope) {
  (void)scope;
  fail(form, "a macro's definition cannot stand where an expression must:");
}

static const Binding* meaning_of_head(Value form, const Scope* scope) {
  static const Binding none;
  const bool has_head = is(form, PAIR) && is_identifier(car(form));
  const Binding* binding = has_head ? resolve(scope, car(form)) : NULL;
  return binding ? binding : &none;
}

static Node* expand_call(Value form, Scope* scope) {
  Node* parts = expand_each(form, scope);
  if (parts->kind == LITERAL && is(parts->value, PRIMITIVE)) {
    const Primitive* primitive = primitive_of(parts->value);
    const int count = count_nodes(parts->next);
    if (count >= primitive->arity.least && count <= primitive->arity.most) {
      return NEW(Node, PRIMITIVE_CALL, parts->next, .primitive = primitive);
    }
  }
  return NEW(Node, CALL, .parts = parts);
}

Node* expand(Value form, Scope* scope) {
  if (is_identifier(form)) return expand_identifier(form, scope);
  if (!is(form, PAIR) && form != nil) return literal(strip_aliases(form));
  descend(form);
  const Binding* head = meaning_of_head(form, scope);
  if (!head->macro) check_length(form, 1, INT64_MAX);
  Node* node = head->macro          ? expand(apply_macro(head, form, scope), scope)
               : head->special_form ? head->special_form(form, scope)
                                    : expand_call(form, scope);
  ascend();
  return node;
}

/* A body's first pass leaves a list of these. */
typedef struct Item {
  Value form;
  Variable* variable; /* That the form defines, if any. */
  struct Item* next;
} Item;

static Item** add_item(Item** end, Value form, Variable* variable) {
  *end = NEW(Item, form, variable, NULL);
  return &(*end)->next;
}

static Variable* declare(Value form, Scope* scope) {
  check_length(form, 3, INT64_MAX);
  const Value name = is(second(form), PAIR) ? car(second(form)) : second(form);
  if (!is_identifier(name)) reject_syntax(form);
  const Binding* earlier = find_in(scope, name);
  if (earlier && earlier->variable) {
    if (scope->owner) fail(name, "defined twice in one body:");
    return earlier->variable;
  }
  Variable* variable = make_variable(name, scope->owner);
  variable->is_recursive = true;
  return bind(scope, name, (Binding){.variable = variable})->variable;
}

/* Expands a form only so far as to learn what it defines. */
static Item** scan(Value form, Scope* scope, Item** end) {
  descend(form);
  const Binding* head = meaning_of_head(form, scope);
  if (head->macro) {
    end = scan(apply_macro(head, form, scope), scope, end);
  } else if (head->special_form == expand_begin) {
    check_length(form, 1, INT64_MAX);
    for (Value rest = cdr(form); rest != nil; rest = cdr(rest)) end = scan(car(rest), scope, end);
  } else if (head->special_form == expand_define_syntax) {
    check_length(form, 3, 3);
    if (!is_identifier(second(form))) reject_syntax(form);
    bind(scope, second(form), make_macro(second(cdr(form)), scope));
  } else {
    end = add_item(end, form, head->special_form == expand_define ? declare(form, scope) : NULL);
  }
  ascend();
  return end;
}

static Node* expand_defined_value(Value form, Variable* variable, Scope* scope) {
  if (is(second(form), PAIR)) return expand_procedure(form, cdr(second(form)), scope, variable);
  check_length(form, 3, 3);
  const Value value = second(cdr(form));
  if (meaning_of_head(value, scope)->special_form != expand_lambda) return expand(value, scope);
  check_length(value, 3, INT64_MAX);
  return expand_procedure(value, second(value), scope, variable);
}

static Node* expand_item(const Item* item, Scope* scope) {
  if (!item->variable) return expand(item->form, scope);
  descend(item->form);
  Node* value = expand_defined_value(item->form, item->variable, scope);
  ascend();
  item->variable->is_defined = true;
  return NEW(Node, scope->owner ? DEFINITION : ASSIGNMENT, value, .variable = item->variable);
}

Node* expand_body(Value forms, Scope* scope) {
  Item *items = NULL, **items_end = &items;
  for (; forms != nil; forms = cdr(forms)) items_end = scan(car(forms), scope, items_end);
  Node *block = NEW(Node, .kind = BLOCK), **end = &block->parts;
  bool lacks_value = true;
  for (const Item* item = items; item; item = item->next) {
    end = append(end, expand_item(item, scope));
    lacks_value = item->variable != NULL;
  }
  if (lacks_value) append(end, literal(unspecified));
  return block;
}

Binding find_special_form(const char* name) {
  static const struct {
    const char* keyword;
    Node* (*expand)(Value form, Scope* scope);
  } forms[] = {
      {"quote", expand_quote},   {"if", expand_if},
      {"or", expand_or},         {"begin", expand_begin},
      {"set!", expand_set},      {"lambda", expand_lambda},
      {"%let", expand_let},      {"import", expand_import},
      {"define", expand_define}, {"define-syntax", expand_define_syntax},
  };
  for (size_t i = 0; i < sizeof forms / sizeof *forms; ++i) {
    if (strcmp(forms[i].keyword, name) == 0) return (Binding){.special_form = forms[i].expand};
  }
  return (Binding){0};
}
