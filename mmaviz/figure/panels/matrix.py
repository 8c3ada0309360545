"""One matrix as a grid, with its title and its row and column numbers."""

import numpy as np

from mmaviz.arrays import Array
from mmaviz.figure.context import Context
from mmaviz.figure.grid import Axis, Grid, Item, Panel, Ticks, label_width
from mmaviz.figure.labels import Owner, constant_block
from mmaviz.isa.types import ElementType
from mmaviz.machine.trace import Step

GUTTER = 24
HEADER = 32
GAP = 14
CELL = 20.0


def owner_of(cells: Array) -> Owner:
    """What no lane holds is labelled with its row and column."""
    return "lane" if (cells["lane"] >= 0).any() else "element"


def _block(cells: Array) -> tuple[int, int]:
    return constant_block(cells["lane"]) if (cells["lane"] >= 0).all() else (1, 1)


def matrix_panel(
    context: Context, place: str, title: tuple[str, str], cells: Array, dtype: ElementType,
    axes: tuple[Axis, Axis], numbers: tuple[Array, Array] | None = None, owner: Owner | None = None,
) -> Panel:  # fmt: skip
    block = _block(cells)
    rows, columns = (Axis(axis.starts, axis.size, (run, 8)) for axis, run in zip(axes, block, strict=True))
    rows, columns = rows.moved(HEADER), columns.moved(GUTTER)
    row_numbers, column_numbers = numbers or tuple(map(np.arange, cells.shape))
    heading, end = context.subheading(GUTTER, 11, *title)
    items: list[Item] = [
        Grid(place, rows, columns, cells, dtype, context.labeler.levels(cells, dtype, owner or owner_of(cells), block)),
        Ticks.beside(rows, GUTTER - 4, [str(number) for number in row_numbers]),
        Ticks.above(columns, HEADER - 8, [str(number) for number in column_numbers]),
    ]
    return Panel(max(end, columns.end), rows.end, items + heading)


def operand_cells(context: Context, step: Step, role: str) -> Array:
    """[product, row, column]."""
    if role in step.stored:
        return context.cells.of_stored(step.stored[role])[None]
    held = context.cells.of_registers(step.registers[role])
    return np.asarray(held.reshape(-1)[step.operands[role].fragment.holders])


def width_wanted(context: Context, cells: Array, dtype: ElementType) -> float:
    """Of a cell, for the coarsest label that still tells lanes apart."""
    if context.labeler.mode in ("owner", "none") or cells.size > 2048:
        return CELL
    levels = context.labeler.levels(cells, dtype, "lane", _block(cells))
    level = levels[-1] if dtype.bits < 16 else levels[0]
    return max(CELL, label_width(level.chars)) / level.columns


def even_axis(cells: int, size: float, longest: float, every: int = 8) -> Axis:
    return Axis.regular(cells, min(size, longest / cells), every=every if cells // every <= 8 else 0, gap=2)
