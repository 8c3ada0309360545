"""Evaluates C expressions to formulas and addresses."""

import re
from abc import ABC, abstractmethod
from collections import ChainMap

from msgspec import Struct
from msgspec.structs import replace

from mmaviz.errors import Error, quoted
from mmaviz.notation import c_terms as terms
from mmaviz.notation.c_pointers import Pointer
from mmaviz.notation.c_syntax import Node
from mmaviz.notation.c_terms import Term
from mmaviz.notation.c_tokens import position
from mmaviz.notation.c_types import LANE_NAMES, SIZE, integer_type, literal, size_of

MAX_OPERATIONS = 20_000
WARP_SIZE_NAMES = ("warpSize", "WARP_SIZE", "kWarpSize")
_TO_SHARED = re.compile(r"_*cvta_(generic_)?to_shared\w*|(cast_|__nvvm_get_|get_)?smem_(ptr_to_uint|pointer|u32)")
_ARRAY_NAME = re.compile(r"(\w+_)?(tile|smem|shmem|shared|ptr)(_?[A-Ca-c]|_ptr)?|s_?[A-C]|s_[a-c]|[A-C]_?s")

Value = Term | Pointer


class TooMuchWork(Exception):
    """Not an `Error`, which only marks one variable as unknown."""


class Variable(Struct):
    type: str
    value: Value | Error
    """An error is raised only if the index depends on the variable."""


class Values(ABC):
    def __init__(self, source: str, in_block: bool) -> None:
        self.source, self.in_block = source, in_block
        self.scope: ChainMap[str, Variable] = ChainMap()
        self.notes: list[str] = []
        self.uses_thread = self.uses_warp = False
        self.operations = 0
        self.accesses: list[tuple[Pointer, str]] = []
        """What the current statement loads (`ld`), stores (`st`) or hands to a function."""

    @abstractmethod
    def call_helper(self, node: Node) -> Value | None: ...

    def fault(self, node: Node, cause: str) -> Error:
        return Error(f"At {position(self.source, node.at)}: {cause}.")

    def spend(self, operations: int = 1) -> None:
        self.operations += operations
        if self.operations > MAX_OPERATIONS:
            raise TooMuchWork

    def attempt(self, node: Node, type_name: str = "auto") -> Value | Error:
        try:
            return self.converted(node, type_name)
        except Error as error:
            return error

    def value(self, node: Node) -> Value:
        self.spend()
        match node.kind, node.text, node.parts:
            case "number", text, _:
                return terms.number(*literal(text))
            case "name", _, _:
                return self.named(node)
            case "unary", "&", [operand]:
                return self.place(operand)
            case ("index", _, _) | ("unary", "*", _):
                return self.loaded(node)
            case "unary", op, [operand]:
                return terms.unary(op, self.integer(operand))
            case "binary", op, [left, right]:
                return self.combined(node, op, self.value(left), self.value(right))
            case "choice", _, parts:
                return self.chosen(node, self.integer(parts[0]), self.value(parts[1]), self.value(parts[2]))
            case "cast", name, [operand]:
                return self.converted(operand, name)
            case "sizeof", _, _:
                return self.size(node)
            case "assign" | "assign after", _, _:
                return self.assigned(node)
            case "call", _, _:
                return self.called(node)
            case "member", _, [owner] if owner.kind != "name":
                self.value(owner)
        raise self.fault(node, f"{quoted(node.text)} is not an integer that the code defines")

    def integer(self, node: Node) -> Term:
        return self.as_integer(node, self.value(node))

    def as_integer(self, node: Node, value: Value) -> Term:
        if isinstance(value, Pointer):
            raise self.fault(node, f"an address in {value.array} stands where an integer is needed")
        return value

    def named(self, node: Node) -> Value:
        if known := self.scope.get(node.text):
            if isinstance(known.value, Error):
                raise known.value
            return known.value
        return self.undefined(node.text)

    def undefined(self, name: str) -> Term:
        if name in LANE_NAMES:
            self.uses_thread |= (is_thread := name in ("tid", "threadIdx.x"))
            return terms.thread_index(name, self.in_block and is_thread)
        if name in WARP_SIZE_NAMES:
            return terms.number(terms.LANE.high + 1)
        return terms.WARP_INDEX if name == "warp" else terms.variable(re.sub(r"\.|::", "_", name))

    def address(self, node: Node) -> Pointer:
        """Where only a pointer can stand, an undefined name is an array."""
        if node.kind == "name" and node.text not in self.scope:
            return Pointer(node.text)
        if node.kind == "member":
            return Pointer(node.text)
        if node.kind == "binary" and node.text in ("+", "-") and self.leading_name(node) not in self.scope:
            value = self.combined(node, node.text, self.address(node.parts[0]), self.value(node.parts[1]))
        else:
            value = self.value(node)
        if isinstance(value, Term):
            raise self.fault(node, "an integer stands where an address is needed")
        return value

    def leading_name(self, node: Node) -> str:
        while node.kind == "binary" and node.text in ("+", "-"):
            node = node.parts[0]
        return node.text if node.kind == "name" else ""

    def value_or_address(self, node: Node) -> Value:
        name = self.leading_name(node)
        if node.kind == "binary" and name not in self.scope and _ARRAY_NAME.fullmatch(name):
            self.notes.append(f"{name} was taken to be an array.")
            return self.address(node)
        return self.value(node)

    def place(self, node: Node) -> Pointer:
        """The address of what the expression names."""
        if node.kind == "unary" and node.text == "*":
            return self.address(node.parts[0])
        if node.kind == "cast" and node.text.endswith("&"):
            return self.place(node.parts[0]).cast(node.text[:-1])
        if node.kind != "index":
            return self.address(node)
        owner, index = node.parts
        if owner.kind == "index" and not (row := self.place(owner)).rows:
            raise self.fault(
                node,
                f"the row pitch of {row.array} is not known. "
                f"Put its declaration first, such as __shared__ half {row.array}[16][64]",
            )
        pointer = replace(row, rows=row.rows[1:]) if owner.kind == "index" else self.address(owner)
        return pointer.moved("+", self.integer(index))

    def loaded(self, node: Node) -> Pointer:
        pointer = self.place(node)
        if pointer.rows:
            return replace(pointer, rows=pointer.rows[1:])
        self.accesses.append((pointer, "ld"))
        raise self.fault(node, f"the index depends on a value read from {pointer.array}")

    def combined(self, node: Node, op: str, left: Value, right: Value) -> Value:
        if op == "+" and isinstance(right, Pointer):
            left, right = right, left
        count = self.as_integer(node, right)
        if isinstance(left, Pointer) and op in ("+", "-"):
            return left.moved(op, count)
        if isinstance(left, Pointer) and left.numeric and op in ("^", "|", "&"):
            self.notes.append(f"{left.array} was taken to be aligned, so that {op} acts on the offset alone.")
            return replace(left.as_bytes(), offset=terms.binary(op, left.as_bytes().offset, count))
        term = self.as_integer(node, left)
        self.uses_warp |= term.text == terms.THREAD.text and terms.selects_warp(op, count)
        return terms.binary(op, term, count)

    def chosen(self, node: Node, condition: Term, yes: Value, no: Value) -> Value:
        if isinstance(yes, Pointer) and isinstance(no, Pointer) and yes.start == no.start:
            return replace(yes, offset=terms.choice(condition, yes.offset, no.offset))
        return terms.choice(condition, self.as_integer(node, yes), self.as_integer(node, no))

    def converted(self, node: Node, type_name: str) -> Value:
        if node.kind == "index" and type_name.endswith("&") and type_name != "auto&":
            self.accesses.append((self.place(node).cast(type_name[:-1]), "ld"))
        if type_name.endswith("*"):
            return self.address(node) if type_name == "auto*" else self.address(node).cast(type_name[:-1])
        value = self.value_or_address(node) if type_name == "auto" else self.value(node)
        return self.typed(node, value, type_name)

    def typed(self, node: Node, value: Value, type_name: str) -> Value:
        name = type_name.rstrip("&")
        if kind := integer_type(name):
            return terms.cast(value, kind) if isinstance(value, Term) else replace(value, numeric=True)
        if isinstance(value, Term) and size_of(name):
            raise self.fault(node, f"{name} is not an integer type")
        return value

    def size(self, node: Node) -> Term:
        name, count = node.text, terms.number(1, SIZE)
        if node.parts:
            operand = node.parts[0]
            known = self.scope.get(operand.text)
            if operand.kind == "name" and not (known and known.type.endswith("[]")):
                name = known.type if known else operand.text
            else:
                pointer = self.place(operand)
                name = pointer.pointee or f"an element of {pointer.array}"
                for extent in pointer.rows:
                    count = terms.binary("*", count, extent)
                if operand.kind == "name":
                    count = terms.binary("*", count, terms.number(pointer.extents[0] or 0))
        size = 8 if name.endswith("*") else size_of(name)
        if not size or count.number == 0:
            raise self.fault(node, f"the size of {name} is not known. Name the type itself, as in sizeof(half)")
        return replace(terms.binary("*", count, terms.number(size)), size_of=name)

    def assigned(self, node: Node) -> Value:
        target, source = node.parts
        if target.kind != "name":
            self.attempt(source)
            while target.kind == "member":
                target = target.parts[0]
            if target.kind != "name":
                self.accesses.append((self.place(target), "st"))
            raise self.fault(node, "the index depends on a store")
        before, known = self.attempt(target), self.scope.get(target.text)
        if known is None:
            known = self.scope.maps[-1][target.text] = Variable("auto", before)
        whole = Node("binary", node.text, node.at, node.parts) if node.text else source
        known.value = self.lane_if_unknown(target.text, self.attempt(whole, known.type))
        result = before if node.kind == "assign after" else known.value
        if isinstance(result, Error):
            raise result
        return result

    def lane_if_unknown(self, name: str, value: Value | Error) -> Value | Error:
        if isinstance(value, Error) and name in LANE_NAMES:
            self.notes.append(f"{name} was taken to be the thread's index, whatever its definition does.")
            return self.undefined(name)
        return value

    def called(self, node: Node) -> Value:
        if (result := self.call_helper(node)) is not None:
            return result
        arguments = node.parts[1:]
        if node.text in ("min", "max") and len(arguments) == 2:
            return terms.extreme(node.text, *map(self.integer, arguments))
        if (
            node.text == "__shfl_sync"
            and len(arguments) == 3
            and "lane" not in (same := self.integer(arguments[1])).text
        ):
            return same  # every lane has it already
        if _TO_SHARED.fullmatch(node.text) and len(arguments) == 1:
            return replace(self.address(arguments[0]), numeric=True, shared=True, rows=())
        self.accesses += [(each, "") for each in map(self.attempt, arguments) if isinstance(each, Pointer)]
        raise self.fault(node, f"the function {node.text} is not defined. Put its definition first")
