"""The matrices themselves, each element coloured by where it is held."""

import numpy as np

from mmaviz.arrays import Array
from mmaviz.figure.context import HEADING_HEIGHT, NOTE, SUBHEADING, Context, folded, folded_axis
from mmaviz.figure.grid import Axis, Grid, Item, Panel, Ticks, label_width, side_by_side, stacked
from mmaviz.figure.labels import constant_block
from mmaviz.figure.shapes import Font, Text
from mmaviz.isa.types import ElementType
from mmaviz.machine.trace import MoveStep, MultiplyStep, Step

_GUTTER = 24
_HEADER = 32
_GAP = 14
_CELL = 20.0


def matrix_panel(
    context: Context, place: str, title: tuple[str, str], cells: Array, dtype: ElementType,
    axes: tuple[Axis, Axis], numbers: tuple[Array, Array] | None = None,
) -> Panel:  # fmt: skip
    """One matrix with its title and its row and column numbers."""
    block = constant_block(cells["lane"]) if (cells["lane"] >= 0).all() else (1, 1)
    rows, columns = (Axis(axis.starts, axis.size, (run, 8)) for axis, run in zip(axes, block, strict=True))
    rows, columns = rows.moved(_HEADER), columns.moved(_GUTTER)
    row_numbers, column_numbers = numbers or tuple(map(np.arange, cells.shape))
    heading, end = context.subheading(_GUTTER, 11, *title)
    items: list[Item] = [
        Grid(place, rows, columns, cells, dtype, context.labeler.levels(cells, dtype, "lane", block)),
        Ticks.beside(rows, _GUTTER - 4, [str(number) for number in row_numbers]),
        Ticks.above(columns, _HEADER - 8, [str(number) for number in column_numbers]),
    ]
    return Panel(max(end, columns.end), rows.end, items + heading)


def operand_cells(context: Context, step: Step, role: str) -> Array:
    """[product, row, column]."""
    held = context.cells.of_registers(step.registers[role])
    return np.asarray(held.reshape(-1)[step.form.operand(role).fragment.holders])


def _width_wanted(context: Context, cells: Array, dtype: ElementType) -> float:
    """Of a cell, for the coarsest label that still tells lanes apart."""
    levels = context.labeler.levels(cells, dtype, "lane", constant_block(cells["lane"]))
    if not levels or context.labeler.mode == "owner":
        return _CELL
    level = levels[-1] if dtype.bits < 16 else levels[0]
    return max(_CELL, label_width(level.chars)) / level.columns


def _axis(cells: int, size: float, longest: float, every: int = 8) -> Axis:
    return Axis.regular(cells, min(size, longest / cells), every=every if cells // every <= 8 else 0, gap=2)


def multiply_panel(context: Context, step: MultiplyStep) -> Panel:
    """A to the left of D and B above it, so that a row and a column meet at their result."""
    form = step.mma
    cells = {
        role: operand_cells(context, step, role) for role in "abcd" if not step.registers[role].constant or role != "c"
    }
    products = len(cells["d"])
    across = 2 if products > 1 else 1
    widths = {
        role: _width_wanted(context, each.reshape(-1, each.shape[2]), form.operand(role).dtype)
        for role, each in cells.items()
    }
    room = (context.height - HEADING_HEIGHT - _GAP * (2 * across - 1)) / across - 2 * _HEADER - 12
    top = max(min(form.k, 24 if form.k > 32 else 32), form.m * ("c" in cells and form.n <= 16))
    height = min(_CELL + 2, room / (top + form.m))
    block = max(8, 128 // form.a.bits)
    m, k_rows = _axis(form.m, height, room), _axis(form.k, height, top * height, block)
    k_columns = _axis(form.k, widths["a"], 24 * max(_CELL, min(widths["a"], 34)), block)
    n = _axis(form.n, max(widths[role] for role in cells if role != "a"), 900)
    axes = {"a": (m, k_columns), "b": (k_rows, n), "c": (m, n), "d": (m, n)}
    groups = []
    for product in range(products):
        tiles = {
            role: _operand(context, step, role, each[product], axes[role], product) for role, each in cells.items()
        }
        if "c" not in tiles and products == 1:
            tiles["c"] = _formulas(context, step, tiles["a"].width, tiles["b"].height)
        groups.append(_around_result(tiles))
    body = stacked([side_by_side(groups[at : at + across], 24) for at in range(0, products, across)], _GAP)
    formula = f"D = popc(A {form.bit_op} B)" if form.bit_op else "D = A × B"
    note = f"{formula}{' + C' * ('c' in cells)}{', four times' * (products > 1)} · {context.labeler.meaning('lane')}"
    return context.headed("Tiles", note, body)


def _operand(context: Context, step: Step, role: str, cells: Array, axes: tuple[Axis, Axis], product: int) -> Panel:
    operand = step.form.operand(role)
    rows, columns = cells.shape
    note = f"product {product}" if operand.fragment.products > 1 else f"{rows}×{columns} {operand.dtype}"
    numbers = np.arange(rows) + product * rows, np.arange(columns)
    return matrix_panel(context, f"tile {role}", (role.upper(), note), cells, operand.dtype, axes, numbers)


def _formulas(context: Context, step: Step, width: float, height: float) -> Panel:
    """Fills the free corner with each fragment's index formulas, where they fit."""
    theme, font = context.theme, Font(11, mono=True)
    items: list[Item] = [Text(_GUTTER, 11, "Where a lane's element i lies", SUBHEADING, theme.ink)]
    y = 14.0
    for role in "abd":
        y += 8
        for axis, formula in step.form.operand(role).fragment.formulas.items():
            y += 17
            if _GUTTER + 64 + context.measure(formula, font) > width:
                return Panel()
            items.append(Text(_GUTTER, y, f"{role.upper()} {axis}", NOTE, theme.muted))
            items.append(Text(_GUTTER + 64, y, formula, font, theme.ink))
    return Panel(width, height, items) if y < height else Panel()


def _around_result(tiles: dict[str, Panel]) -> Panel:
    corner = tiles.get("c", Panel())
    x, y = max(tiles["a"].width, corner.width) + _GAP, max(tiles["b"].height, corner.height) + _GAP
    items = [
        *tiles["a"].at(x - _GAP - tiles["a"].width, y),
        *tiles["b"].at(x, y - _GAP - tiles["b"].height),
        *corner.at(x - _GAP - corner.width, y - _GAP - corner.height),
        *tiles["d"].at(x, y),
    ]
    return Panel(x + max(tiles["b"].width, tiles["d"].width), y + tiles["d"].height, items)


def operand_panel(context: Context, step: Step, roles: str) -> Panel:
    """Operands by themselves, as large as the room allows."""
    tiles = []
    for role in roles:
        for product, cells in enumerate(operand_cells(context, step, role)):
            tiles.append((role, product, cells))
    across = 2 if len(tiles) > 2 else 1
    room = (context.height - HEADING_HEIGHT + _GAP) / -(-len(tiles) // across) - _HEADER - _GAP - 8
    panels = []
    for role, product, cells in tiles:
        width = max(32.0, _width_wanted(context, cells, step.form.operand(role).dtype))
        axes = _axis(len(cells), 32, room), _axis(cells.shape[1], width, 1000 if cells.shape[1] > 64 else 720)
        panels.append(_operand(context, step, role, cells, axes, product))
    body = stacked([side_by_side(panels[at : at + across], 24) for at in range(0, len(panels), across)], _GAP)
    return context.headed("Tiles" if len(panels) > 1 else "Tile", context.labeler.meaning("lane"), body)


def stored_tile_panel(context: Context, step: MoveStep) -> Panel:
    """The tile that a load or store touches, by row and column. Parts far from the access fold away."""
    tile = step.tile
    slots = tile.base * 8 // tile.dtype.bits + tile.layout.offsets
    moved = np.zeros(len(context.cells.shared.raw) + 1, bool)
    moved[step.places] = True
    touched = np.nonzero(moved[slots * tile.dtype.bits // 8])
    shown = [folded(size, lines, most) for size, lines, most in zip(slots.shape, touched, (32, 32), strict=True)]
    cells = context.cells.of_memory(tile, slots[np.ix_(*shown)], [step])
    width = _width_wanted(context, cells, tile.dtype)
    axes = (
        folded_axis(shown[0], _CELL + 2, context.height - HEADING_HEIGHT - _HEADER),
        folded_axis(shown[1], width, 640),
    )
    part = ", the part touched" * (cells.size < slots.size)
    title = tile.name, f"{slots.shape[0]}×{slots.shape[1]} {tile.dtype}{part}"
    body = matrix_panel(context, "tile", title, cells, tile.dtype, axes, (shown[0], shown[1]))
    return context.headed("Tile", context.labeler.meaning("lane"), body)
