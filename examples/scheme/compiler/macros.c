/* A match is an association list from each pattern variable to the form that it matched. Under an
   ellipsis, the form is a Box, which no source can hold, of a list of such forms. */
#include "compiler/macros.h"

#include "runtime/equality.h"
#include "runtime/errors.h"
#include "runtime/printer.h"
#include "runtime/text.h"

typedef struct Expansion {
  Scope* macro_scope;
  const Scope* use_scope;
  Value ellipsis; /* Null for the usual one, and #f where it is escaped. */
  Value literals;
  Value aliases; /* An association list from the template's identifiers. */
} Expansion;

static Value lookup(Value associations, Value key) {
  for (; associations != nil; associations = cdr(associations)) {
    if (car(car(associations)) == key) return cdr(car(associations));
  }
  return 0;
}

static Value associate(Value associations, Value key, Value value) {
  return cons(cons(key, value), associations);
}

static bool is_literal(const Expansion* expansion, Value identifier) {
  for (Value rest = expansion->literals; rest != nil; rest = cdr(rest)) {
    if (car(rest) == identifier) return true;
  }
  return false;
}

static bool is_ellipsis(const Expansion* expansion, Value form) {
  if (!is_identifier(form) || is_literal(expansion, form)) return false;
  return expansion->ellipsis ? form == expansion->ellipsis
                             : is_symbol_named(symbol_of(form), "...");
}

static bool starts_with_ellipsis(const Expansion* expansion, Value list) {
  return is(list, PAIR) && is_ellipsis(expansion, car(list));
}

/* Adds each identifier in a pattern or a template to `found`. */
static Value identifiers_in(Value form, Value found) {
  descend(form);
  if (is(form, VECTOR)) form = vector_to_list(form);
  for (; is(form, PAIR); form = cdr(form)) found = identifiers_in(car(form), found);
  ascend();
  return is_identifier(form) ? cons(form, found) : found;
}

static bool match(const Expansion* expansion, Value pattern, Value form, Value* matched);

/* Matches `pattern` to the forms at the start of a list, all but the last `spared`. */
static bool match_repeated(const Expansion* expansion, Value pattern, int64_t spared, Value* forms,
                           Value* matched) {
  Value matches = nil;
  for (int64_t count = count_pairs(*forms, NULL) - spared; count > 0; --count) {
    Value one = nil;
    if (!match(expansion, pattern, car(*forms), &one)) return false;
    matches = cons(one, matches);
    *forms = cdr(*forms);
  }
  for (Value names = identifiers_in(pattern, nil); names != nil; names = cdr(names)) {
    const Value name = car(names);
    if (is_literal(expansion, name) || is_ellipsis(expansion, name)) continue;
    if (is_symbol_named(symbol_of(name), "_")) continue;
    Value column = nil;
    for (Value rest = matches; rest != nil; rest = cdr(rest)) {
      column = cons(lookup(car(rest), name), column);
    }
    *matched = associate(*matched, name, make_box(column));
  }
  return true;
}

static bool match_list(const Expansion* expansion, Value pattern, Value form, Value* matched) {
  for (; is(pattern, PAIR); pattern = cdr(pattern)) {
    if (starts_with_ellipsis(expansion, cdr(pattern))) {
      const int64_t spared = count_pairs(pattern, NULL) - 2;
      if (!match_repeated(expansion, car(pattern), spared, &form, matched)) return false;
      pattern = cdr(pattern);
    } else {
      if (!is(form, PAIR) || !match(expansion, car(pattern), car(form), matched)) return false;
      form = cdr(form);
    }
  }
  return match(expansion, pattern, form, matched);
}

static bool match(const Expansion* expansion, Value pattern, Value form, Value* matched) {
  if (is(pattern, PAIR)) return match_list(expansion, pattern, form, matched);
  if (is(pattern, VECTOR)) {
    return is(form, VECTOR) &&
           match_list(expansion, vector_to_list(pattern), vector_to_list(form), matched);
  }
  if (!is_identifier(pattern)) return is_equal(pattern, form);
  if (is_literal(expansion, pattern)) {
    return is_identifier(form) && symbol_of(form) == symbol_of(pattern) &&
           resolve(expansion->use_scope, form) == resolve(expansion->macro_scope, pattern);
  }
  if (!is_symbol_named(symbol_of(pattern), "_")) *matched = associate(*matched, pattern, form);
  return true;
}

static Value alias_for(Expansion* expansion, Value identifier) {
  const Value known = lookup(expansion->aliases, identifier);
  if (known) return known;
  Alias* alias = make(ALIAS);
  tenure_store_value(&alias->original, identifier);
  alias->scope = expansion->macro_scope;
  expansion->aliases = associate(expansion->aliases, identifier, wrap(alias));
  return wrap(alias);
}

static Value fill(Expansion* expansion, Value template, Value matched);

/* Adds the forms that a template gives when `ellipses` follow it. */
static void fill_repeated(Expansion* expansion, Value template, int ellipses, Value matched,
                          ListBuilder* forms) {
  if (ellipses == 0) {
    add_to_list(forms, fill(expansion, template, matched));
    return;
  }
  Value columns = nil;
  for (Value names = identifiers_in(template, nil); names != nil; names = cdr(names)) {
    const Value form = lookup(matched, car(names));
    if (form && is(form, BOX)) columns = associate(columns, car(names), box_contents(form));
  }
  if (columns == nil) fail(template, "no pattern variable can repeat the template");
  for (;;) {
    Value row = matched;
    for (Value rest = columns; rest != nil; rest = cdr(rest)) {
      const Value column = car(rest);
      if (cdr(column) == nil) return;
      row = associate(row, car(column), car(cdr(column)));
      set_cdr(column, cdr(cdr(column)));
    }
    fill_repeated(expansion, template, ellipses - 1, row, forms);
  }
}

static Value fill(Expansion* expansion, Value template, Value matched) {
  if (is_identifier(template)) {
    const Value form = lookup(matched, template);
    if (form && is(form, BOX)) fail(template, "an ellipsis must follow the pattern variable");
    return form ? form : alias_for(expansion, template);
  }
  if (is(template, VECTOR)) {
    return list_to_vector(fill(expansion, vector_to_list(template), matched));
  }
  if (!is(template, PAIR)) return template;
  if (starts_with_ellipsis(expansion, template) && list_length(template) == 2) {
    const Value ellipsis = expansion->ellipsis;
    expansion->ellipsis = false_value;
    const Value form = fill(expansion, car(cdr(template)), matched);
    expansion->ellipsis = ellipsis;
    return form;
  }
  ListBuilder forms = {nil, nil};
  while (is(template, PAIR)) {
    const Value part = car(template);
    int ellipses = 0;
    while (starts_with_ellipsis(expansion, template = cdr(template))) ++ellipses;
    fill_repeated(expansion, part, ellipses, matched, &forms);
  }
  return finish_list(&forms, fill(expansion, template, matched));
}

/* The list of literals, followed by the rules. */
static Value after_ellipsis(Value macro) {
  return is_identifier(car(cdr(macro))) ? cdr(cdr(macro)) : cdr(macro);
}

Binding make_macro(Value rules, Scope* scope) {
  if (list_length(rules) < 2 || !is_symbol_named(symbol_of(car(rules)), "syntax-rules") ||
      after_ellipsis(rules) == nil || list_length(car(after_ellipsis(rules))) < 0 ||
      is_circular(rules)) {
    reject_syntax(rules);
  }
  for (Value rest = cdr(after_ellipsis(rules)); rest != nil; rest = cdr(rest)) {
    if (list_length(car(rest)) != 2 || !is(car(car(rest)), PAIR)) reject_syntax(car(rest));
  }
  identifiers_in(rules, nil); /* Bounds the depth of match() and fill(), which follow the rules. */
  return (Binding){.macro = rules, .macro_scope = scope};
}

Value apply_macro(const Binding* macro, Value form, const Scope* scope) {
  const Value second = car(cdr(macro->macro)), rest = after_ellipsis(macro->macro);
  Expansion expansion = {macro->macro_scope, scope, is_identifier(second) ? second : 0, car(rest),
                         nil};
  for (Value rules = cdr(rest); rules != nil; rules = cdr(rules)) {
    Value matched = nil;
    if (match(&expansion, cdr(car(car(rules))), cdr(form), &matched)) {
      return fill(&expansion, car(cdr(car(rules))), matched);
    }
  }
  reject_syntax(form);
}

/* Copies only what holds an alias. */
static Value strip(Value datum) {
  if (is(datum, VECTOR)) {
    const Value list = vector_to_list(datum), stripped = strip(list);
    return stripped == list ? datum : list_to_vector(stripped);
  }
  if (!is(datum, PAIR)) return symbol_of(datum);
  descend(datum);
  ListBuilder copy = {nil, nil};
  bool differs = false;
  Value rest = datum;
  for (; is(rest, PAIR); rest = cdr(rest)) {
    add_to_list(&copy, strip(car(rest)));
    differs |= car(copy.last) != car(rest);
  }
  const Value tail = strip(rest);
  ascend();
  return differs || tail != rest ? finish_list(&copy, tail) : datum;
}

/* Only the reader makes circular data, and it makes no aliases. */
Value strip_aliases(Value datum) { return is_circular(datum) ? datum : strip(datum); }
