"""Matrices by themselves: an operand, a tile that is read or written, or tensor memory."""

import numpy as np

from mmaviz.arrays import Array, distinct
from mmaviz.figure.cells import blank_cells, with_values
from mmaviz.figure.context import HEADING_HEIGHT, Context, folded, folded_axis
from mmaviz.figure.grid import Axis, Panel, side_by_side, stacked
from mmaviz.figure.labels import Owner
from mmaviz.figure.panels.matrix import (
    CELL,
    GAP,
    HEADER,
    even_axis,
    matrix_panel,
    operand_cells,
    owner_of,
    width_wanted,
)
from mmaviz.isa.targets import TENSOR_COLUMNS, TENSOR_LANES
from mmaviz.layout.fragment import WARP
from mmaviz.machine.data import Matrix
from mmaviz.machine.trace import MoveStep, Step, Stored, Tile

_MOST_GLOBAL = 64, 192


def operand_panel(context: Context, step: Step, roles: str, room: float = 1000, name: str | None = None) -> Panel:
    """As large as the room allows."""
    tiles = [
        (role, product, cells) for role in roles for product, cells in enumerate(operand_cells(context, step, role))
    ]
    across = 2 if len(tiles) > 2 else 1
    height = (context.height - HEADING_HEIGHT + GAP) / -(-len(tiles) // across) - HEADER - GAP - 8
    panels = []
    for role, product, cells in tiles:
        rows, columns = cells.shape
        width = min(
            max(32.0 if owner_of(cells) == "lane" else 40.0, width_wanted(context, cells, step.dtype(role))),
            room / columns,
        )
        axes = (
            even_axis(rows, min(32, max(CELL, width)) if rows <= 32 else max(width, 4), height),
            even_axis(columns, width, room),
        )
        note = f"product {product}" if across > 1 else f"{rows}×{columns} {step.dtype(role)}"
        numbers = np.arange(rows) + product * rows, np.arange(columns)
        panels.append(
            matrix_panel(context, f"tile {role}", (name or role.upper(), note), cells, step.dtype(role), axes, numbers)
        )
    body = stacked([side_by_side(panels[at : at + across], 24) for at in range(0, len(panels), across)], GAP)
    return context.headed(
        "Tiles" if len(panels) > 1 else "Tile", "", body, context.labeler.meaning(owner_of(tiles[0][2]))
    )


def stored_tile_panel(context: Context, step: MoveStep) -> Panel:
    """The tile that a load or store touches, by row and column. Parts far from the access fold away."""
    tile, slots = step.tile, step.tile.slots
    if step.access.form.packed_bits:
        return operand_panel(context, step, "d", 500, tile.name)
    moved = np.zeros(len(context.cells.shared.raw) + 1, bool)
    moved[step.places] = True
    touched = np.nonzero(moved[slots * tile.dtype.bits // 8])
    shown = [folded(size, lines, 32) for size, lines in zip(slots.shape, touched, strict=True)]
    cells, heading = context.cells.of_memory(tile, slots[np.ix_(*shown)], [step]), "Tile"
    name, shape = tile.name, slots.shape
    if context.cells.trace.warp is not None:  # a kernel's rows are only those of its storage, swizzle and all
        if logical := _in_array(context, cells[cells["supplier"] >= 0], tile):
            matrix, shown, cells = logical
            name, shape = matrix.name, matrix.shape
        else:
            heading = "Tile, as stored"
    width = width_wanted(context, cells, tile.dtype)
    axes = folded_axis(shown[0], CELL + 2, context.height - HEADING_HEIGHT - HEADER), folded_axis(shown[1], width, 640)
    title = name, f"{shape[0]}×{shape[1]} {tile.dtype}{', the part touched' * (cells.shape != shape)}"
    body = matrix_panel(context, "tile", title, cells, tile.dtype, axes, (shown[0], shown[1]), "lane")
    return context.headed(heading, "", body, context.labeler.meaning("lane"))


def _in_array(context: Context, moved: Array, tile: Tile) -> tuple[Matrix, list[Array], Array] | None:
    """The kernel's array that the moved cells are elements of, with its rows and columns there and their cells."""
    matrices = context.cells.trace.matrices
    if not len(moved) or moved["element"].min() < 0:
        return None
    which, *places = matrices.coordinates(moved["element"])
    matrix = matrices.all[which[0]]
    is_storage = matrix.name.startswith(tile.name) and matrix.shape == tile.layout.shape
    if np.ptp(which) or is_storage or matrix.dtype.bits != tile.dtype.bits:
        return None
    shown = [folded(size, lines, 32) for size, lines in zip(matrix.shape, places, strict=True)]
    cells = blank_cells((len(shown[0]), len(shown[1])))
    cells["element"] = matrix.first + shown[0][:, None] * matrix.shape[1] + shown[1]
    with_values(cells, matrix.patterns[np.ix_(*shown)], matrix.dtype)
    cells[tuple(np.searchsorted(lines, own) for lines, own in zip(shown, places, strict=True))] = moved
    return matrix, shown, cells


def global_panel(context: Context, stored: Stored, role: str, room: float) -> Panel:
    """The tensor, or the part of it around what is copied."""
    tile = stored.tile
    if tile is None:
        return Panel()
    touched = np.nonzero(np.isin(tile.slots, stored.slots))
    shown = [
        _around(size, lines, most) for size, lines, most in zip(tile.slots.shape, touched, _MOST_GLOBAL, strict=True)
    ]
    cells = context.cells.of_space(stored, tile.slots[np.ix_(*shown)])
    axes = folded_axis(shown[0], CELL, context.height - HEADING_HEIGHT - HEADER), folded_axis(shown[1], CELL, room)
    title = (
        tile.name,
        f"{tile.slots.shape[0]}×{tile.slots.shape[1]} {tile.dtype}{', in part' * (cells.size < tile.slots.size)}",
    )
    body = matrix_panel(context, f"memory {role}", title, cells, tile.dtype, axes, (shown[0], shown[1]))
    return context.headed("Global memory", "coloured: what is copied", body, moving(context, owner_of(cells)))


def moving(context: Context, owner: Owner) -> str:
    """The meaning of labels in global memory, whose bytes a lane may move without holding them."""
    return context.labeler.meaning(owner).replace("holds", "moves")


def _around(size: int, touched: Array, most: int) -> Array:
    near = (distinct(touched)[:, None] + np.arange(-4, 5)).clip(0, size - 1)
    return folded(size, near.ravel(), most)


def tensor_memory_panel(context: Context, stored: Stored, role: str, room: float) -> Panel:
    """Lanes by columns: every lane that the threads can reach, and the columns in use."""
    per_cell = 32 // stored.dtype.bits
    lanes, columns = np.divmod(stored.slots // per_cell, TENSOR_COLUMNS)
    first = int(lanes.min()) // WARP * WARP
    shown = np.arange(TENSOR_LANES) if lanes.max() >= first + WARP else first + np.arange(WARP), distinct(columns)
    cells = context.cells.of_space(stored, (shown[0][:, None] * TENSOR_COLUMNS + shown[1]) * per_cell)
    height = context.height - HEADING_HEIGHT - HEADER - 9
    axes = (
        Axis.regular(len(cells), min(CELL, height / len(cells)), WARP),
        folded_axis(shown[1], 40 if len(cells) == WARP else CELL, room),
    )
    owner: Owner | None = "element" if stored.lanes is not None else None
    body = matrix_panel(
        context, f"memory {role}", ("Lanes × columns", "of 32 bits"), cells, stored.dtype, axes, shown, owner
    )
    return context.headed("Tensor memory", "", body, context.labeler.meaning(owner or "lane"))
