/* usage: interpreter SCRIPT
   A stack machine whose scripts allocate nothing. Code, constants, globals, closures and records
   all lie in the heap. Its helpers are plain static functions, as their author would leave them.
   It prints a script's result and its seconds. */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "twin.h"

typedef tenure_value Value;

enum Kind { RECORD, FUNCTION, CODE };
enum { CODE_SLOT, CONSTANTS_SLOT, CAPTURED_SLOT };

typedef struct Object {
  Header header;
  Slot slots[];
} Object;

typedef struct Code {
  Header header;
  int8_t bytes[];
} Code;

/* Each takes one byte as its operand. */
enum Operation {
  CONSTANT,
  GET_LOCAL,
  SET_LOCAL,
  GET_GLOBAL,
  SET_GLOBAL,
  GET_CAPTURED,
  SET_CAPTURED,
  GET_FIELD,
  SET_FIELD,
  ADD,
  SUBTRACT,
  MULTIPLY,
  JUMP_IF_LESS,
  CALL,
  RETURN
};

typedef struct Frame {
  Object* function;
  Object* constants;
  const int8_t* next;
  Value* locals;
} Frame;

static struct {
  Value stack[1024];
  Value* top;
  Frame frames[64];
  Frame* frame;
  Object* globals;
} vm = {.top = vm.stack, .frame = vm.frames};

static void visit_roots(tenure_root_visitor* visitor, void* context) {
  (void)context;
#ifdef ON_RAW_POINTERS
  (void)visitor;
#else
  tenure_visit_roots(visitor, vm.stack, (size_t)(vm.top - vm.stack));
  TENURE_VISIT_ROOT(visitor, &vm.globals);
  for (Frame* frame = vm.frames; frame <= vm.frame; ++frame) {
    TENURE_VISIT_ROOT(visitor, &frame->function);
    TENURE_VISIT_ROOT(visitor, &frame->constants);
    TENURE_VISIT_ROOT(visitor, &frame->next);
  }
#endif
}

static _Noreturn void fail(const char* message) {
  fprintf(stderr, "%s\n", message);
  exit(1);
}

static void push(Value value) { *vm.top++ = value; }
static Value pop(void) { return *--vm.top; }

static Value get(const Object* object, int index) { return LOAD(object->slots[index]); }
static void set(Object* object, int index, Value value) { STORE(object->slots[index], value); }
static void* part(const Object* object, int index) { return LOAD_OBJECT(object->slots[index]); }

static Object* expect(Value value, enum Kind kind) {
  Object* object = tenure_to_object(value);
  if (tenure_is_immediate(value) || !object || object->header.kind != kind)
    fail("wrong kind of value");
  return object;
}

static double real_of(Value value) {
  if (tenure_is_integer(value)) return (double)tenure_to_integer(value);
  if (!tenure_is_immediate(value)) fail("not a number");
  return tenure_to_double(value);
}

/* The twin has no heap for a box, and no script needs one. */
#ifdef ON_RAW_POINTERS
tenure_value tenure_detail_box_double(double number) {
  fail(number > 1 ? "too large" : "too small");
}
#endif

#define ARITHMETIC(operator)                                                                  \
  {                                                                                           \
    const Value right = pop(), left = pop();                                                  \
    push(tenure_is_integer(left) && tenure_is_integer(right)                                  \
             ? tenure_from_integer(tenure_to_integer(left) operator tenure_to_integer(right)) \
             : tenure_from_double(real_of(left) operator real_of(right)));                    \
    break;                                                                                    \
  }

static void enter(int count) {
  Object* function = expect(vm.top[-count - 1], FUNCTION);
  const Code* code = part(function, CODE_SLOT);
  const Frame frame = {function, part(function, CONSTANTS_SLOT), code->bytes, vm.top - count};
  *++vm.frame = frame;
}

static Value run(void) {
  enter(0);
  for (Frame* frame = vm.frame;;) {
    const enum Operation operation = (enum Operation)frame->next[0];
    const int8_t operand = frame->next[1];
    frame->next += 2;
    switch (operation) {
      case CONSTANT: push(get(frame->constants, operand)); break;
      case GET_LOCAL: push(frame->locals[operand]); break;
      case SET_LOCAL: frame->locals[operand] = pop(); break;
      case GET_GLOBAL: push(get(vm.globals, operand)); break;
      case SET_GLOBAL: set(vm.globals, operand, pop()); break;
      case GET_CAPTURED: push(get(part(frame->function, CAPTURED_SLOT), operand)); break;
      case SET_CAPTURED: set(part(frame->function, CAPTURED_SLOT), operand, pop()); break;
      case GET_FIELD: push(get(expect(pop(), RECORD), operand)); break;
      case SET_FIELD: {
        const Value value = pop();
        set(expect(pop(), RECORD), operand, value);
        break;
      }
      case ADD: ARITHMETIC(+)
      case SUBTRACT: ARITHMETIC(-)
      case MULTIPLY: ARITHMETIC(*)
      case JUMP_IF_LESS: {
        const Value right = pop(), left = pop();
        if (tenure_to_integer(left) < tenure_to_integer(right)) frame->next += 2 * operand;
        POLL();
        break;
      }
      case CALL:
        enter(operand);
        frame = vm.frame;
        break;
      case RETURN: {
        const Value result = pop();
        vm.top = frame->locals - 1;
        if ((frame = --vm.frame) == vm.frames) return result;
        push(result);
        break;
      }
    }
  }
}

static Object* make_object(enum Kind kind, size_t count, const Value* values) {
  Object* object = allocate(count, true);
  if (!object) fail("out of memory");
  object->header.kind = kind;
  for (size_t index = 0; index < count; ++index) set(object, (int)index, values[index]);
  return object;
}

#define LIST(...) \
  sizeof(Value[]){__VA_ARGS__} / sizeof(Value), (Value[]) { __VA_ARGS__ }
#define BYTES(...) \
  sizeof(int8_t[]){__VA_ARGS__}, (int8_t[]) { __VA_ARGS__ }
#define INTEGER tenure_from_integer
#define REAL tenure_from_double

static Value make_record(size_t count, const Value* values) {
  return tenure_from_object(make_object(RECORD, count, values));
}

static Value make_function(Value constants, size_t size, const int8_t* bytes) {
  Code* code = allocate(size, false);
  if (!code) fail("out of memory");
  code->header.kind = CODE;
  memcpy(code->bytes, bytes, size);
  return tenure_from_object(make_object(
      FUNCTION, LIST(tenure_from_object(code), constants, make_record(LIST(INTEGER(0))))));
}

/* The first local counts up to the third constant, by the second. */
#define REPEAT(length)                                                                      \
  GET_LOCAL, 0, CONSTANT, 1, ADD, 0, SET_LOCAL, 0, GET_LOCAL, 0, CONSTANT, 2, JUMP_IF_LESS, \
      -(length)-7

/* for i in 0..n: total = total * 0.5 + i */
static Value arithmetic(void) {
  return make_function(make_record(LIST(INTEGER(0), INTEGER(1), INTEGER(30000000), REAL(0.5))),
                       BYTES(CONSTANT, 0, GET_GLOBAL, 0, CONSTANT, 3, MULTIPLY, 0, GET_LOCAL, 0,
                             ADD, 0, SET_GLOBAL, 0, REPEAT(6), GET_GLOBAL, 0, RETURN, 0));
}

/* fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2) */
static Value calls(void) {
  const Value fib =
      make_function(make_record(LIST(INTEGER(1), INTEGER(2))),
                    BYTES(GET_LOCAL, 0, CONSTANT, 1, JUMP_IF_LESS, 12, GET_GLOBAL, 0, GET_LOCAL, 0,
                          CONSTANT, 0, SUBTRACT, 0, CALL, 1, GET_GLOBAL, 0, GET_LOCAL, 0, CONSTANT,
                          1, SUBTRACT, 0, CALL, 1, ADD, 0, RETURN, 0, GET_LOCAL, 0, RETURN, 0));
  set(vm.globals, 0, fib);
  return make_function(make_record(LIST(INTEGER(36))),
                       BYTES(GET_GLOBAL, 0, CONSTANT, 0, CALL, 1, RETURN, 0));
}

/* for i in 0..n: { node.count += 1; seen += node.count; node = node.next } */
static Value records(void) {
  const Value last = make_record(LIST(INTEGER(0), 0));
  Value node = last;
  for (int count = 1; count < 1000; ++count) node = make_record(LIST(INTEGER(0), node));
  set(tenure_to_object(last), 1, node);
  set(vm.globals, 0, node);
  return make_function(
      make_record(LIST(INTEGER(0), INTEGER(1), INTEGER(20000000))),
      BYTES(CONSTANT, 0, GET_GLOBAL, 0, GET_GLOBAL, 0, GET_FIELD, 0, CONSTANT, 1, ADD, 0, SET_FIELD,
            0, GET_CAPTURED, 0, GET_GLOBAL, 0, GET_FIELD, 0, ADD, 0, SET_CAPTURED, 0, GET_GLOBAL, 0,
            GET_FIELD, 1, SET_GLOBAL, 0, REPEAT(14), GET_CAPTURED, 0, RETURN, 0));
}

int main(int count, char** arguments) {
  static const struct {
    const char* name;
    Value (*make)(void);
  } scripts[] = {{"arithmetic", arithmetic}, {"calls", calls}, {"records", records}};
  start_heap(visit_roots);
  vm.globals = make_object(RECORD, LIST(INTEGER(0)));
  for (size_t index = 0; count == 2 && index < sizeof scripts / sizeof *scripts; ++index) {
    if (strcmp(arguments[1], scripts[index].name) != 0) continue;
    const Value function = scripts[index].make();
    push(function);
    const clock_t start = clock();
    const double result = real_of(run());
    printf("%.17g %f\n", result, (double)(clock() - start) / CLOCKS_PER_SEC);
    return 0;
  }
  fail("usage: interpreter arithmetic|calls|records");
}
