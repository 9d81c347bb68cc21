"""GDB pretty-printers for Tenure's slots and roots. Load them with `source tenure_printers.py`."""
import re
from typing import Optional

import gdb

# As in <tenure/detail/fast_paths.h>.
IMMEDIATE_BIT = 1
COLOUR_BITS = 16
WORD_BITS = 64


def describe(word: int, target: gdb.Type) -> str:
    """Shows the word of a slot so that it can be pasted into another command."""
    if word & IMMEDIATE_BIT:
        is_negative = word >> (WORD_BITS - 1)
        return f"immediate {(word - (is_negative << WORD_BITS)) >> 1}"
    address = word >> COLOUR_BITS
    return f"({target.pointer()}) {address:#x}" if address else "null"


def only_word(value: gdb.Value) -> int:
    """Each of these types wraps one word, however many structs deep. Empty marks come first."""
    while value.type.strip_typedefs().code == gdb.TYPE_CODE_STRUCT:
        value = value[value.type.strip_typedefs().fields()[-1]]
    return int(value)


def read_value(value: gdb.Value) -> int:
    """The word that a slot would hold for it."""
    bits = only_word(value)
    return bits if bits & IMMEDIATE_BIT else bits << COLOUR_BITS


def read_root(root: gdb.Value) -> int:
    cell = only_word(root)
    if cell == 0:
        return 0
    return int.from_bytes(gdb.selected_inferior().read_memory(cell, 8), "little")


READERS = {
    "tenure::Ref": only_word,
    "tenure::Slot": only_word,
    "tenure_slot": only_word,
    "tenure::Root": read_root,
    "tenure::ValueRoot": read_root,
    "tenure_root": read_root,
    "tenure::Value": read_value,
}


class Printer:
    def __init__(self, value: gdb.Value, template: str, target: gdb.Type) -> None:
        self._value = value
        self._read = READERS[template]
        self._target = target

    def to_string(self) -> str:
        return describe(self._read(self._value), self._target)


def find_printer(value: gdb.Value) -> Optional[Printer]:
    kind = value.type.strip_typedefs()
    match = re.fullmatch(r"([\w:]+)(<.*>)?", kind.tag or "")
    if not match or match[1] not in READERS:
        return None
    target = kind.template_argument(0) if match[2] else gdb.lookup_type("void")
    return Printer(value, match[1], target)


gdb.pretty_printers.append(find_printer)
