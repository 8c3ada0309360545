"""What a matrix has, beside what it needs. A wrong cell is ringed in both."""

from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from mmaviz.analysis.links import positions
from mmaviz.arrays import Array
from mmaviz.figure.cells import blank_cells
from mmaviz.figure.context import HEADING_HEIGHT, PANEL_GAP, Context, folded_axis
from mmaviz.figure.grid import Grid, Panel, side_by_side, stacked
from mmaviz.figure.panels.matrix import GAP, HEADER, matrix_panel
from mmaviz.figure.panels.memory import bank_width_for
from mmaviz.figure.shapes import Outlines
from mmaviz.machine import formats
from mmaviz.machine.trace import Mismatch

_WIDTH, _ROW, _TIGHT_ROW, _MOST = 42, 24, 17, 16
_WIDEST = 1750


def with_mismatch(context: Context, mismatch: Mismatch, room: float, memory: Callable[[Context], Panel]) -> Panel:
    """Under the step's memory where that is short, else beside it where it fits."""
    room, context = min(room, _WIDEST), replace(context, rings_conflicts=False)
    pair = side_by_side(_has_and_needs(context, mismatch, context.height), PANEL_GAP)
    if pair.width <= room:
        above = memory(replace(context, bank_width=bank_width_for(pair.width)))
        if above.height + GAP + pair.height <= context.height and above.width <= room:
            return stacked([above, pair], GAP)
    beside = memory(context)
    if beside.width + PANEL_GAP + pair.width <= room:
        return side_by_side([beside, pair], PANEL_GAP)
    pair = stacked(_has_and_needs(context, mismatch, (context.height - GAP) / 2), GAP)
    return side_by_side([beside if beside.width + PANEL_GAP + pair.width <= room else Panel(), pair], PANEL_GAP)


def _has_and_needs(context: Context, mismatch: Mismatch, height: float) -> list[Panel]:
    """Of a matrix that is too large for its labels, the part with the first wrong cell."""
    wrong, height = (mismatch.needs >= 0) & (mismatch.has != mismatch.needs), height - HEADING_HEIGHT - HEADER
    rows, (row, column) = _MOST if height >= _MOST * _TIGHT_ROW else _MOST // 2, np.argwhere(wrong)[0]
    top, left = row - row % rows, column - column % _MOST
    part = slice(top, top + rows), slice(left, left + _MOST)
    numbers = mismatch.numbers[0][part[0]], mismatch.numbers[1][part[1]]
    axes = folded_axis(numbers[0], _ROW, height), folded_axis(numbers[1], _WIDTH)
    tally = f"ringed: {wrong.sum():,} of {(mismatch.needs >= 0).sum():,} are wrong"
    panels = []
    for name, note, elements in (("has", mismatch.subject, mismatch.has[part]), ("needs", tally, mismatch.needs[part])):
        matrix = context.cells.trace.matrices.locate(max(0, int(elements.max())))[0]
        title = matrix.name * bool(elements.max() >= 0), f"{matrix.dtype}{', in part' * (elements.size < wrong.size)}"
        cells = _cells(context, elements, wrong[part])
        body = matrix_panel(context, f"tile {name}", title, cells, matrix.dtype, axes, numbers, "element")
        grid = next(item for item in body.items if isinstance(item, Grid))
        body.items.append(Outlines(grid.cover(wrong[part]), context.theme.bad, 2))
        panels.append(context.headed(f"What it {name}", note, body, context.labeler.meaning("element")))
    return panels


def _cells(context: Context, elements: Array, wrong: Array) -> Array:
    """Only what is wrong has a colour: that of the lane which the step gives it to."""
    cells, matrices = blank_cells(elements.shape), context.cells.trace.matrices
    cells["element"] = elements
    for held in context.cells.trace.steps[0].registers.values():
        known = context.cells.of_registers(held).ravel()[::-1]
        found = positions(known["element"], elements)
        cells = np.where(wrong & (found >= 0), known[found], cells)
    for at in map(tuple, np.argwhere(elements >= 0)):
        matrix, row, column = matrices.locate(elements[at])
        cells["pattern"][at] = matrix.patterns[row, column]
        cells["value"][at] = formats.decode(matrix.patterns[row, column : column + 1], matrix.dtype)[0]
    return cells
