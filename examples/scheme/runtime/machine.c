/* The machine keeps its stack outside the heap, and reports it through a root callback. When the
   stack is full, or a continuation is captured, the frames move to the heap, and each comes back
   when it is returned to. So only the heap limits recursion. */
#include "runtime/machine.h"

#include <string.h>

#include "runtime/equality.h"
#include "runtime/errors.h"

enum { STACK_SLOTS = 8 << 20 };

static struct {
  Program program;
  Value* stack;
  Value* top;    /* Must be right at every safepoint, and every load from the heap is one. */
  Value callers; /* The Frame that the stack's lowest frame returns to, or null. */
} machine;

const Primitive* running;

/* The lowest frame returns to the second of these, as if the first had called it. */
static const Instruction stack_bottom[] = {{OP_CALL, .slot = 0}, {OP_UNDERFLOW, .slot = 1}};
static const Instruction* const underflow = &stack_bottom[1];

static void visit_stack(tenure_root_visitor* visitor, void* context) {
  (void)context;
  tenure_visit_roots(visitor, machine.stack, (size_t)(machine.top - machine.stack));
  tenure_visit_roots(visitor, &machine.callers, 1);
}

/* An immediate, so that the collector leaves it alone. */
static Value from_address(const Instruction* address) { return fixnum((intptr_t)address); }
static const Instruction* to_address(Value value) {
  return (const Instruction*)(intptr_t)fixnum_value(value);
}

static bool has_room(const Value* frame, int64_t slots) {
  return frame - machine.stack + slots + SPARE_SLOTS <= STACK_SLOTS;
}

/* Moves the callers of the top frame to the heap, and that frame to the bottom of the stack. */
static Value* spill(Value* frame, int return_slot) {
  Value newest = machine.callers;
  Frame* oldest = NULL;
  const Value* callee = frame;
  for (const Instruction* resume = to_address(frame[return_slot]); resume != underflow;) {
    const Instruction* call = resume - 1;
    const Value* caller = callee - call->slot;
    Frame* copy = make_array(FRAME, (size_t)call->slot);
    copy->resume = resume;
    tenure_store_value(&copy->caller, machine.callers);
    for (int i = 0; i < call->slot; ++i) tenure_store_value(&copy->slots[i], caller[i]);
    if (oldest) {
      tenure_store(&oldest->caller, copy);
    } else {
      newest = wrap(copy);
    }
    oldest = copy;
    resume = to_address(caller[call->b]);
    callee = caller;
  }
  machine.callers = newest;
  frame[return_slot] = from_address(underflow);
  const size_t size = (size_t)(machine.top - frame);
  memmove(machine.stack, frame, size * sizeof(Value));
  machine.top = machine.stack + size;
  return machine.stack;
}

static void push_slot(Value value) { *machine.top++ = value; }

/* Makes the newest frame in the heap the only one on the stack, with the result of its call. */
static const Instruction* restore(Value result) {
  const Frame* frame = AS(Frame, machine.callers);
  machine.top = machine.stack;
  for (size_t i = 0; i < frame->length; ++i) push_slot(tenure_load_value(&frame->slots[i]));
  push_slot(result);
  machine.stack[frame->resume[-1].b] = from_address(underflow);
  machine.callers = tenure_load_value(&frame->caller);
  return frame->resume;
}

static void check_arity(Value procedure, Arity arity, int count) {
  if (count >= arity.least && count <= arity.most) return;
  const bool is_short = count < arity.least;
  const char* bound = arity.least == arity.most ? "" : is_short ? "at least " : "at most ";
  fail(procedure, "wrong number of arguments: expected %s%d, got %d, in a call of", bound,
       is_short ? arity.least : arity.most, count);
}

static Value call_primitive(const Primitive* primitive, Value* arguments, int count) {
  machine.top = arguments + count;
  running = primitive;
  return primitive->function((Arguments){arguments, count});
}

/* For what an instruction does not handle itself, errors included. */
static Value fall_back(const Instruction* instruction, Value* slot, int count, Value a, Value b) {
  slot[0] = a;
  slot[1] = b;
  return call_primitive(instruction->primitive, slot, count);
}

static Value call_other_than_closure(Value* frame, int count) {
  if (!is(frame[0], PRIMITIVE)) fail(frame[0], "not a procedure:");
  const Primitive* primitive = primitive_of(frame[0]);
  check_arity(frame[0], primitive->arity, count);
  return call_primitive(primitive, frame + 1, count);
}

static void gather_rest(Value* frame, Arity arity, int count) {
  check_arity(frame[0], arity, count);
  Value* rest = frame + 1 + arity.least;
  *rest = list_of(rest, (size_t)(count - arity.least));
}

/* Replaces the top frame with the procedure and the list of arguments that are on top of it. */
static Value* spread(Value* frame, int return_slot, const Instruction** resume) {
  Value list = machine.top[-1];
  const Value procedure = machine.top[-2];
  const int64_t count = list_length(list);
  if (count < 0) fail(list, "apply: expected a list, got");
  if (!has_room(machine.stack, count)) fail(0, "apply: more than %d arguments", STACK_SLOTS);
  if (!has_room(frame, count)) frame = spill(frame, return_slot);
  *resume = to_address(frame[return_slot]);
  machine.top = frame;
  for (push_slot(procedure); list != nil; list = cdr(list)) push_slot(car(list));
  return frame;
}

static Value make_closure(const Procedure* procedure, Value* captured, int count) {
  machine.top = captured + count;
  Closure* closure = make_array(CLOSURE, (size_t)count);
  closure->procedure = procedure;
  for (int i = 0; i < count; ++i) tenure_store_value(&closure->captured[i], captured[i]);
  return wrap(closure);
}

static Value unbox(Value box, const Value* name) {
  const Value contents = box_contents(box);
  if (!contents) fail(*name, "variable used before its definition:");
  return contents;
}

static bool is_index(Value vector, Value index) {
  return is(vector, VECTOR) && is_fixnum(index) && (size_t)fixnum_value(index) < length_of(vector);
}

#define OPERAND(field) (now->field >= 0 ? frame[now->field] : globals[~now->field])

#define ARITHMETIC(overflows, operator)                                                         \
  {                                                                                             \
    const Value a = OPERAND(a), b = OPERAND(b);                                                 \
    int64_t exact;                                                                              \
    if (is_fixnum(a) && is_fixnum(b) && !overflows(fixnum_value(a), fixnum_value(b), &exact) && \
        fits_fixnum(exact)) {                                                                   \
      *slot = fixnum(exact);                                                                    \
    } else if (is(a, FLONUM) && is(b, FLONUM)) {                                                \
      *slot = flonum(flonum_value(a) operator flonum_value(b));                                 \
    } else {                                                                                    \
      *slot = fall_back(now, slot, 2, a, b);                                                    \
    }                                                                                           \
    continue;                                                                                   \
  }

#define BRANCH(outcome)                                  \
  {                                                      \
    if ((outcome) == now->jumps_if) next = now + now->c; \
    continue;                                            \
  }

#define COMPARISON(operator)                                                            \
  {                                                                                     \
    const Value a = OPERAND(a), b = OPERAND(b);                                         \
    if (is_fixnum(a) && is_fixnum(b)) BRANCH(fixnum_value(a) operator fixnum_value(b)); \
    BRANCH(fall_back(now, slot, 2, a, b) == true_value);                                \
  }

/* Calls the procedure at the bottom of the stack on the values above it. Without the attributes,
   a function that is called once, beside a setjmp(), is compiled for size. */
__attribute__((hot, noinline)) static void interpret(void) {
  Value* const globals = statics.at;
  Value* frame = machine.stack;
  const Instruction* next = underflow;
  int count = (int)(machine.top - frame) - 1;
  Value result;

call: /* The frame holds a procedure and `count` arguments, and will return to `next`. */
  machine.top = frame + 1 + count;
  tenure_poll(); /* Every loop is made of calls. */
  if (is(frame[0], CLOSURE)) {
    const Procedure* procedure = AS(Closure, frame[0])->procedure;
    if (count != procedure->arity.most) gather_rest(frame, procedure->arity, count);
    frame[procedure->return_slot] = from_address(next);
    if (!has_room(frame, procedure->frame_size)) {
      machine.top = frame + procedure->return_slot + 1;
      frame = spill(frame, procedure->return_slot);
      if (!has_room(frame, procedure->frame_size)) fail(0, "a procedure has too many variables");
    }
    next = procedure->code;
  } else {
    result = call_other_than_closure(frame, count);
  give_result:
    frame[0] = result;
    frame -= next[-1].slot;
  }

  for (;;) {
    const Instruction* const now = next++;
    Value* const slot = frame + now->slot;
    machine.top = slot;
    switch (now->opcode) {
      case OP_PRIMITIVE: *slot = call_primitive(now->primitive, slot, now->a); continue;
      case OP_MOVE: *slot = OPERAND(a); continue;
      case OP_GLOBAL:
        *slot = globals[now->a];
        if (!*slot) fail(globals[now->a + 1], "unbound variable:");
        continue;
      case OP_SET_GLOBAL: globals[now->a] = OPERAND(b); continue;
      case OP_CAPTURED:
        *slot = tenure_load_value(&AS(Closure, frame[0])->captured[now->a]);
        continue;
      case OP_BOX: *slot = make_box(OPERAND(a)); continue;
      case OP_UNBOX: *slot = unbox(OPERAND(a), &globals[~now->b]); continue;
      case OP_SET_BOX: tenure_store_value(&AS(Box, OPERAND(a))->contents, OPERAND(b)); continue;
      case OP_CLOSURE: *slot = make_closure(now->procedure, slot, now->a); continue;
      case OP_JUMP: next = now + now->c; continue;

      case OP_CALL:
        frame = slot;
        count = now->a;
        goto call;
      case OP_TAIL_CALL:
        next = to_address(frame[now->b]);
        count = now->a;
        for (int i = 0; i <= count; ++i) frame[i] = slot[i];
        goto call;
      case OP_RETURN:
        result = OPERAND(a);
        next = to_address(frame[now->b]);
        goto give_result;
      case OP_APPLY: {
        const Instruction* resume;
        machine.top = slot + 2;
        frame = spread(frame, now->b, &resume);
        next = resume;
        count = (int)(machine.top - frame) - 1;
        goto call;
      }
      case OP_CONTINUATION:
        frame = spill(frame, now->b);
        frame[now->slot] = machine.callers ? machine.callers : nil;
        continue;
      case OP_RESUME:
        machine.callers = slot[0] != nil ? slot[0] : 0;
        result = slot[1];
        frame = machine.stack;
        next = underflow;
        goto give_result;
      case OP_UNDERFLOW:
        if (!machine.callers) return;
        next = restore(frame[0]);
        continue;

      case OP_ADD: ARITHMETIC(__builtin_add_overflow, +)
      case OP_SUBTRACT: ARITHMETIC(__builtin_sub_overflow, -)
      case OP_MULTIPLY: ARITHMETIC(__builtin_mul_overflow, *)
      case OP_CONS: *slot = cons(OPERAND(a), OPERAND(b)); continue;
      case OP_CAR: {
        const Value pair = OPERAND(a);
        *slot = is(pair, PAIR) ? car(pair) : fall_back(now, slot, 1, pair, 0);
        continue;
      }
      case OP_CDR: {
        const Value pair = OPERAND(a);
        *slot = is(pair, PAIR) ? cdr(pair) : fall_back(now, slot, 1, pair, 0);
        continue;
      }
      case OP_SET_CAR:
      case OP_SET_CDR: {
        const Value pair = OPERAND(a), value = OPERAND(b);
        if (!is(pair, PAIR)) fall_back(now, slot, 2, pair, value);
        (now->opcode == OP_SET_CAR ? set_car : set_cdr)(pair, value);
        *slot = unspecified;
        continue;
      }
      case OP_VECTOR_REF: {
        const Value vector = OPERAND(a), index = OPERAND(b);
        *slot = is_index(vector, index) ? element(vector, (size_t)fixnum_value(index))
                                        : fall_back(now, slot, 2, vector, index);
        continue;
      }
      case OP_VECTOR_SET: {
        const Value vector = OPERAND(a), index = OPERAND(b);
        slot[2] = OPERAND(c);
        if (!is_index(vector, index)) fall_back(now, slot, 3, vector, index);
        set_element(vector, (size_t)fixnum_value(index), slot[2]);
        *slot = unspecified;
        continue;
      }

      case OP_IS_FALSE: BRANCH(OPERAND(a) == false_value)
      case OP_IS_EQ: BRANCH(OPERAND(a) == OPERAND(b))
      case OP_IS_EQV: BRANCH(is_eqv(OPERAND(a), OPERAND(b)))
      case OP_IS_PAIR: BRANCH(is(OPERAND(a), PAIR))
      case OP_IS_EQUAL_TO: COMPARISON(==)
      case OP_IS_LESS: COMPARISON(<)
      case OP_IS_GREATER: COMPARISON(>)
      case OP_IS_AT_MOST: COMPARISON(<=)
      case OP_IS_AT_LEAST: COMPARISON(>=)
    }
    __builtin_unreachable();
  }
}

void run(Program program) {
  static jmp_buf on_error;
  machine.program = program;
  machine.top = machine.stack = reallocate(NULL, STACK_SLOTS * sizeof(Value));
  check(tenure_add_root_callback(tenure_current_heap(), visit_stack, NULL));
  if (setjmp(on_error) == 0) {
    error_handler = &on_error;
    push_slot(make_closure(machine.program.main, machine.stack, 0));
  } else {
    /* No handler can return to the place of an error, so its stack is dropped. */
    machine.top = machine.stack;
    machine.callers = 0;
    push_slot(statics.at[machine.program.raise_error]);
    for (size_t i = 0; i < scratch.size; ++i) push_slot(scratch.at[i]);
    scratch.size = 0;
  }
  interpret();
}
