"""Turns a loop's counter into a free name, with its range where the loop gives one."""

from mmaviz.errors import Error
from mmaviz.notation import c_terms as terms
from mmaviz.notation.c_syntax import Node
from mmaviz.notation.c_terms import Term
from mmaviz.notation.c_types import LANE_NAMES
from mmaviz.notation.c_values import Value, Values

Ranges = dict[str, tuple[int, int, int]]
"""The first value, the last and the step of each name."""


def counter(run: Values, ranges: Ranges, name: str, condition: Node, step: Node, irregular: bool) -> Value | Error:
    """`irregular`: the loop's body changes it too."""
    first, stride = run.scope[name].value, run.attempt(step.parts[-1])
    lost = run.fault(step, f"the values of the loop's counter {name} cannot be followed")
    if not isinstance(first, Term) or not isinstance(stride, Term):
        return lost
    is_linear = step.text in ("+", "-") and not irregular
    by = (stride.number or 0) * (-1 if step.text == "-" else 1) * is_linear
    values = _values(run, name, condition, first.low, by)
    # Without a range, only a count of passes keeps the free name to values that the loop takes.
    by_passes = is_linear and (first.number is None or not (values or (first.number, by) == (0, 1)))
    unique = f"{name}_pass" if by_passes else name
    while unique in LANE_NAMES:
        unique += "_pass"
    ranges.pop(unique, None)
    if by_passes:
        run.notes.append(f"{unique} counts the passes of the loop over {name}.")
        if values:
            ranges[unique] = (0, (values[-1] - values[0]) // by, 1)
        passes = terms.variable(unique, *ranges.get(unique, (0, terms.MAX_FREE_VALUE))[:2])
        return terms.binary(step.text, first, terms.binary("*", passes, stride))
    if first.number is None:
        return lost
    if not values:
        return terms.cast(terms.variable(unique), first.kind)
    low, high = sorted((values[0], values[-1]))
    ranges[unique] = (low, high, abs(by))
    return terms.cast(terms.variable(unique, low, high), first.kind)


def _values(run: Values, name: str, condition: Node, first: int, by: int) -> range:
    """Empty where the condition does not bound the counter by a constant."""
    bound = run.attempt(condition.parts[1]) if condition.kind == "binary" and condition.parts[0].text == name else None
    if by and isinstance(bound, Term) and bound.number is not None and condition.text in ("<", "<=", ">", ">=", "!="):
        return range(first, bound.low + {"<=": 1, ">=": -1}.get(condition.text, 0), by)
    return range(0)
