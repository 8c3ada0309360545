"""A block tile: the registers of all its warps, and the whole of A, B and D with one k slice in use."""

from collections.abc import Collection

import numpy as np

from mmaviz.analysis.block import KStep, k_step
from mmaviz.arrays import Array
from mmaviz.figure.context import HEADING_HEIGHT, PANEL_GAP, Context
from mmaviz.figure.grid import Axis, Grid, Item, Panel, Ticks, side_by_side
from mmaviz.figure.labels import Level, constant_block
from mmaviz.figure.panels.matrix import CELL, GAP, GUTTER, HEADER, operand_cells
from mmaviz.figure.panels.product import around_result
from mmaviz.layout.fragment import WARP
from mmaviz.machine.trace import MultiplyStep
from mmaviz.words import count

_WIDEST = 1500
_LANE_GUTTER = 40
_ATOM_GAP, _WARP_GAP = 0.35, 1.4
"""In cells."""


def block_panels(
    context: Context, step: MultiplyStep, shown: Collection[str], room: float, roles: str = "abd"
) -> Panel:
    at, room = k_step(step, context.cells.trace), min(room, _WIDEST)
    both = "tiles" in shown and "registers" in shown
    tiles = _tiles(context, step, at, roles, room * (0.62 if both else 1)) if "tiles" in shown else Panel()
    left = room - tiles.width - PANEL_GAP
    return side_by_side([_registers(context, step, roles, left) if "registers" in shown else Panel(), tiles], PANEL_GAP)


def _spaced(cells: int, atom: int, warp: int) -> Axis:
    """Of unit cells, with a gap between atoms and a wider one between warps."""
    at = np.arange(cells)
    return Axis(at + at // atom * _ATOM_GAP + at // warp * (_WARP_GAP - _ATOM_GAP), 1)


def _scaled(axis: Axis, size: float, start: float) -> Axis:
    return Axis(axis.starts * size + start, size)


def _tiles(context: Context, step: MultiplyStep, at: KStep, roles: str, room: float) -> Panel:
    form = at.form
    m, n = _spaced(form.m, form.atom.m, form.warp_tile[0]), _spaced(form.n, form.atom.n, form.warp_tile[1])
    k = _spaced(at.whole["a"].shape[1], form.k, form.k)
    axes = {"a": (m, k), "b": (k, n)}
    height, width = context.height - HEADING_HEIGHT - HEADER, room - GUTTER
    if len(roles) == 1:
        rows, columns = axes.get(roles, (m, n))
        size = min(CELL + 12, height / rows.end, width / columns.end)
        body = _tile(context, step, at, roles, (rows, columns), size)
    else:
        size = min(CELL + 2, (height - HEADER - GAP) / (m.end + k.end), (width - GUTTER - GAP) / (n.end + k.end))
        tiles = {role: _tile(context, step, at, role, axes.get(role, (m, n)), size) for role in roles}
        body = around_result(tiles, Panel(), Panel())
    notes = [_equation(context, step, at)] * (len(roles) > 1)
    if context.labeler.mode == "owner":
        shared = any(len(form.sharers(role)) > 1 for role in roles)
        notes += ["labels: warps, then lanes, then registers", *["5+: lane 5 and its copies"] * shared]
    meaning = context.labeler.meaning("lane") * (context.labeler.mode != "owner")
    return context.headed("Block tile", " · ".join(notes), body, meaning)


def _equation(context: Context, step: MultiplyStep, at: KStep) -> str:
    a, b, k = at.whole["a"].name, at.whole["b"].name, f"{at.k.start}:{at.k.stop}"
    a, b, c = f"{a}[:, {k}]", f"{b}[{k}, :]", step.registers["c"]
    product = f"popc({a} {at.form.bit_op} {b})" if at.form.bit_op else f"{a} × {b}"
    addend = "" if c.constant else f" + {context.cells.trace.matrices.locate(c.elements[0, 0])[0].name}"
    return f"{step.result.name} = {product}{addend}"


def _tile(context: Context, step: MultiplyStep, at: KStep, role: str, axes: tuple[Axis, Axis], size: float) -> Panel:
    held, sharers = operand_cells(context, step, role)[0], at.form.sharers(role)
    held["sharers"] = len(sharers)
    cells, name = held, step.result.name if role == "d" else role.upper()
    if whole := at.whole.get(role):
        cells, name, k = context.cells.of_matrix(whole), whole.name, slice(at.k.start, at.k.stop)
        cells[np.s_[:, k] if role == "a" else k] = held
    dtype = step.dtype(role)
    levels = (
        _holder_levels(held, sharers, context.cells.register_names)
        if context.labeler.mode == "owner"
        else context.labeler.levels(cells, dtype, "lane")
    )
    rows, columns = _scaled(axes[0], size, HEADER), _scaled(axes[1], size, GUTTER)
    heading, end = context.subheading(GUTTER, 11, name, f"{len(cells)}×{cells.shape[1]} {dtype}")
    items: list[Item] = [
        Grid(f"tile {role}", rows, columns, cells, dtype, levels),
        Ticks.beside(rows, GUTTER - 4, [str(row) for row in range(len(cells))]),
        Ticks.above(columns, HEADER - 8, [str(column) for column in range(cells.shape[1])]),
    ]
    return Panel(max(end, columns.end), rows.end, items + heading)


def _level(block: tuple[int, int], names: list[str], registers: list[str] | None = None, widest: int = 0) -> Level:
    """`names` has a text for each thread. Cells that no thread holds get none."""

    def texts(first: Array, _: Array) -> list[str]:
        pairs = zip(first["lane"].tolist(), first["register"].tolist(), strict=True)
        return [
            "" if lane < 0 else f"{names[lane]} {registers[register]}" if registers else names[lane]
            for lane, register in pairs
        ]

    return Level(*block, max(map(len, names)) + widest, texts)


def _warp_levels(lanes: Array, sharers: range) -> list[Level]:
    """Spelled out, and short. Each names every warp that holds the cells."""

    def named(first: int) -> str:
        warps = [first + each for each in sharers]
        if len(warps) > 2 and sharers.step == 1:
            return f"{warps[0]}–{warps[-1]}"
        return ",".join(map(str, warps)) if len(warps) <= 4 else f"{warps[0]},{warps[1]},…,{warps[-1]}"

    warps, block = [named(warp) for warp in range(lanes.max() // WARP + 1)], constant_block(lanes // WARP)
    prefixes = "warps " if len(sharers) > 1 else "warp ", "w"
    return [_level(block, [prefix + each for each in warps for _ in range(WARP)]) for prefix in prefixes]


def _holder_levels(held: Array, sharers: range, registers: list[str]) -> tuple[Level, ...]:
    lanes = [f"{lane}{'+' * (len(sharers) > 1)}" for lane in range(held["lane"].max() + 1)]
    longest = len(registers[held["register"].max()])
    return (
        _level((1, 1), [f"T{lane}" for lane in lanes], registers, longest + 1),
        *(_level(block, lanes) for block in dict.fromkeys([(1, 1), constant_block(held["lane"])])),
        *_warp_levels(held["lane"], sharers),
    )


def _registers(context: Context, step: MultiplyStep, roles: str, room: float) -> Panel:
    """A row for each thread of the block, so that one grid serves all the warps."""
    threads, warps = step.threads, step.threads // WARP
    gap = min(4.0, 32 / warps)
    size = min(22.0, (context.height - HEADING_HEIGHT - HEADER - gap * (warps - 1)) / threads)
    rows = Axis.regular(threads, size, WARP, gap).moved(HEADER)
    # Every vector stays wide enough to see, however long the others are.
    shares = np.array([len(step.registers[role].names) ** 0.6 for role in roles])
    widths = shares / shares.sum() * (room - _LANE_GUTTER - GAP * (len(roles) - 1))
    row = side_by_side([_vector(context, step, *each, rows) for each in zip(roles, widths, strict=True)], GAP)
    lanes = Ticks.beside(
        rows, _LANE_GUTTER - 5, [f"T{lane}" for lane in range(threads)], [f"lane {lane}" for lane in range(threads)]
    )
    body = Panel(row.width + _LANE_GUTTER, rows.end, [*row.at(_LANE_GUTTER, 0), lanes])
    registers = count(sum(len(step.registers[role].names) for role in roles), "register")
    meaning = (
        "labels: warps, then row,column" if context.labeler.mode == "owner" else context.labeler.meaning("element")
    )
    return context.headed("Registers", f"{count(warps, 'warp')} × 32 lanes × {registers}", body, meaning)


def _vector(context: Context, step: MultiplyStep, role: str, width: float, rows: Axis) -> Panel:
    held = step.registers[role]
    cells, per_register = context.cells.of_registers(held), held.per_register
    cells["sharers"], slots = 1, cells.shape[1]
    unit = _spaced(slots, step.mma.atom.operands[role].fragment.slots, slots)
    columns = _scaled(unit, min(width / unit.end, 72 / per_register), 0)
    levels = context.labeler.levels(cells, held.dtype, "element", (1, per_register))
    if context.labeler.mode == "owner":
        levels += tuple(_warp_levels(cells["lane"], range(1)))
    registers = Axis(columns.starts[::per_register], columns.size * per_register)
    heading, end = context.subheading(0, 9, role.upper(), count(len(held.names), "reg"))
    items: list[Item] = [
        Grid(f"registers {role}", rows, columns, cells, held.dtype, levels),
        Ticks.above(registers, HEADER - 11, held.names, held.names),
    ]
    return Panel(max(end, columns.end), rows.end, items + heading)
