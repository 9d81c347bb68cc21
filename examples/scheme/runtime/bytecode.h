/* What the compiler makes and the machine runs.

   A call's frame holds the procedure, its parameters, the return address, and then locals and
   temporaries. Each instruction names the slot for its result. Exactly the slots below that one
   hold values, which is how the collector learns where the stack ends.

   An operand is a slot of the frame or, if negative, the complement of an index into `statics`. */
#ifndef SCHEME_BYTECODE_H
#define SCHEME_BYTECODE_H

#include "runtime/value.h"

typedef enum Opcode {
  OP_PRIMITIVE,    /* Calls `primitive` on the `a` values from the result's slot up. */
  OP_MOVE,         /* Operand a. */
  OP_GLOBAL,       /* The static at index a. The next static is its name. */
  OP_SET_GLOBAL,   /* Stores operand b there. */
  OP_CAPTURED,     /* The closure's value at index a. */
  OP_BOX,          /* A new box that holds operand a. */
  OP_UNBOX,        /* What the box in operand a holds. Operand b is its name. */
  OP_SET_BOX,      /* Stores operand b there. */
  OP_CLOSURE,      /* Of `procedure`, and the `a` values from the result's slot up. */
  OP_JUMP,         /* Goes c instructions on. */
  OP_CALL,         /* Calls what is in the result's slot on the `a` values above it. */
  OP_TAIL_CALL,    /* In this and its neighbours, b is the slot of the return address. */
  OP_RETURN,       /* Operand a. */
  OP_APPLY,        /* Tail-calls what is in the result's slot on the list above it. */
  OP_CONTINUATION, /* The continuation of this call. */
  OP_RESUME,       /* Gives the continuation in the result's slot the value above it. */
  OP_UNDERFLOW,    /* Brings a frame back from the heap. */

  /* The common cases of primitives, on operands a, b and c. Others go to `primitive`. */
  OP_ADD,
  OP_SUBTRACT,
  OP_MULTIPLY,
  OP_CONS,
  OP_CAR, /* A primitive with this opcode takes the path that its name spells. */
  OP_CDR,
  OP_SET_CAR,
  OP_SET_CDR,
  OP_VECTOR_REF,
  OP_VECTOR_SET,

  /* The same for predicates, which go c instructions on if their outcome is `jumps_if`. */
  OP_IS_FALSE,
  OP_IS_EQ,
  OP_IS_EQV,
  OP_IS_PAIR,
  OP_IS_EQUAL_TO,
  OP_IS_LESS,
  OP_IS_GREATER,
  OP_IS_AT_MOST,
  OP_IS_AT_LEAST
} Opcode;

/* The machine may use this many slots from an instruction's own up. */
enum { SPARE_SLOTS = 3 };

/* They lie on the machine's stack, so the collector keeps them current. */
typedef struct Arguments {
  const Value* at;
  int count;
} Arguments;

enum { ANY_NUMBER = INT32_MAX };

typedef struct Arity {
  int least, most;
} Arity;

/* A procedure that is written in C. */
typedef struct Primitive {
  const char* name;
  Value (*function)(Arguments arguments);
  Arity arity;
  Opcode opcode;
  union { /* For a function that serves several primitives. */
    Kind kind;
    int variant;
    const char* text;
    double (*on_reals)(double);
  };
} Primitive;

typedef struct Instruction {
  Opcode opcode;
  bool jumps_if;
  int32_t slot, a, b, c;
  union {
    const Primitive* primitive;
    const struct Procedure* procedure;
  };
} Instruction;

/* The code of a lambda expression. */
typedef struct Procedure {
  Instruction* code;
  Arity arity;
  int return_slot, frame_size;
  int name; /* An index into `statics`. */
} Procedure;

static inline const Primitive* primitive_of(Value value) { return *AS(const Primitive*, value); }

#endif
