"""Shared memory as lines of 32 banks, and the same banks wavefront by wavefront."""

import numpy as np
from msgspec.structs import replace

from mmaviz.analysis.collision import worst_collision
from mmaviz.arrays import Array, distinct
from mmaviz.figure.cells import blank_cells
from mmaviz.figure.context import HEADING_HEIGHT, Context, folded, folded_axis
from mmaviz.figure.grid import Axis, Grid, Item, Panel, Ticks, stacked
from mmaviz.figure.labels import MEANINGS, Level, Owner, only_touched
from mmaviz.figure.shapes import Boxes, Font, Outlines, Text
from mmaviz.isa.types import ElementType
from mmaviz.layout.fragment import WARP
from mmaviz.machine.banks import BANKS, LINE, WORD, Access
from mmaviz.machine.trace import MoveStep, Stored, Tile

_GUTTER = 46
_RULER = 16
_ROW, _TIGHT_ROW = 22, 13
_PHASE_GAP = 8
_PIECE = 16


def _describe(tile: Tile) -> str:
    layout = tile.layout
    padding = (layout.pitch or 0) - layout.shape[not layout.by_columns]
    notes = ["column-major" * layout.by_columns, f"padded by {padding}" * (padding > 0), str(layout.swizzle or "")]
    return ", ".join([f"{layout.shape[0]}×{layout.shape[1]} {tile.dtype}", *filter(None, notes)])


def bank_width_for(room: float) -> float:
    return (room - _GUTTER) / BANKS


def _lines(tile: Tile, steps: list[MoveStep]) -> Array:
    whole = _lines_of(tile)
    touched = np.concatenate([step.access.addresses[step.access.active] // LINE for step in steps])
    return np.asarray(whole[0] + folded(len(whole), touched - whole[0], WARP))


def stacked_row_height(context: Context, step: MoveStep) -> float | None:
    """The height of a row with the banks under the memory, or None where they must go side by side."""
    rows = len(_lines(step.tile, [step])) + step.access.wavefronts
    room = context.height - 2 * (HEADING_HEIGHT + _RULER) - 24 - 3 * _PHASE_GAP
    return min(_ROW, room / rows) if context.stacks and room / rows >= _TIGHT_ROW else None


def _bank_grid(
    context: Context, place: str, rows: Axis, cells: Array, dtype: ElementType, width: int, owner: Owner = "supplier"
) -> list[Item]:
    """`width` is the bytes that travel together."""
    per_line = cells.shape[1]
    bank_width = max(context.bank_width, 16 if width <= WORD else 11 if owner == "supplier" else 13)
    per_word, run = max(1, per_line // BANKS), max(1, width * per_line // LINE)
    columns = Axis.regular(per_line, BANKS * bank_width / per_line, groups=(per_word, 4 * per_word)).moved(_GUTTER)
    levels = context.labeler.levels(cells, dtype, owner, (1, max(run, per_word)))
    if owner != "supplier":
        levels = tuple(map(only_touched, levels))
    elif context.labeler.mode == "owner":
        levels = _supplier_levels(*levels)
    names = [str(bank) for bank in range(BANKS)]
    ruler = Axis.regular(BANKS, bank_width).moved(_GUTTER)
    # The label of a thin first row rises above it.
    top = min(rows.starts[0], rows.centers[0] - 6)
    return [
        Grid(place, rows, columns, cells, dtype, levels),
        Ticks.above(ruler, top - 8, names, [f"bank {name}" for name in names]),
        Text(_GUTTER - 6, top - 4, "bank", Font(11), context.theme.muted, "end"),
    ]


def _supplier_levels(elements: Level, suppliers: Level) -> tuple[Level, ...]:
    """A lane is "T5", or "5" where that does not fit. Elements are named only on a closer look."""

    def level(prefix: str, meaning: str | None) -> Level:
        def texts(first: Array, _: Array) -> list[str]:
            return [f"{prefix}{lane}" * (lane >= 0) for lane in first["supplier"].tolist()]

        return replace(suppliers, chars=len(prefix) + 2, texts=texts, meaning=meaning)

    return elements, level("T", None), level("", MEANINGS["supplier"].replace("Tn", "numbers"))


def _collision_marks(context: Context, items: list[Item], access: Access, rows: Array | None = None) -> list[Item]:
    """Rings what the colliding lanes ask for, and underlines their banks on the ruler. `rows` narrows the search."""
    if not (collision := worst_collision(access)):
        return []
    grid = next(item for item in items if isinstance(item, Grid))
    unit = max(WORD, access.form.width)
    wanted = np.isin(grid.cells["address"] // unit, access.addresses[collision.lanes] // unit)
    if rows is not None:
        wanted &= rows[:, None]
    if not wanted.any():
        return []
    # Just outside the cells, whose labels may fill them.
    rings = grid.cover(wanted) + np.array([-1, -1.5, 1, 1.5])
    bar = np.array([[rings[0, 0], grid.rows.starts[0] - 3.5, rings[0, 2], 2.5]])
    return [Outlines(rings, context.theme.bad, 1.5), Boxes(bar, np.array([context.theme.bad]))]


def _panel_of(items: list[Item]) -> Panel:
    grid = next(item for item in items if isinstance(item, Grid))
    return Panel(grid.columns.end, grid.rows.end, items)


def memory_panel(context: Context, steps: list[MoveStep], row_height: float = _ROW) -> Panel:
    """One section for each tile that the steps touch."""
    by_tile = {step.tile: [each for each in steps if each.tile is step.tile] for step in steps}
    lines = {tile: _lines(tile, users) for tile, users in by_tile.items()}
    top = _RULER + 20 * (len(by_tile) > 1)
    room = context.height - HEADING_HEIGHT - len(by_tile) * (top + 14) + 14
    sections = []
    for tile, users in by_tile.items():
        rows = folded_axis(lines[tile], row_height, room * len(lines[tile]) / sum(map(len, lines.values()))).moved(top)
        per_line = LINE * 8 // tile.dtype.bits
        cells = context.cells.of_memory(tile, lines[tile][:, None] * per_line + np.arange(per_line), users)
        items = _bank_grid(context, "memory", rows, cells, tile.dtype, min(each.access.form.width for each in users))
        items.append(_address_ticks(rows, lines[tile]))
        if len(steps) == 1 and context.rings_conflicts:
            items += _collision_marks(context, items, steps[0].access)
        if len(by_tile) > 1:
            items += context.subheading(_GUTTER, 12, tile.name, _describe(tile))[0]
        sections.append(_panel_of(items))
    what = f"{steps[0].tile.name}, {_describe(steps[0].tile)}" * (len(by_tile) == 1)
    return context.headed("Shared memory", what, stacked(sections, 14), context.labeler.meaning("supplier"))


def _address_ticks(rows: Axis, lines: Array) -> Ticks:
    digits = max(3, len(f"{lines[-1] * LINE:x}"))
    return Ticks.beside(rows, _GUTTER - 5, [f"{'0x' * (digits < 5)}{line * LINE:0{digits}x}" for line in lines])


def stored_memory_panel(context: Context, operands: dict[str, Stored]) -> Panel:
    """The lines of shared memory that hold whole operands."""
    lines = {}
    for role, stored in operands.items():
        touched = distinct(stored.slots[stored.slots >= 0] * stored.dtype.bits // 8 // LINE)
        whole = _lines_of(stored.tile) if stored.tile else touched
        lines[role] = distinct(np.concatenate([touched, whole])) if len(whole) <= WARP or not len(touched) else touched
    top = _RULER + 20 * (len(operands) > 1)
    owner: Owner = "supplier" if any(each.lanes is not None for each in operands.values()) else "element"
    room = context.height - HEADING_HEIGHT - len(operands) * (top + 12) + 12
    sections, notes = [], []
    for role, stored in operands.items():
        rows = folded_axis(lines[role], _ROW, room * len(lines[role]) / sum(map(len, lines.values()))).moved(top)
        per_line = LINE * 8 // stored.dtype.bits
        cells = context.cells.of_space(stored, lines[role][:, None] * per_line + np.arange(per_line))
        width = _PIECE
        if stored.lanes is not None:
            cells["supplier"], width = cells["lane"], min(_PIECE, stored.slots.shape[1] * stored.dtype.bits // 8)
        items = _bank_grid(context, f"memory {role}", replace(rows, groups=(8,)), cells, stored.dtype, width, owner)
        if tile := stored.tile:
            major = "{}×{} {}, {}-major".format(*tile.layout.shape, stored.dtype, "MN" if stored.mn_major else "K")
            note = major if stored.descriptor else _describe(tile)
            items += context.subheading(_GUTTER, 12, tile.name, note)[0] * (len(operands) > 1)
            notes += [f"{tile.name}, {note}"] * (len(operands) == 1)
        sections.append(_panel_of([*items, _address_ticks(rows, lines[role])]))
    notes += ["coloured: the bytes touched"] * (owner != "supplier")
    return context.headed("Shared memory", " · ".join(notes), stacked(sections, 12), context.labeler.meaning(owner))


def _lines_of(tile: Tile) -> Array:
    return np.arange(tile.base // LINE, (tile.base + tile.size - 1) // LINE + 1)


def banks_panel(context: Context, step: MoveStep, row_height: float = _ROW) -> Panel:
    access, tile = step.access, step.tile
    if not access.wavefronts:
        return Panel()
    per_line = LINE * 8 // tile.dtype.bits
    run = max(1, max(WORD, access.form.width) * 8 // tile.dtype.bits)
    lanes = np.flatnonzero(access.active)[::-1]
    slots = (access.addresses[lanes] * 8 // tile.dtype.bits // run)[:, None] * run + np.arange(run)
    cells = blank_cells((access.wavefronts, per_line))
    served = context.cells.of_memory(tile, slots, [step])
    served["wavefront"] = access.wavefront[lanes, None]
    own = served["address"] >= access.addresses[lanes, None]
    own &= served["address"] < access.addresses[lanes, None] + access.form.width
    served["supplier"] = np.where(own, lanes[:, None], served["supplier"])
    cells[access.wavefront[lanes, None], slots % per_line] = served
    phases = np.flatnonzero(access.costs)
    phase_of_row = np.repeat(np.arange(len(phases)), access.costs[phases])
    size = min(row_height, (context.height - HEADING_HEIGHT - _RULER - 3 * _PHASE_GAP) / len(cells))
    rows = Axis(np.arange(len(cells)) * size + phase_of_row * _PHASE_GAP + _RULER, size)
    items = _bank_grid(context, "banks", rows, cells, tile.dtype, access.form.width)
    items += _collision_marks(context, items, access, phases[phase_of_row] == access.costs.argmax())
    for order, phase in enumerate(phases):
        members, cost = np.flatnonzero(access.phase == phase), access.costs[phase]
        y = rows.starts[phase_of_row == order][0] + size / 2 + 4
        items.append(Text(_GUTTER - 5, y, f"T{members[0]}–{members[-1]}", Font(11), context.theme.muted, "end"))
        if cost > 1:
            items.append(Text(_GUTTER - 5, y + 15, f"{cost}-way", Font(11, bold=True), context.theme.bad, "end"))
    body = _panel_of(items)
    numbers = [str(number + 1) for number in range(len(cells))]
    ticks = Ticks.beside(rows, body.width + 18, numbers, [f"wavefront {number}" for number in numbers])
    note = "one row for each wavefront, grouped by phase" + " · ringed: the worst conflict" * bool(access.conflicts)
    return context.headed("Banks", note, Panel(body.width + 18, body.height, [*body.items, ticks]))
