"""Which of a paste's values and accesses is the one that it is about."""

from typing import NamedTuple

from mmaviz.errors import Error
from mmaviz.notation.c_pointers import Pointer, is_vector
from mmaviz.notation.c_syntax import Node
from mmaviz.notation.c_terms import Term
from mmaviz.notation.c_types import size_of
from mmaviz.notation.c_values import Value, Values


class Result(NamedTuple):
    value: Value | Error
    is_access: bool = False
    instruction: str | None = None
    guards: tuple[Term | Error, ...] = ()
    """What must hold for a lane to reach the access."""


class Results(Values):
    def __init__(self, source: str, in_block: bool) -> None:
        super().__init__(source, in_block)
        self.result = Result(Error("The code has no index. End it with an expression such as row * 64 + column."))
        self.accesses_seen = 0
        self.guards: tuple[Term | Error, ...] = ()

    def offer(self, node: Node, value: Value | Error) -> None:
        """Bookkeeping after an access, such as `sum += v` or `addr += 32`, does not replace it."""
        accesses, self.accesses = self.accesses, []
        is_update = node.kind.startswith("assign") and bool(node.text)
        if not isinstance(value, Error):
            if not (self.result.is_access and is_update):
                self.result = Result(value, False, _vector_access("ld", value) if isinstance(value, Pointer) else None)
            return
        pointer, op = max(reversed(accesses), key=lambda each: _rank(each[0]), default=(None, ""))
        earlier = self.result.value
        if self.names_shared_array(node) and not (pointer and pointer.shared):
            self.result = Result(value)
        elif pointer and any(_rank(pointer)):
            if not isinstance(earlier, Pointer) or _rank(pointer) >= _rank(earlier):
                self.found_access(pointer, _vector_access(op, pointer) if op else None)
        elif not (node.kind == "call" and len(node.parts) == 1):
            settled = is_update or node.kind == "call" or (isinstance(earlier, Pointer) and earlier.shared)
            if not (self.result.is_access and settled and node.kind in ("call", "variable", "assign", "assign after")):
                self.result = Result(value)

    def names_shared_array(self, node: Node) -> bool:
        named = (self.scope[part.text].value for part in node.walk() if part.kind == "name" and part.text in self.scope)
        return any(isinstance(value, Pointer) and value.shared for value in named)

    def found_access(self, value: Value | Error, instruction: str | None) -> None:
        self.accesses_seen += isinstance(value, Pointer) and value.shared
        if self.accesses_seen > 1:
            self.notes.append("The code has several accesses; this is the last.")
        self.result = Result(value, True, instruction, self.guards)


def _rank(pointer: Pointer) -> tuple[bool, bool]:
    """Shared memory comes before other arrays, and those that lanes index before arrays of registers."""
    return pointer.shared, "lane" in pointer.offset.text


def _vector_access(op: str, pointer: Pointer) -> str | None:
    """The load or store of the pointer's type; a bare address says so only through a vector cast."""
    size = size_of(pointer.pointee)
    if pointer.numeric or not is_vector(pointer.pointee) or size not in (2, 4, 8, 16):
        return None
    return f"{op}.shared.{'b16' if size == 2 else 'b32' if size == 4 else f'v{size // 4}.b32'}"
