"""Builds a formula from its parts: folds constants, and writes a cast only where it can change a value."""

from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from mmaviz.errors import Error
from mmaviz.layout.fragment import WARP
from mmaviz.notation.c_index import COMPARISONS, MAX_LENGTH, constant_value
from mmaviz.notation.c_syntax import PRECEDENCE
from mmaviz.notation.c_types import BOOL, INT, UNSIGNED, Integer, common, variable_type

MAX_FREE_VALUE = 32_767
"""A free name is taken to lie from 0 to this, unless its loop says otherwise."""
_PREFIX, _ATOM = 11, 12
_TESTS = {"&&", "||", *COMPARISONS}
_NEUTRAL = {"+": 0, "-": 0, "|": 0, "^": 0, "<<": 0, ">>": 0, "*": 1, "/": 1}


class Term(Struct, frozen=True, cache_hash=True):
    text: str
    kind: Integer
    """Its type in the user's code."""
    written: Integer
    """The type of `text`, which has the same value."""
    low: int
    high: int
    level: int = _ATOM
    """The precedence of its outermost operator."""
    size_of: str | None = None
    """The type whose `sizeof` makes this a count of bytes."""
    narrow: Integer | None = None
    """Its type before promotion to `int`, which is the one that `auto` takes."""

    def __post_init__(self) -> None:
        if len(self.text) > MAX_LENGTH:
            raise Error(f"A formula is limited to {MAX_LENGTH:,} characters once its variables are substituted.")

    @property
    def number(self) -> int | None:
        return self.low if self.low == self.high else None

    def inside(self, level: int) -> str:
        return self.text if self.level >= level else f"({self.text})"


@lru_cache(1024)
def number(value: int, kind: Integer = INT) -> Term:
    written = INT if abs(value) <= INT.highest else Integer(64, value < 1 << 63)
    text = f"({value + 1} - 1)" if value == -(1 << 63) else f"{value}{'u' * (not written.signed)}"
    return Term(text, kind, written, value, value, _PREFIX if value < 0 else _ATOM)


def variable(name: str, low: int = 0, high: int = MAX_FREE_VALUE) -> Term:
    return Term(name, variable_type(name), variable_type(name), low, max(high, low + 1))


LANE, WARP_INDEX = variable("lane", 0, WARP - 1), variable("warp", 0, WARP - 1)
THREAD = Term(f"warp * {WARP} + lane", INT, INT, 0, WARP * WARP - 1, PRECEDENCE["+"])


def cast(term: Term, target: Integer) -> Term:
    return replace(_converted(term, target), narrow=target if target.bits < 32 else None)


def _converted(term: Term, target: Integer) -> Term:
    kind = target.promoted
    if target.holds(term.low, term.high):
        return replace(term, kind=kind)
    text = f"({target.name}){term.inside(_PREFIX)}"
    if term.number is not None:
        return number(constant_value(text), kind)
    return Term(text, kind, kind, target.lowest, target.highest, _PREFIX, term.size_of)


def _as(term: Term, kind: Integer) -> Term:
    """Written so that it has that very type."""
    term = cast(term, kind)
    if term.written == kind:
        return term
    if term.number is not None and term.low >= 0:
        return replace(term, text=f"{term.low}{'u' * (not kind.signed)}{'ll' * (kind.bits == 64)}", written=kind)
    return replace(term, text=f"({kind.name}){term.inside(_PREFIX)}", written=kind, level=_PREFIX)


def _balanced(left: Term, right: Term, *results: int) -> tuple[Term, Term, bool]:
    """The operands, cast if their written types would give other values; and whether the results fit."""
    kind = common(left.kind, right.kind)
    bounds = (left.low, left.high, right.low, right.high, *results)
    fits = kind.holds(min(bounds), max(bounds))
    written = common(left.written, right.written)
    if written == kind or (fits and written.holds(min(bounds), max(bounds))):
        return left, right, fits
    for pair in ((left, _as(right, kind)), (_as(left, kind), right))[:: 1 if right.number is not None else -1]:
        if common(pair[0].written, pair[1].written) == kind:
            return *pair, fits
    return _as(left, kind), _as(right, kind), fits


def _bounds(op: str, left: Term, right: Term) -> tuple[int, int]:
    """Of the exact result; wider than any type where they are not known."""
    a, b, c, d = left.low, left.high, right.low, right.high
    if op in ("+", "-"):
        return (a + c, b + d) if op == "+" else (a - d, b - c)
    if op == "*":
        return min(corners := (a * c, a * d, b * c, b * d)), max(corners)
    if op in ("<<", ">>") and c >= 0 and d < 64:
        shifted = [x << by if op == "<<" else x >> by for x in (a, b) for by in (c, d)]
        return min(shifted), max(shifted)
    if op == "&" and max(a, c) >= 0:
        return 0, min(high for low, high in ((a, b), (c, d)) if low >= 0)
    if op in ("|", "^") and min(a, c) >= 0:
        return 0, (1 << max(b, d).bit_length()) - 1
    if op in ("/", "%") and a >= 0 and c > 0:
        return (a // d, b // c) if op == "/" else (0, min(b, d - 1))
    return -(1 << 64), 1 << 64


@lru_cache(8192)  # a paste is run again at each keystroke
def binary(op: str, left: Term, right: Term) -> Term:
    sized = None if op in _TESTS or (op == "/" and right.size_of) else left.size_of or right.size_of
    term = _shortcut(op, left, right) or _written_out(op, left, right)
    return replace(term, size_of=sized, narrow=BOOL if op in _TESTS else None)


def selects_warp(op: str, right: Term) -> bool:
    """Whether that operation on a thread's index drops the lane."""
    by = right.number or 0
    return by >= 5 if op == ">>" else op in ("/", "&") and by != 0 and by % WARP == 0


def _shortcut(op: str, left: Term, right: Term) -> Term | None:
    kind, by = left.kind if op in ("<<", ">>") else common(left.kind, right.kind), right.number
    if op in ("&&", "||") and left.number is not None:
        return cast(right if bool(left.number) == (op == "&&") else left, BOOL)
    if op in ("+", "|", "^", "*") and left.number == _NEUTRAL[op]:
        return cast(right, kind)
    if by is None:
        return None
    is_mask = op == "&" and by >= 0 and not by & (by + 1)
    if by == _NEUTRAL.get(op) or (left.low >= 0 and left.high < (by if op == "%" else by + 1 if is_mask else 0)):
        return cast(left, kind)
    if left.text == THREAD.text and by > 0:
        if op != "&" and selects_warp(op, right):
            return cast(binary(op, WARP_INDEX, number(by - 5 if op == ">>" else by // WARP)), kind)
        if (op == "%" and WARP % by == 0) or (op == "&" and by < WARP):
            return cast(binary(op, LANE, number(by)), kind)
    return None


def _written_out(op: str, left: Term, right: Term) -> Term:
    low, high = _bounds(op, left, right)
    if op in _TESTS:
        left, right, _ = _balanced(left, right) if op in COMPARISONS else (left, right, True)
        kind, written, low, high, fits = INT, INT, 0, 1, True
    elif op in ("<<", ">>"):
        kind, fits = left.kind, left.kind.holds(low, high)
        if not (fits and left.written.holds(low, high) and right.high < left.written.bits <= kind.bits):
            left = _as(left, kind)
        written = left.written
    else:
        kind = common(left.kind, right.kind)
        left, right, fits = _balanced(left, right, low, high)
        written = common(left.written, right.written)
    level = PRECEDENCE[op]
    # Few readers know how shifts and bitwise operators bind, so their operands keep parentheses.
    clear = _PREFIX if op in ("<<", ">>", "&", "|", "^") else 0
    text = f"{left.inside(max(level, clear))} {op} {right.inside(max(level + 1, clear))}"
    bounds = (low, high) if fits else (kind.lowest, kind.highest)
    if fits and low == high:
        return number(low, kind)
    return _folded(Term(text, kind, written, *bounds, level), left, right)


def _folded(term: Term, *operands: Term) -> Term:
    if any(each.number is None for each in operands):
        return term
    try:
        return number(constant_value(term.text), term.kind)
    except Error:  # undefined, which matters only in a lane that evaluates it
        return term


def unary(op: str, term: Term) -> Term:
    if op == "+":
        return cast(term, term.kind)
    if op == "!":
        return cast(_folded(Term(f"!{term.inside(_PREFIX)}", INT, INT, 0, 1, _PREFIX), term), BOOL)
    term, kind = _as(term, term.kind), term.kind
    low, high = (-term.high, -term.low) if op == "-" else (~term.high, ~term.low)
    bounds = (low, high) if kind.holds(low, high) else (kind.lowest, kind.highest)
    return _folded(Term(f"{op}{term.inside(_ATOM)}", kind, kind, *bounds, _PREFIX, term.size_of), term)


def choice(condition: Term, yes: Term, no: Term) -> Term:
    kind = (yes.narrow == no.narrow and yes.narrow) or common(yes.kind, no.kind)
    if condition.number is not None:
        return cast(yes if condition.number else no, kind)
    return cast(_either(f"{condition.inside(1)} ? {{}} : {{}}", 0, yes, no), kind)


def extreme(name: str, left: Term, right: Term) -> Term:
    return _folded(_either(f"{name}({{}}, {{}})", _ATOM, left, right), left, right)


def _either(pattern: str, level: int, left: Term, right: Term) -> Term:
    kind = common(left.kind, right.kind)
    left, right, fits = _balanced(left, right)
    low, high = (min(left.low, right.low), max(left.high, right.high)) if fits else (kind.lowest, kind.highest)
    if low == high:
        return number(low, kind)
    text = pattern.format(left.inside(1), right.inside(1))
    return Term(text, kind, common(left.written, right.written), low, high, level, left.size_of or right.size_of)


def thread_index(name: str, in_block: bool) -> Term:
    return replace(THREAD if in_block else LANE, kind=UNSIGNED if name == "threadIdx.x" else INT)
