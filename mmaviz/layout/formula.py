"""Writes an integer table back as a short C expression."""

import re
from collections.abc import Sequence

import numpy as np

from mmaviz.arrays import Array


def grouped(expression: str) -> str:
    """The expression, safe to use as an operand."""
    return expression if re.fullmatch(r"[\w.]+", expression) else f"({expression})"


def affine_formula(table: Array, names: Sequence[str]) -> str | None:
    """C for a table that is a sum of scaled bit fields of its indices, one name for each axis; else None."""
    constant = int(table.flat[0])
    rebuilt = np.full(table.shape, constant)
    terms: list[tuple[int, str]] = []
    indices: tuple[Array, ...] = np.indices(table.shape, sparse=True)
    for axis, (name, index) in enumerate(zip(names, indices, strict=True)):
        line = np.moveaxis(table, axis, 0).reshape(table.shape[axis], -1)[:, 0]
        steps = [int(line[1 << bit]) - constant for bit in range((len(line) - 1).bit_length())]
        low = 0
        while low < len(steps):
            high = low + 1
            while high < len(steps) and steps[high] == 2 * steps[high - 1]:
                high += 1
            if steps[low]:
                rebuilt = rebuilt + (index >> low) % (1 << (high - low)) * steps[low]
                field = name + (f" / {1 << low}" if low else "") + (f" % {1 << (high - low)}" * (high < len(steps)))
                terms.append((steps[low], field if abs(steps[low]) == 1 else f"{field} * {abs(steps[low])}"))
            low = high
    if not np.array_equal(rebuilt, table):
        return None
    if constant or not terms:
        terms.append((constant, str(abs(constant))))
    terms.sort(key=lambda term: term[0] < 0)
    text = "".join(f" {'-' if factor < 0 else '+'} {term}" for factor, term in terms)
    return text[3:] if text.startswith(" +") else f"-{text[3:]}"
