/* A program with its macros expanded and its names resolved. All of it lies in the arena. */
#ifndef SCHEME_TREE_H
#define SCHEME_TREE_H

#include "runtime/bytecode.h"

typedef struct Variable {
  Value name;
  const struct Lambda* owner; /* Null for a global. */
  int place;                  /* A slot of the owner's frame, or an index into `statics`. */
  bool is_recursive;          /* Defined in a body, so in scope before it has a value. */
  bool is_defined;            /* The expander has passed its definition. */
  bool is_boxed;              /* Assigned, or used ahead of its definition. */
} Variable;

typedef struct Lambda {
  Value name;
  const Variable* self; /* The variable that it is the definition of, if any. */
  Arity arity;
} Lambda;

typedef enum NodeKind {
  LITERAL,
  REFERENCE,
  ASSIGNMENT,     /* Of its one part. */
  DEFINITION,     /* The same, for a local variable's first value. Only in a BLOCK. */
  BLOCK,          /* Its parts in turn. The last is no DEFINITION. */
  CONDITIONAL,    /* A test, a consequent and an alternative. */
  DISJUNCTION,    /* `or`, of one part or more. */
  LAMBDA,         /* A REFERENCE to each parameter, then the body. */
  CALL,           /* A procedure, then its arguments. */
  PRIMITIVE_CALL, /* As many arguments as the primitive takes. */
} NodeKind;

typedef struct Node {
  NodeKind kind;
  struct Node* parts; /* The first of a list. */
  struct Node* next;
  union {
    Value value;
    Variable* variable;
    Lambda* lambda;
    const Primitive* primitive;
  };
} Node;

static inline int count_nodes(const Node* list) {
  int count = 0;
  for (; list; list = list->next) ++count;
  return count;
}

#endif
