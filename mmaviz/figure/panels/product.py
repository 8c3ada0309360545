"""A multiply's matrices: A to the left of D and B above it, so that a row and a column meet at their result."""

import numpy as np

from mmaviz.analysis.links import logical_a
from mmaviz.arrays import Array
from mmaviz.figure.cells import blank_cells
from mmaviz.figure.context import HEADING_HEIGHT, NOTE, SUBHEADING, Context
from mmaviz.figure.grid import Axis, Item, Panel, side_by_side, stacked
from mmaviz.figure.panels.matrix import CELL, GAP, GUTTER, HEADER, even_axis, matrix_panel, operand_cells, width_wanted
from mmaviz.figure.shapes import Font, Text
from mmaviz.layout.fragment import WARP
from mmaviz.machine.trace import MultiplyStep

_EXTRAS = "packed", "metadata", "sfa", "sfb"
_WIDEST_WITH_C = 64


def shows_c(step: MultiplyStep) -> bool:
    constant = "c" in step.registers and step.registers["c"].constant
    return not constant and bool(step.immediates.get("scale_d", 1))


def multiply_panel(context: Context, step: MultiplyStep, room: float = 900) -> Panel:
    form = step.mma
    cells = {role: operand_cells(context, step, role) for role in step.roles if role != "c" or shows_c(step)}
    if form.sparse:
        cells["packed"], cells["a"] = cells["a"], _with_zeros(context, step, cells["a"])
    products, in_corner = len(cells["d"]), form.threads == WARP and form.n <= 16
    across, axes, groups = 2 if products > 1 else 1, _axes(context, step, cells, room, in_corner), []
    for product in range(products):
        tiles = {
            role: _operand(context, step, role, each[product], axes[role], product) for role, each in cells.items()
        }
        extras = [tiles[role] for role in _EXTRAS if role in tiles]
        extras += [tiles["c"]] if "c" in tiles and form.n <= _WIDEST_WITH_C else []
        others = side_by_side(extras, GAP)
        if in_corner and not extras and products == 1:
            others = _formulas(context, step, tiles["a"].width, tiles["b"].height)
        groups.append(around_result(tiles, others, Panel()) if in_corner else around_result(tiles, Panel(), others))
    body = stacked([side_by_side(groups[at : at + across], 24) for at in range(0, products, across)], GAP)
    return context.headed("Tiles", _equation(step), body, _meaning(context, step))


def _axes(
    context: Context, step: MultiplyStep, cells: dict[str, Array], room: float, in_corner: bool
) -> dict[str, tuple[Axis, Axis]]:
    """Each operand's rows and columns. All but A, B and D lie `in_corner`, above A, or else beside D."""
    form, across = step.mma, 2 if len(cells["d"]) > 1 else 1
    widths = {
        role: width_wanted(context, cells[role].reshape(-1, cells[role].shape[2]), step.dtype(role)) for role in "abd"
    }
    height = (context.height - HEADING_HEIGHT - GAP * (2 * across - 1)) / across - 2 * HEADER - 12
    top = max(min(form.k, 24 if form.k > 32 else 32), form.m * (in_corner and len(cells) > 3))
    size = min(CELL + 2, height / (top + form.m))
    block = max(8, 128 // form.a.bits)
    m, k_rows = even_axis(form.m, size, height, 8 if form.m <= 32 else 16), even_axis(form.k, size, top * size, block)
    beside = 1 + ("c" in cells and not in_corner and form.n <= _WIDEST_WITH_C)
    k_room = (
        24 * max(CELL, min(widths["a"], 34))
        if form.threads == WARP
        else room * min(0.5, max(0.12, top / (top + form.n * beside)))
    )
    # A packed A, its metadata and the scale factors lie beside D, and take their width from A's and D's.
    extra = 0 if in_corner else len(cells.keys() & _EXTRAS)
    k_room /= 1 + extra / 5
    k_columns = even_axis(form.k, widths["a"], k_room, block)
    n_room = max(300 / (1 + extra / 2), room - k_columns.end * (1 + extra / 2) - 70 - extra * (GUTTER + GAP))
    n = even_axis(form.n, max(widths["b"], widths["d"]), n_room / (beside + ("sfb" in cells and not in_corner)))
    axes = {"a": (m, k_columns), "b": (k_rows, n), "c": (m, n), "d": (m, n)}
    axes["packed"] = m, even_axis(form.stored_k, k_columns.size, k_room, block)
    for role in cells.keys() & {"metadata", "sfa", "sfb"}:
        rows, columns = cells[role].shape[1:]
        axes[role] = (
            (even_axis(rows, size, height), n)
            if role == "sfb"
            else (m, even_axis(columns, 14 if role == "metadata" else CELL, min(160, k_room / 2)))
        )
    return axes


def _equation(step: MultiplyStep) -> str:
    form, signs = step.mma, ["−" * (step.immediates.get(f"scale_{role}", 1) < 0) for role in "ab"]
    a, b = (
        f"({sign}{name} × SF{name})" if form.scale else f"{sign}{name}" for sign, name in zip(signs, "AB", strict=True)
    )
    product = f"popc(A {form.bit_op} B)" if form.bit_op else f"{a} × {b}"
    return f"D = {product}{' + C' * shows_c(step)}{', four times' * (len(step.elements('d')) > 1)}"


def _meaning(context: Context, step: MultiplyStep) -> str:
    meaning = context.labeler.meaning("lane")
    return meaning if step.registers else meaning.replace("the lane that", "the lane of tensor memory that")


def _with_zeros(context: Context, step: MultiplyStep, packed: Array) -> Array:
    cells = context.cells.of_matrix(step.logical)[None] if step.logical else blank_cells(logical_a(step).shape)
    np.put_along_axis(cells, step.kept, packed, axis=-1)
    return cells


def _operand(
    context: Context, step: MultiplyStep, role: str, cells: Array, axes: tuple[Axis, Axis], product: int
) -> Panel:
    rows, columns = cells.shape
    dtype = step.dtype("a" if role == "packed" else role)
    name = {"packed": "A, packed", "metadata": "Metadata", "d": step.result.name}.get(role, role.upper())
    note = f"product {product}" if len(step.elements("d")) > 1 else f"{rows}×{columns} {dtype}" * (role != "metadata")
    if role == "a" and step.logical and axes[1].end > 250:
        note += ", with its zeros"
    numbers = np.arange(rows) + product * rows, np.arange(columns)
    return matrix_panel(
        context, f"tile {role}", (name, note), cells, dtype, axes, numbers, "bits" if role == "metadata" else None
    )


def _formulas(context: Context, step: MultiplyStep, width: float, height: float) -> Panel:
    """Fills the free corner with each fragment's index formulas, where they fit."""
    theme, font = context.theme, Font(11, mono=True)
    items: list[Item] = [Text(GUTTER, 11, "Where a lane's element i lies", SUBHEADING, theme.ink)]
    y = 14.0
    for role in "abd":
        y += 8
        for axis, formula in step.operands[role].fragment.formulas.items():
            y += 17
            if GUTTER + 64 + context.measure(formula, font) > width:
                return Panel()
            items.append(Text(GUTTER, y, f"{role.upper()} {axis}", NOTE, theme.muted))
            items.append(Text(GUTTER + 64, y, formula, font, theme.ink))
    return Panel(width, height, items) if y < height else Panel()


def around_result(tiles: dict[str, Panel], corner: Panel, right: Panel) -> Panel:
    x, y = max(tiles["a"].width, corner.width) + GAP, max(tiles["b"].height, corner.height) + GAP
    end = x + max(tiles["b"].width, tiles["d"].width)
    items = [
        *tiles["a"].at(x - GAP - tiles["a"].width, y),
        *tiles["b"].at(x, y - GAP - tiles["b"].height),
        *corner.at(x - GAP - corner.width, y - GAP - corner.height),
        *tiles["d"].at(x, y),
        *right.at(end + GAP, y),
    ]
    return Panel(end + (GAP + right.width) * bool(right.items), y + tiles["d"].height, items)
