"""Turns a loop's counter into a free name, with its range where the loop gives one."""

import operator
from collections.abc import Collection

from mmaviz.errors import Error
from mmaviz.notation import c_terms as terms
from mmaviz.notation.c_index import plain_names
from mmaviz.notation.c_syntax import Node
from mmaviz.notation.c_terms import Term
from mmaviz.notation.c_types import LANE_NAMES
from mmaviz.notation.c_values import Value, Values

_FURTHEST = 1 << 30
_HOLDS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "!=": operator.ne}

Ranges = dict[str, tuple[int, int, int]]
"""The first value, the last and the step of each name."""


def counter(run: Values, ranges: Ranges, name: str, condition: Node, step: Node, irregular: bool) -> Value | Error:
    """`irregular`: the loop's body changes it too."""
    op, amount = _update(name, step)
    first, stride = run.scope[name].value, run.attempt(amount)
    lost = run.fault(step, f"the values of the loop's counter {name} cannot be followed")
    if irregular or not isinstance(first, Term) or not isinstance(stride, Term):
        return lost
    if op not in ("+", "-"):
        return _geometric(run, ranges, name, condition, first, op, stride.number or 0) or lost
    by = (stride.number or 0) * (-1 if op == "-" else 1)
    earliest = first.high if by < 0 and first.high < terms.MAX_FREE_VALUE else first.low
    values = _values(run, name, condition, earliest, by, ranges)
    # Without a range, only a count of passes keeps the free name to values that the loop takes.
    by_passes = first.number is None or not (values or (first.number, by) == (0, 1))
    unique = f"{name}_pass" if by_passes else name
    while unique in LANE_NAMES:
        unique += "_pass"
    ranges.pop(unique, None)
    if by_passes:
        run.notes.append(f"{unique} counts the passes of the loop over {name}.")
        if values:
            ranges[unique] = (0, (values[-1] - values[0]) // by, 1)
        passes = terms.variable(unique, *ranges.get(unique, (0, terms.MAX_FREE_VALUE))[:2])
        return terms.binary(op, first, terms.binary("*", passes, stride))
    if not values:
        return terms.cast(terms.variable(unique), first.kind)
    low, high = sorted((values[0], values[-1]))
    ranges[unique] = (low, high, abs(by))
    return terms.cast(terms.variable(unique, low, high), first.kind)


def _update(name: str, step: Node) -> tuple[str, Node]:
    """The operator and its right side, of `i += 2` or `i = i + 2`."""
    value = step.parts[-1]
    if not step.text and value.kind == "binary" and _is_name(value.parts[0], name):
        return value.text, value.parts[1]
    return step.text, value


def _is_name(node: Node, name: str) -> bool:
    return (node.kind, node.text) == ("name", name)


def has_varying_end(run: Values, name: str, condition: Node) -> bool:
    return _limit(run, name, condition) is None


def _limit(run: Values, name: str, condition: Node, outer: Collection[str] = ()) -> tuple[str, int] | None:
    """The comparison with a constant that keeps the loop going; for an end in `outer` names, with its furthest."""
    if _is_name(condition, name):
        return "!=", 0
    if condition.kind == "binary" and condition.text in _HOLDS and _is_name(condition.parts[0], name):
        bound = run.attempt(condition.parts[1])
        if isinstance(bound, Term) and bound.number is not None:
            return condition.text, bound.number
        names = plain_names(bound.text) if isinstance(bound, Term) and condition.text != "!=" else None
        if isinstance(bound, Term) and names and all(each in outer for each in names):
            return condition.text, bound.high if "<" in condition.text else bound.low
    return None


def _values(run: Values, name: str, condition: Node, first: int, by: int, outer: Ranges) -> range:
    """Empty where the condition does not bound the counter."""
    limit = _limit(run, name, condition, {"lane", *outer} - {name})
    if limit and max(abs(first), abs(limit[1])) > _FURTHEST:
        return range(0)
    return range(first, limit[1] + {"<=": 1, ">=": -1}.get(limit[0], 0), by) if limit and by else range(0)


def _geometric(run: Values, ranges: Ranges, name: str, condition: Node, first: Term, op: str, by: int) -> Term | None:
    """A counter that doubles or halves between constants, as in a reduction or a scan."""
    bits = by if op in ("<<", ">>") else by.bit_length() - 1 if op in ("*", "/") and by.bit_count() == 1 else 0
    limit, start, grows = _limit(run, name, condition), first.number or 0, op in ("*", "<<")
    if limit is None or start < 1 or by < 1 or not 0 < bits < 32:
        return None
    values = (start << shift if grows else start >> shift for shift in range(0, 32, bits))
    passes = next((at for at, value in enumerate(values) if not _HOLDS[limit[0]](value, limit[1])), 0)
    if not passes:
        return None
    unique = f"{name}_pass"
    run.notes.append(f"{unique} counts the passes of the loop over {name}.")
    ranges[unique] = (0, passes - 1, 1)
    shift = terms.binary("*", terms.variable(unique, 0, passes - 1), terms.number(bits))
    return terms.binary("<<" if grows else ">>", first, shift)
