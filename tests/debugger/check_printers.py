"""Runs inside GDB, on subject.cpp."""
import gdb


def shown(expression: str) -> str:
    return str(gdb.parse_and_eval(expression))


gdb.execute("run")
gdb.execute("frame function main")
head, tail = shown("head"), shown("tail")
for expression, expected in {
    "head->next": f"(Node *) {tail}",
    "head->next.slot_": f"(void *) {tail}",
    "head->slot": f"(void *) {tail}",
    "tail->next": "null",
    "tail->slot": "immediate -42",
    "root": f"(Node *) {head}",
    "empty_root": "null",
    "value_root": "immediate 5",
    f"({shown('head->next')})->value": "7",
}.items():
    assert shown(expression) == expected, f"{expression} is {shown(expression)}, not {expected}"
print("every value printed as expected")
