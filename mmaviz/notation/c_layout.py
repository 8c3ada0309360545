"""Reads a layout from C: an offset in `row` and `column`, or a row and a column in `lane` and `i`."""

import re
from collections.abc import Iterator
from math import prod

import numpy as np

from mmaviz.arrays import Array, distinct, frozen
from mmaviz.errors import Error
from mmaviz.isa.types import ElementType
from mmaviz.layout.fragment import WARP, Fragment
from mmaviz.layout.tile import MAX_ELEMENTS, TableLayout
from mmaviz.notation.c_index import evaluate
from mmaviz.notation.questions import which_shape
from mmaviz.notation.read import Layout
from mmaviz.notation.strides import tile_of

_ROW, _COLUMN = ("row", "r"), ("column", "col", "c")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_BOUNDS = re.compile(r"\b(?:lane|tid) < ([1-9]\d{0,6}), i < ([1-9]\d{0,6})\b")
_COMMON_SHAPES = (16, 16), (16, 64), (64, 64), (128, 32), (128, 64)


def read_c(text: str, shape: tuple[int, int] | None, dtype: ElementType | None) -> Layout:
    code = _COMMENT.sub(" ", text)
    row, column = (re.search(rf"\b({'|'.join(names)})\s*=(?!=)", code) for names in (_ROW, _COLUMN))
    if row and column:
        fragment = _fragment(text, code, (row[1], column[1]), shape)
        note = f"{fragment.threads} threads hold {fragment.slots} values each, counted by i."
        return Layout("thread-value", fragment.shape, dtype, fragment=fragment, notation="C", notes=(note,))
    if shape is None:
        raise which_shape("A formula does not say how many rows and columns there are.", _COMMON_SHAPES)
    rows, columns = np.indices(shape, sparse=True)
    offsets = evaluate(text, dict.fromkeys(_ROW, rows) | dict.fromkeys(_COLUMN, columns))
    if offsets.min() < 0 or offsets.max() >= 1 << 31:
        at = np.argwhere((offsets < 0) | (offsets >= 1 << 31))[0]
        raise Error(f"The formula puts row {at[0]}, column {at[1]} at {offsets[*at]}; offsets run from 0 to 2³¹ − 1.")
    tile = tile_of(offsets) or TableLayout(offsets.copy())
    return Layout("memory", shape, dtype, tile, notation="C", notes=("The formula is taken to count elements.",))


def _fragment(text: str, code: str, names: tuple[str, str], shape: tuple[int, int] | None) -> Fragment:
    """The fewest threads, then values, that reach every element of a tile."""
    filled: dict[tuple[int, int], Fragment] = {}
    for threads, values in _counts(text, code, shape):
        lane, i = np.indices((threads, values), sparse=True)
        statements = code.rstrip("; \n")
        coords = np.stack([evaluate(f"{statements}; {name}", {"lane": lane, "i": i}) for name in names], axis=-1)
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
    block = re.search(r"\b(tid|threadIdx)\b", code)
    for threads in (WARP << bit for bit in range(6 if block else 1)):
        if shape:
            yield threads, -(-prod(shape) // threads)
        elif threads <= 4 * WARP:
            yield from ((threads, 1 << bit) for bit in range(6))
