/* Each function here that takes a `slot` leaves its value there, and may use the slots above it. */
#include "compiler/generator.h"

#include <string.h>

#include "compiler/arena.h"
#include "runtime/errors.h"

typedef struct Capture {
  const Variable* variable;
  struct Capture* next;
} Capture;

typedef struct Generator {
  const Lambda* lambda; /* Null for the program's own code. */
  Procedure* procedure;
  int size, capacity; /* In instructions. */
  Capture* captures;
} Generator;

/* The jumps to a place that is not yet known, as a list through their `c` fields. */
typedef struct Label {
  int latest; /* An instruction's index plus one, or 0. */
} Label;

static void generate(Generator* generator, const Node* node, int slot, bool is_tail);

static void emit(Generator* generator, Instruction instruction) {
  Procedure* procedure = generator->procedure;
  if (generator->size == generator->capacity) {
    generator->capacity = 2 * generator->capacity + 8;
    procedure->code = reallocate(procedure->code, generator->capacity * sizeof instruction);
  }
  procedure->code[generator->size++] = instruction;
  if (instruction.slot >= procedure->frame_size) procedure->frame_size = instruction.slot + 1;
}

#define EMIT(...) emit(generator, (Instruction){.opcode = __VA_ARGS__})

static void emit_jump(Generator* generator, Instruction jump, Label* label) {
  jump.c = label->latest;
  emit(generator, jump);
  label->latest = generator->size;
}

static void place_label(Generator* generator, Label label) {
  while (label.latest != 0) {
    const int index = label.latest - 1;
    label.latest = generator->procedure->code[index].c;
    generator->procedure->code[index].c = generator->size - index;
  }
}

static int constant(Value value) { return ~add_static(value); }

/* Delivers an operand as the value of an expression. */
static void give(Generator* generator, int operand, int slot, bool is_tail) {
  if (is_tail) {
    EMIT(OP_RETURN, .slot = slot, .a = operand, .b = generator->procedure->return_slot);
  } else if (operand != slot) {
    EMIT(OP_MOVE, .slot = slot, .a = operand);
  }
}

static int capture_index(Generator* generator, const Variable* variable) {
  int index = 0;
  Capture** link = &generator->captures;
  for (; *link && (*link)->variable != variable; link = &(*link)->next) ++index;
  if (!*link) *link = NEW(Capture, variable, NULL);
  return index;
}

/* An operand for a local variable or, if it is boxed, for its box. */
static int locate(Generator* generator, const Variable* variable, int slot) {
  if (!generator->lambda || variable->owner == generator->lambda) return variable->place;
  if (variable == generator->lambda->self && !variable->is_boxed) return 0;
  EMIT(OP_CAPTURED, .slot = slot, .a = capture_index(generator, variable));
  return slot;
}

static int read_variable(Generator* generator, const Variable* variable, int slot) {
  if (!variable->owner) {
    EMIT(OP_GLOBAL, .slot = slot, .a = variable->place);
    return slot;
  }
  const int place = locate(generator, variable, slot);
  if (!variable->is_boxed) return place;
  EMIT(OP_UNBOX, .slot = slot, .a = place, .b = constant(variable->name));
  return slot;
}

/* An operand for a node's value. It takes `*slot` only if the value lies nowhere else. */
static int operand_for(Generator* generator, const Node* node, int* slot) {
  if (node->kind == LITERAL) return constant(node->value);
  if (node->kind != REFERENCE) {
    generate(generator, node, *slot, false);
    return (*slot)++;
  }
  const int operand = read_variable(generator, node->variable, *slot);
  if (operand == *slot) ++*slot;
  return operand;
}

/* Fills consecutive slots, and returns how many. */
static int generate_each(Generator* generator, const Node* list, int slot) {
  int count = 0;
  for (; list; list = list->next) generate(generator, list, slot + count++, false);
  return count;
}

static void assign(Generator* generator, const Node* node, int slot) {
  const int value = operand_for(generator, node->parts, &slot);
  const Variable* variable = node->variable;
  const int place = variable->owner ? locate(generator, variable, slot) : variable->place;
  EMIT(variable->owner ? OP_SET_BOX : OP_SET_GLOBAL, .slot = slot, .a = place, .b = value);
}

static bool is_boxed_early(const Node* node) {
  return node->kind == DEFINITION && node->variable->is_recursive && node->variable->is_boxed;
}

static void generate_block(Generator* generator, const Node* part, int slot, bool is_tail) {
  int top = slot;
  for (const Node* node = part; node; node = node->next) {
    if (is_boxed_early(node)) EMIT(OP_BOX, .slot = node->variable->place = top++, .a = constant(0));
  }
  for (; part->next; part = part->next) {
    if (part->kind == ASSIGNMENT || is_boxed_early(part)) {
      assign(generator, part, top);
    } else if (part->kind == DEFINITION) {
      generate(generator, part->parts, top, false);
      if (part->variable->is_boxed) EMIT(OP_BOX, .slot = top, .a = top);
      part->variable->place = top++;
    } else {
      generate(generator, part, top, false);
    }
  }
  generate(generator, part, top, is_tail);
  if (!is_tail) give(generator, top, slot, false);
}

static Opcode opcode_for(const Node* call) {
  const bool is_variadic = call->primitive->arity.most == ANY_NUMBER;
  return is_variadic && count_nodes(call->parts) != 2 ? OP_PRIMITIVE : call->primitive->opcode;
}

static bool is_predicate(const Node* node) {
  return node->kind == PRIMITIVE_CALL && opcode_for(node) >= OP_IS_FALSE;
}

/* Evaluates the arguments of a primitive that has an instruction of its own. */
static Instruction prepare(Generator* generator, const Node* call, int slot) {
  const Opcode opcode = opcode_for(call);
  int operands[3] = {0}, count = 0, top = slot;
  for (const Node* part = call->parts; part; part = part->next) {
    operands[count++] = operand_for(generator, part, &top);
  }
  if (count == 1 && opcode == OP_IS_EQ) operands[1] = constant(nil);             /* null? */
  if (count == 1 && opcode == OP_IS_EQUAL_TO) operands[1] = constant(fixnum(0)); /* zero? */
  return (Instruction){
      opcode, false, slot, operands[0], operands[1], operands[2], .primitive = call->primitive};
}

/* Jumps to `label` if the truth of `test` is `jumps_if`. */
static void branch(Generator* generator, const Node* test, int slot, bool jumps_if, Label* label) {
  Label past = {0};
  const Node* part = test->parts;
  if (test->kind == LITERAL) {
    const Instruction jump = {OP_JUMP, .slot = slot};
    if ((test->value != false_value) == jumps_if) emit_jump(generator, jump, label);
  } else if (test->kind == DISJUNCTION) {
    for (; part->next; part = part->next) {
      branch(generator, part, slot, true, jumps_if ? label : &past);
    }
    branch(generator, part, slot, jumps_if, label);
  } else if (test->kind == CONDITIONAL && part->next->next->kind == LITERAL) { /* As from `and`. */
    const bool alternative_jumps = (part->next->next->value != false_value) == jumps_if;
    branch(generator, part, slot, false, alternative_jumps ? label : &past);
    branch(generator, part->next, slot, jumps_if, label);
  } else if (!is_predicate(test)) {
    int top = slot;
    const int value = operand_for(generator, test, &top);
    emit_jump(generator, (Instruction){OP_IS_FALSE, !jumps_if, slot, .a = value}, label);
  } else if (opcode_for(test) == OP_IS_FALSE) {
    branch(generator, part, slot, !jumps_if, label);
  } else {
    Instruction jump = prepare(generator, test, slot);
    jump.jumps_if = jumps_if;
    emit_jump(generator, jump, label);
  }
  place_label(generator, past);
}

static void generate_choice(Generator* generator, const Node* test, const Node* consequent,
                            const Node* alternative, int slot, bool is_tail) {
  Label otherwise = {0}, end = {0};
  branch(generator, test, slot, false, &otherwise);
  generate(generator, consequent, slot, is_tail);
  if (!is_tail) emit_jump(generator, (Instruction){OP_JUMP, .slot = slot}, &end);
  place_label(generator, otherwise);
  generate(generator, alternative, slot, is_tail);
  place_label(generator, end);
}

static void generate_disjunction(Generator* generator, const Node* part, int slot, bool is_tail) {
  Label end = {0};
  for (; part->next; part = part->next) {
    generate(generator, part, slot, false);
    emit_jump(generator, (Instruction){OP_IS_FALSE, false, slot, .a = slot}, &end);
  }
  generate(generator, part, slot, is_tail);
  place_label(generator, end);
  give(generator, slot, slot, is_tail);
}

/* `parts` are as in a LAMBDA. */
static Generator generate_procedure(const Lambda* lambda, const Node* parts) {
  Generator inner = {lambda, .procedure = reallocate(NULL, sizeof(Procedure))};
  Generator* generator = &inner;
  const int return_slot = count_nodes(parts), top = return_slot + 1;
  *inner.procedure = (Procedure){.arity = lambda ? lambda->arity : (Arity){0, 0},
                                 .return_slot = return_slot,
                                 .name = add_static(lambda ? lambda->name : false_value)};
  for (int place = 1; parts->next; parts = parts->next, ++place) {
    parts->variable->place = place;
    if (!parts->variable->is_boxed) continue;
    EMIT(OP_BOX, .slot = top, .a = place);
    EMIT(OP_MOVE, .slot = place, .a = top);
  }
  generate(generator, parts, top, true);
  return inner;
}

static void generate_closure(Generator* generator, const Node* node, int slot) {
  const Generator inner = generate_procedure(node->lambda, node->parts);
  int top = slot;
  for (const Capture* capture = inner.captures; capture; capture = capture->next, ++top) {
    give(generator, locate(generator, capture->variable, top), top, false);
  }
  EMIT(OP_CLOSURE, .slot = slot, .a = top - slot, .procedure = inner.procedure);
}

/* One instruction for each letter of a name such as `cadr`. */
static void generate_path(Generator* generator, const Node* call, int slot) {
  Instruction step = prepare(generator, call, slot);
  const char* name = call->primitive->name;
  for (size_t letter = strlen(name) - 2; letter > 0; --letter, step.a = slot) {
    step.opcode = name[letter] == 'a' ? OP_CAR : OP_CDR;
    emit(generator, step);
  }
}

static void generate_primitive(Generator* generator, const Node* call, int slot) {
  const Opcode opcode = opcode_for(call);
  if (opcode == OP_CAR) {
    generate_path(generator, call, slot);
  } else if (opcode >= OP_ADD) {
    emit(generator, prepare(generator, call, slot));
  } else {
    const int count = generate_each(generator, call->parts, slot);
    EMIT(opcode, .slot = slot, .a = count, .b = generator->procedure->return_slot,
         .primitive = call->primitive);
  }
}

static void generate(Generator* generator, const Node* node, int slot, bool is_tail) {
  const Node* part = node->parts;
  int result = slot;
  switch (node->kind) {
    case LITERAL: result = constant(node->value); break;
    case REFERENCE: result = read_variable(generator, node->variable, slot); break;
    case ASSIGNMENT:
    case DEFINITION:
      assign(generator, node, slot);
      result = constant(unspecified);
      break;
    case LAMBDA: generate_closure(generator, node, slot); break;
    case BLOCK: generate_block(generator, part, slot, is_tail); return;
    case DISJUNCTION: generate_disjunction(generator, part, slot, is_tail); return;
    case CONDITIONAL:
      generate_choice(generator, part, part->next, part->next->next, slot, is_tail);
      return;
    case CALL: {
      const int count = generate_each(generator, part, slot) - 1;
      EMIT(is_tail ? OP_TAIL_CALL : OP_CALL, .slot = slot, .a = count,
           .b = generator->procedure->return_slot);
      return;
    }
    case PRIMITIVE_CALL:
      if (is_predicate(node)) {
        const Node yes = {LITERAL, .value = true_value}, no = {LITERAL, .value = false_value};
        generate_choice(generator, node, &yes, &no, slot, is_tail);
        return;
      }
      generate_primitive(generator, node, slot);
  }
  give(generator, result, slot, is_tail);
}

const Procedure* generate_program(const Node* body) {
  return generate_procedure(NULL, body).procedure;
}
