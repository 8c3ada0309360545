"""Evaluates a C integer expression for every lane at once, with the types and rules of 64-bit CUDA C++."""

import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from pycparser import c_ast, c_parser

from mmaviz.arrays import Array
from mmaviz.errors import Error, quoted
from mmaviz.layout.fragment import WARP
from mmaviz.words import listed, plain

MAX_LENGTH = 2000
LANE = re.compile(r"\b(lane|lane_?id|tid|threadIdx)\b", re.IGNORECASE)


@dataclass(frozen=True)
class _Type:
    bits: int
    signed: bool = True

    def wrap(self, values: Array) -> Array:
        half = self.signed << (self.bits - 1)
        return np.asarray((values + half) % (1 << self.bits) - half, object)


_INT, _UNSIGNED = _Type(32), _Type(32, False)
_TYPEDEFS = {f"{u}int{bits}_t": _Type(bits, not u) for u in ("", "u") for bits in (8, 16, 32, 64)}
_TYPEDEFS |= {"uint": _UNSIGNED, "size_t": _Type(64, False)}
_LANE_NAMES = {"lane_id", "laneid", "laneId", "LANE_ID", "tid", "threadIdx.x"}
_ARITHMETIC = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}

_Value = tuple[Array, _Type]


def per_lane(text: str | int, live: Array | None = None) -> Array:
    """[lane]: the value of an expression in `lane`. Only `live` lanes can fault."""
    return evaluate(text, {"lane": np.arange(WARP)}, live)


def evaluate(text: str | int, variables: Mapping[str, Array], live: Array | None = None) -> Array:
    """The value for each position of the variables, which are `int`s and broadcast together."""
    shape = np.broadcast_shapes(*(values.shape for values in variables.values()))
    source = plain(str(text)).rstrip("; \n")
    try:
        values, _ = _Evaluator(source, variables, shape).value(
            _parse(source), np.ones(shape, bool) if live is None else live
        )
    except RecursionError:
        raise Error("The formula is nested too deeply.") from None
    # Only a 64-bit unsigned value can be larger, and as an address it is out of range either way.
    return np.broadcast_to(np.minimum(values, (1 << 62), dtype=object).astype(np.int64), shape)


@lru_cache(maxsize=256)
def _parse(source: str) -> Any:
    if len(source) > MAX_LENGTH:
        raise Error(f"A formula is limited to {MAX_LENGTH:,} characters.")
    code = re.sub(r"/\*.*?\*/|//[^\n]*|\s", lambda match: " " * len(match[0]), source, flags=re.DOTALL)
    if not code.strip():
        raise Error("The formula is empty. Write C such as lane % 16 * 32 + lane / 16 * 8.")
    if code.count("(") != code.count(")"):
        raise Error(f"The formula {quoted(source)} has unbalanced parentheses.")
    prelude = f"typedef int {', '.join(name for name in _TYPEDEFS)}; int value =\n"
    try:
        unit = c_parser.CParser().parse(f"{prelude}{code}\n;")
    except c_parser.ParseError as error:
        at = re.search(r":2:(\d+)", str(error))
        where = f"at column {at[1]}" if at else "at its end"
        raise Error(f"The formula {quoted(source)} is not valid C: the fault is {where}.") from None
    if len(unit.ext) != len(_TYPEDEFS) + 1:
        raise Error(f"The formula {quoted(source)} must be one C expression.")
    return unit.ext[-1].init


class _Evaluator:
    """Values are arrays of Python integers, so nothing overflows unseen."""

    def __init__(self, source: str, variables: Mapping[str, Array], shape: tuple[int, ...]) -> None:
        self.source, self.variables, self.shape = source, variables, shape

    def value(self, node: Any, live: Array) -> _Value:
        """`live` marks the positions that C would evaluate; `?:`, `&&` and `||` narrow it."""
        match node:
            case c_ast.Constant():
                return self.constant(node)
            case c_ast.ID(name=name):
                return self.variable(name)
            case c_ast.StructRef(name=c_ast.ID(name=owner), field=field):
                return self.variable(f"{owner}.{field.name}")
            case c_ast.UnaryOp(op="+" | "-" | "~" | "!"):
                return self.unary(node.op, *self.value(node.expr, live), live)
            case c_ast.BinaryOp(op="&&" | "||"):
                left = self.truth(node.left, live)
                right = self.truth(node.right, live & (left if node.op == "&&" else ~left))
                return _flags(left & right if node.op == "&&" else left | right)
            case c_ast.BinaryOp():
                return self.binary(node.op, self.value(node.left, live), self.value(node.right, live), live)
            case c_ast.TernaryOp():
                chosen = self.truth(node.cond, live)
                yes, no, kind = _common(
                    self.value(node.iftrue, live & chosen), self.value(node.iffalse, live & ~chosen)
                )
                return np.where(chosen, yes, no), kind
            case c_ast.Cast(to_type=c_ast.Typename(type=c_ast.TypeDecl(type=c_ast.IdentifierType(names=names)))):
                kind = self.named_type(names)
                return kind.wrap(self.value(node.expr, live)[0]), kind if kind.bits >= 32 else _INT
            case c_ast.FuncCall(name=c_ast.ID(name="min" | "max" as name), args=c_ast.ExprList(exprs=[first, second])):
                x, y, kind = _common(self.value(first, live), self.value(second, live))
                return np.where((x < y) == (name == "min"), x, y), kind
        raise Error(f"The formula {quoted(self.source)} may use only integers, C's operators, casts, min and max.")

    def truth(self, node: Any, live: Array) -> Array:
        return np.asarray(self.value(node, live)[0] != 0, bool)

    def constant(self, node: Any) -> _Value:
        match = re.fullmatch(r"(0x[0-9a-f]+|0b[01]+|0[0-7]*|[1-9]\d*)([ul]*)", node.value.lower())
        if not match:
            raise Error(f"{quoted(node.value)} in the formula is not an integer.")
        digits, suffix = match.groups()
        number = int(digits, 8 if digits[0] == "0" and digits.isdigit() else 0)
        for bits in (64,) if "l" in suffix else (32, 64):
            for signed in (False,) if "u" in suffix else (True, False) if digits[0] == "0" else (True,):
                if number < 1 << (bits - signed):
                    return np.array([number], object), _Type(bits, signed)
        raise Error(f"{quoted(node.value)} in the formula does not fit in 64 bits.")

    def variable(self, name: str) -> _Value:
        values = self.variables.get("lane" if name in _LANE_NAMES else name)
        if values is None:
            raise Error(f"The formula uses {quoted(name)}, but it knows only {listed(list(self.variables))}.")
        return values.astype(object), _UNSIGNED if name == "threadIdx.x" else _INT

    def named_type(self, names: list[str]) -> _Type:
        if names[0] in _TYPEDEFS:
            return _TYPEDEFS[names[0]]
        if not set(names) <= {"signed", "unsigned", "char", "short", "int", "long"}:
            raise Error(f"The formula casts to {' '.join(names)}, which is not an integer type.")
        bits = 64 if "long" in names else 16 if "short" in names else 8 if "char" in names else 32
        return _Type(bits, "unsigned" not in names)

    def unary(self, op: str, x: Array, kind: _Type, live: Array) -> _Value:
        if op == "!":
            return _flags(x == 0)
        return self.fitted(-x if op == "-" else ~x if op == "~" else x, kind, live)

    def binary(self, op: str, left: _Value, right: _Value, live: Array) -> _Value:
        if op in ("<<", ">>"):
            (x, kind), by = left, right[0]
            self.refuse(live & ((by < 0) | (by >= kind.bits)), f"shifts by less than 0 or more than {kind.bits - 1}")
            return kind.wrap(x << by % kind.bits if op == "<<" else x >> by % kind.bits), kind
        x, y, kind = _common(left, right)
        if op in _COMPARISONS:
            return _flags(_COMPARISONS[op](x, y))
        if op in _ARITHMETIC:
            return self.fitted(_ARITHMETIC[op](x, y), kind, live)
        self.refuse(live & (y == 0), "divides by zero")
        y = np.where(y == 0, 1, y)
        quotient = abs(x) // abs(y)
        quotient, _ = self.fitted(np.where((x < 0) == (y < 0), quotient, -quotient), kind, live)
        return quotient if op == "/" else x - quotient * y, kind

    def fitted(self, exact: Array, kind: _Type, live: Array) -> _Value:
        wrapped = kind.wrap(exact)
        if kind.signed:
            self.refuse(live & (wrapped != exact), f"overflows a {kind.bits}-bit int")
        return wrapped, kind

    def refuse(self, where: Array, fault: str) -> None:
        """C leaves these undefined, so no picture would be right."""
        if where.any():
            at = tuple(np.argwhere(where)[0])
            place = ", ".join(
                f"{name} {np.broadcast_to(values, self.shape)[at]}" for name, values in self.variables.items()
            )
            raise Error(f"The formula {quoted(self.source)} {fault} at {place}.")


def _flags(truth: Array) -> _Value:
    return truth.astype(int).astype(object), _INT


def _common(left: _Value, right: _Value) -> tuple[Array, Array, _Type]:
    """C's usual arithmetic conversions."""
    kind = max(left[1], right[1], key=lambda each: (each.bits, not each.signed))
    x, y = (values if own == kind else kind.wrap(values) for values, own in (left, right))
    return x, y, kind
