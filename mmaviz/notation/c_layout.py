"""Reads a layout from C: an offset in `row` and `column`, or a row and a column in `lane` and `i`."""

import re
from collections.abc import Iterator
from math import prod

import numpy as np

from mmaviz.arrays import Array, distinct, frozen
from mmaviz.errors import Error, quoted
from mmaviz.isa.types import ElementType
from mmaviz.layout.fragment import WARP, Fragment
from mmaviz.layout.tile import MAX_ELEMENTS, TableLayout
from mmaviz.notation.c_index import evaluate
from mmaviz.notation.questions import which_shape
from mmaviz.notation.read import Layout
from mmaviz.notation.strides import tile_of

MAX_LENGTH = 20_000
MAX_STATEMENTS = 64

_ASSIGNMENT = re.compile(r"((?:\w+\s+){0,4})([A-Za-z_]\w*)\s*=(?!=)\s*(.*)", re.DOTALL)
_ROW, _COLUMN = ("row", "r"), ("column", "col", "c")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_THREAD = re.compile(r"\b(?:tid|threadIdx)\b")
_OWN_THREAD = re.compile(r"\b(?:\w+ ){0,3}tid *= *threadIdx\.x *;")
_LANE = re.compile(r"\blane(?:_?id)?\b", re.IGNORECASE)
_BOUNDS = re.compile(r"\b(?:lane|tid) < ([1-9]\d{0,6}), i < ([1-9]\d{0,6})\b")
_COMMON_SHAPES = (16, 16), (16, 64), (64, 64), (128, 32), (128, 64)


def read_c(text: str, shape: tuple[int, int] | None, dtype: ElementType | None) -> Layout:
    if len(text) > MAX_LENGTH:
        raise Error(f"A layout in C is limited to {MAX_LENGTH:,} characters.")
    code = _COMMENT.sub(" ", text)
    code = _OWN_THREAD.sub("", code)
    if _THREAD.search(code):
        # The evaluator takes every name of a thread for one variable, but here a lane is not the thread of a block.
        code = _LANE.sub("warp_lane", code)
    assigned = {match[2] for match in map(_ASSIGNMENT.fullmatch, _statements(code)) if match}
    row, column = (next((name for name in names if name in assigned), None) for names in (_ROW, _COLUMN))
    if row and column:
        fragment = _fragment(text, code, (row, column), shape)
        note = f"{fragment.threads} threads hold {fragment.slots} values each, counted by i."
        return Layout("thread-value", fragment.shape, dtype, fragment=fragment, notation="C", notes=(note,))
    # With no shape the formula still runs, so that a fault in it is reported before a question is asked.
    rows, columns = np.indices(shape or (1, 1), sparse=True)
    *_, offsets = _run(code, dict.fromkeys(_ROW, rows) | dict.fromkeys(_COLUMN, columns)).values()
    if shape is None:
        raise which_shape("A formula does not say how many rows and columns there are.", _COMMON_SHAPES)
    if offsets.min() < 0 or offsets.max() >= 1 << 31:
        at = np.argwhere((offsets < 0) | (offsets >= 1 << 31))[0]
        raise Error(f"The formula puts row {at[0]}, column {at[1]} at {offsets[*at]}; offsets run from 0 to 2³¹ − 1.")
    tile = tile_of(offsets) or TableLayout(offsets.copy())
    return Layout("memory", shape, dtype, tile, notation="C", notes=("The formula is taken to count elements.",))


def _statements(code: str) -> list[str]:
    """A line that starts an assignment ends the one before, as in Python."""
    parts = [part.strip() for part in re.split(r";|\n(?=[ \t]*\w+ *=(?!=))", code) if part.strip()]
    if not 0 < len(parts) <= MAX_STATEMENTS:
        raise Error(f"A layout in C has 1 to {MAX_STATEMENTS} statements.")
    return parts


def _run(code: str, given: dict[str, Array]) -> dict[str, Array]:
    """What each statement assigns, the last one last."""
    results: dict[str, Array] = {}
    for statement in _statements(code):
        match = _ASSIGNMENT.fullmatch(statement)
        declared, name, expression = match.groups() if match else ("", "", statement)
        value = evaluate(expression, given | {name: value for name, value in results.items() if name})
        if re.search(r"\b(unsigned|uint|size_t)", declared) and value.min() < 0:
            raise Error(f"The unsigned {quoted(name)} wraps below zero.")
        results.pop(name, None)
        results[name] = value
    return results


def _fragment(text: str, code: str, names: tuple[str, str], shape: tuple[int, int] | None) -> Fragment:
    """The most threads, then the fewest values, that reach every element of a tile."""
    filled: dict[tuple[int, int], Fragment] = {}
    for threads, values in _counts(text, code, shape):
        lane, i = np.indices((threads, values), sparse=True)
        results = _run(code, {"lane": lane, "warp_lane": lane % WARP, "i": i})
        coords = np.stack([results[name] for name in names], axis=-1)
        reached = int(coords[..., 0].max()) + 1, int(coords[..., 1].max()) + 1
        if coords.min() >= 0 and prod(reached) <= threads * values:
            fragment = Fragment(reached, frozen(coords), frozen(np.zeros(threads, int)))
            if len(distinct(fragment.positions)) == prod(reached):
                filled.setdefault(reached, fragment)
        if shape in filled:
            return filled[shape]
    if shape or not filled:
        tile = f"a {shape[0]}×{shape[1]} tile" if shape else "a tile"
        raise Error(f"The formulas do not fill {tile}. To set their ranges, add a comment such as // tid < 128, i < 8.")
    if len(filled) == 1:
        return next(iter(filled.values()))
    raise which_shape("The formulas do not say how far i runs.", filled)


def _counts(text: str, code: str, shape: tuple[int, int] | None) -> Iterator[tuple[int, int]]:
    if bounds := _BOUNDS.search(text):
        if int(bounds[1]) * int(bounds[2]) > MAX_ELEMENTS:
            raise Error(f"Threads times values is past the limit of {MAX_ELEMENTS:,}.")
        yield int(bounds[1]), int(bounds[2])
        return
    for threads in (WARP << bit for bit in range(5 if _THREAD.search(code) else 0, -1, -1)):
        if shape and (threads == WARP or prod(shape) % threads == 0):
            yield threads, -(-prod(shape) // threads)
        elif not shape and threads <= 4 * WARP:
            yield from ((threads, 1 << bit) for bit in range(6))
