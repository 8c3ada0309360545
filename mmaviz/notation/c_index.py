"""Evaluates a C integer expression for every lane at once, with the types and rules of 64-bit CUDA C++."""

import operator
import re
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error, quoted
from mmaviz.layout.fragment import WARP
from mmaviz.notation.c_syntax import Node, Parser
from mmaviz.notation.c_tokens import position, tokenize
from mmaviz.notation.c_types import BOOL, INT, LANE_NAMES, Integer, common, integer_type, literal, variable_type
from mmaviz.words import listed

MAX_LENGTH = 2000
LANE = re.compile(r"\b(lane|lane_?id|tid|threadIdx)\b", re.IGNORECASE)

_ARITHMETIC = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}

_Value = tuple[Array, Integer]


def per_lane(text: str | int, live: Array | None = None) -> Array:
    """[lane]: the value of an expression in `lane`. Only `live` lanes can fault."""
    return evaluate(text, {"lane": np.arange(WARP)}, live)


def evaluate(text: str | int, variables: Mapping[str, Array], live: Array | None = None) -> Array:
    """The value for each position of the variables, which are `int`s and broadcast together."""
    shape = np.broadcast_shapes(*(values.shape for values in variables.values()))
    values = _exact(str(text), variables, np.ones(shape, bool) if live is None else live)
    if values.dtype == object:
        # Only a 64-bit value can be larger, and as an address it is out of range either way.
        values = np.minimum(values, (1 << 62), dtype=object).astype(np.int64)
    return np.broadcast_to(values, shape or (1,)).reshape(shape)


def constant_value(text: str) -> int:
    """The exact value of an expression without variables."""
    return int(_exact(text, {}, np.ones(1, bool))[0])


def plain_names(text: str) -> set[str] | None:
    """The variables that `evaluate` needs for the text; None if it is not an expression that `evaluate` takes."""
    variables: defaultdict[str, Array] = defaultdict(lambda: np.zeros(1, np.int64))
    try:
        _exact(text, variables, np.zeros(1, bool))
    except Error:
        return None
    return set(variables)


def _exact(source: str, variables: Mapping[str, Array], live: Array) -> Array:
    try:
        return _Evaluator(source, variables).value(_parse(source), live)[0]
    except RecursionError:
        raise Error("The formula is nested too deeply.") from None


@lru_cache(maxsize=256)
def _parse(source: str) -> Node:
    if len(source) > MAX_LENGTH:
        raise Error(f"A formula is limited to {MAX_LENGTH:,} characters.")
    parser = Parser(source, tokenize(source))
    if parser.peek().kind == "end":
        raise Error("The formula is empty. Write C such as lane % 16 * 32 + lane / 16 * 8.")
    node = parser.expression()
    if parser.peek().text not in (";", ""):
        raise parser.expected("an operator")
    if any(token.text not in (";", "") for token in parser.tokens[parser.index :]):
        raise Error(f"The formula {quoted(source)} must be one C expression.")
    return node


class _Evaluator:
    """Values are int64 arrays where that is exact, and otherwise arrays of Python integers."""

    def __init__(self, source: str, variables: Mapping[str, Array]) -> None:
        self.source, self.variables = source, variables

    def value(self, node: Node, live: Array) -> _Value:
        """`live` marks the positions that C would evaluate; `?:`, `&&` and `||` narrow it."""
        match node.kind, node.text, node.parts:
            case "number", text, _:
                number, kind = literal(text)
                return np.array([number], np.int64 if number < 1 << 62 else object), kind
            case "name", name, _:
                return self.variable(name)
            case "unary", "+" | "-" | "~" | "!" as op, [operand]:
                return self.unary(op, *self.value(operand, live), live)
            case "binary", "&&" | "||" as op, [first, second]:
                left = self.truth(first, live)
                right = self.truth(second, live & (left if op == "&&" else ~left))
                return _flags(left & right if op == "&&" else left | right)
            case "binary", op, [first, second]:
                return self.binary(op, self.value(first, live), self.value(second, live), live)
            case "choice", _, [condition, first, second]:
                chosen = self.truth(condition, live)
                yes, no, kind = _common(self.value(first, live & chosen), self.value(second, live & ~chosen))
                return np.where(chosen, yes, no), kind
            case "cast", name, [operand]:
                if not (target := integer_type(name)):
                    raise Error(f"The formula casts to {name}, which is not an integer type.")
                if target == BOOL:
                    return _flags(self.truth(operand, live))
                return _wrapped(self.value(operand, live)[0], target), target.promoted
            case "call", "min" | "max" as name, [_, first, second]:
                x, y, kind = _common(self.value(first, live), self.value(second, live))
                return np.where((x < y) == (name == "min"), x, y), kind
        allowed = "may use only integers, C's operators, casts, min and max"
        raise Error(f"The formula {quoted(self.source)} {allowed}: the fault is at {position(self.source, node.at)}.")

    def truth(self, node: Node, live: Array) -> Array:
        return np.asarray(self.value(node, live)[0] != 0, bool)

    def variable(self, name: str) -> _Value:
        try:
            values = self.variables["lane" if name in LANE_NAMES else name.replace(".", "_")]
        except KeyError:
            raise Error(f"The formula uses {quoted(name)}, but it knows only {listed(list(self.variables))}.") from None
        kind = variable_type(name)
        return _wrapped(np.atleast_1d(values).astype(np.int64, copy=False), kind), kind

    def unary(self, op: str, x: Array, kind: Integer, live: Array) -> _Value:
        if op == "!":
            return _flags(x == 0)
        x = _roomy(x, kind)
        return self.fitted(-x if op == "-" else ~x if op == "~" else x, kind, live)

    def binary(self, op: str, left: _Value, right: _Value, live: Array) -> _Value:
        if op in ("<<", ">>"):
            (x, kind), by = left, right[0]
            if not _within(by, 0, kind.bits - 1):
                outside = (by < 0) | (by >= kind.bits)
                self.refuse(live & outside, f"shifts by less than 0 or more than {kind.bits - 1}")
                by = by % kind.bits
            x = _roomy(x, kind) if _within(by, 0, 31) else x.astype(object)
            return _wrapped(x << by if op == "<<" else x >> by, kind), kind
        x, y, kind = _common(left, right)
        if op in COMPARISONS:
            return _flags(COMPARISONS[op](x, y))
        x, y = _roomy(x, kind), _roomy(y, kind)
        if op in _ARITHMETIC:
            # A product of two unsigned ints may wrap in int64, which leaves its low 32 bits right.
            return self.fitted(_ARITHMETIC[op](x, y), kind, live)
        if _within(x, 0, kind.highest) and _within(y, 1, kind.highest):
            quotient = x // y
        else:
            self.refuse(live & (y == 0), "divides by zero")
            y = np.where(y == 0, 1, y)
            quotient = abs(x) // abs(y)
            quotient, _ = self.fitted(np.where((x < 0) == (y < 0), quotient, -quotient), kind, live)
        return quotient if op == "/" else x - quotient * y, kind

    def fitted(self, exact: Array, kind: Integer, live: Array) -> _Value:
        wrapped = _wrapped(exact, kind)
        if kind.signed and wrapped is not exact:
            self.refuse(live & (wrapped != exact), f"overflows a {kind.bits}-bit int")
        return wrapped, kind

    def refuse(self, where: Array, fault: str) -> None:
        """C leaves these undefined, so no picture would be right."""
        if where.any():
            where, *columns = np.broadcast_arrays(where, *self.variables.values())
            at = tuple(np.argwhere(where)[0])
            place = ", ".join(f"{name} {values[at]}" for name, values in zip(self.variables, columns, strict=True))
            raise Error(f"The formula {quoted(self.source)} {fault}{place and f' at {place}'}.")


def _within(values: Array, low: int, high: int) -> bool:
    if values.size == 1:
        return bool(low <= values.item() <= high)
    return not values.size or (low <= int(values.min()) and int(values.max()) <= high)


def _roomy(values: Array, kind: Integer) -> Array:
    """The values in a form that one more operation cannot overflow unseen."""
    return values if kind.bits < 64 or _within(values, INT.lowest, INT.highest) else values.astype(object)


def _wrapped(values: Array, kind: Integer) -> Array:
    if _within(values, kind.lowest, kind.highest):
        return values
    exact = values.astype(object) if kind.bits == 64 else values
    wrapped = ((exact - kind.lowest) & ((1 << kind.bits) - 1)) + kind.lowest
    return np.asarray(wrapped, object if kind.bits == 64 else np.int64)


def _flags(truth: Array) -> _Value:
    return truth.astype(np.int64), INT


def _common(left: _Value, right: _Value) -> tuple[Array, Array, Integer]:
    kind = common(left[1], right[1])
    x, y = (values if own == kind else _wrapped(values, kind) for values, own in (left, right))
    return x, y, kind
