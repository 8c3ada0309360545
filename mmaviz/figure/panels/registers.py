"""The warps: a row for each lane, a column for each register, a cell for each element."""

import numpy as np

from mmaviz.arrays import Array
from mmaviz.figure.context import HEADING_HEIGHT, Context
from mmaviz.figure.grid import Axis, Grid, Item, Panel, Ticks, label_width, side_by_side
from mmaviz.figure.labels import Level, Owner
from mmaviz.figure.shapes import Font, Text
from mmaviz.layout.fragment import WARP
from mmaviz.machine.trace import MoveStep, Registers, Step
from mmaviz.words import count

_GUTTER = 28
_HEADER = 46
_RULER = 16
_GAP = 3
_WORD = 66
_OWNERS: dict[str, Owner] = {"metadata": "bits", "sfa": "element", "sfb": "element"}
_TITLES = {"metadata": "Metadata"}


class _Vector:
    """One operand's registers, over all its threads."""

    def __init__(self, context: Context, step: Step, role: str, letter: str) -> None:
        self.role, self.letter, self.held = role, letter, step.registers[role]
        held = self.held
        self.cells = context.cells.of_registers(held, step if isinstance(step, MoveStep) else None)
        owner = self.owner = _owner(role, held)
        self.levels: tuple[Level, ...] = (
            () if held.constant else context.labeler.levels(self.cells, held.dtype, owner, (1, held.per_register))
        )
        # Halves get a label each; bytes and smaller share one until zoomed in.
        fitted = self.levels[-1 if held.per_register > 2 else 0] if self.levels else None
        wanted = max(36.0, label_width(fitted.chars) * held.per_register / fitted.columns if fitted else 0)
        self.width = 12.0 if held.constant else min(wanted, 150.0 if role != "metadata" else 96.0)

    def grid(self, warp: int, rows: Axis, width: float) -> tuple[Grid, Axis]:
        """With the axis of whole registers."""
        held, gap = self.held, _GAP * (width >= 12)
        columns = Axis.regular(
            self.cells.shape[1],
            width / held.per_register,
            held.per_register,
            gap,
            (held.per_register, 4 * held.per_register),
        )
        cells = self.cells[warp * WARP : (warp + 1) * WARP]
        return Grid(f"registers {self.role}", rows, columns, cells, held.dtype, self.levels), Axis.regular(
            len(held.names), width, 1, gap
        )


def _owner(role: str, held: Registers) -> Owner:
    if held.is_nameless:
        return "bits" if held.dtype.bits == 64 and not held.dtype.is_float else "value"
    return _OWNERS.get(role, "element")


def _lane_ticks(rows: Axis, x: float, warp: int) -> Ticks:
    lanes = range(warp * WARP, (warp + 1) * WARP)
    return Ticks.beside(rows, x, [f"T{lane}" for lane in lanes], [f"lane {lane}" for lane in lanes])


def registers_panel(context: Context, step: Step, letters: dict[str, str], room: float = 1000) -> Panel:
    """`letters` maps each operand to show to the letter of its elements: a0, a1, ..."""
    vectors = [_Vector(context, step, role, letter) for role, letter in letters.items()]
    registers = count(sum(len(set(vector.held.names)) for vector in vectors), "register")
    is_nameless = all(vector.held.is_nameless for vector in vectors)
    note, first = context.labeler.meaning(vectors[0].owner if is_nameless else "element"), context.cells.trace.warp
    if (warps := len(vectors[0].cells) // WARP) > 1:
        body = side_by_side([_one_of_many(context, vectors, warp, room / warps - 44) for warp in range(warps)], 10)
        return context.headed("Registers", f"{warps} warps × 32 lanes × {registers}", body, note)
    size = min(22.0, (context.height - HEADING_HEIGHT - _HEADER - _RULER - 7 * _GAP) / WARP)
    rows = Axis.regular(WARP, size, every=4, gap=_GAP).moved(_HEADER)
    squeeze = min(1.0, room / sum((vector.width + _GAP) * len(vector.held.names) for vector in vectors))
    row = side_by_side([_vector_panel(context, vector, rows, vector.width * squeeze) for vector in vectors], 14)
    bit = Text(_GUTTER - 5, rows.end + 13, "bit", Font(11), context.theme.muted, "end")
    body = Panel(row.width + _GUTTER, rows.end + _RULER, [*row.at(_GUTTER, 0), _lane_ticks(rows, _GUTTER - 5, 0), bit])
    return context.headed("Registers", f"warp {first}, " * (first is not None) + f"32 lanes × {registers}", body, note)


def _one_of_many(context: Context, vectors: list[_Vector], warp: int, room: float) -> Panel:
    top, gutter = 32, _GUTTER + 6
    rows = Axis.regular(WARP, min(22.0, (context.height - HEADING_HEIGHT - top) / WARP), groups=(4,)).moved(top)
    # Every vector stays wide enough to see, however long the others are.
    shares = np.array([max(4, len(vector.held.names)) ** 0.8 for vector in vectors])
    parts = []
    for vector, share in zip(vectors, shares / shares.sum() * (room - 8 * len(vectors)), strict=True):
        names = vector.held.names
        width = min(vector.width, share / len(names))
        grid, registers = vector.grid(warp, rows, width - _GAP if width >= 12 + _GAP else min(width, 11.9))
        short = [name.replace("[", "").rstrip("]") for name in names]
        parts.append(Panel(grid.columns.end, rows.end, [grid, Ticks.above(registers, top - 8, short, names)]))
    row = side_by_side(parts, 8)
    title = Ticks(
        np.array([[gutter, 7.0]]),
        [f"Warp {warp + (context.cells.trace.warp or 0)}"],
        120,
        anchor="start",
        selects=[f"warp {warp}"],
        strong=True,
    )
    return Panel(
        max(row.width, 50) + gutter, rows.end, [*row.at(gutter, 0), _lane_ticks(rows, gutter - 5, warp), title]
    )


def _vector_panel(context: Context, vector: _Vector, rows: Axis, width: float) -> Panel:
    held, letter = vector.held, vector.letter
    grid, registers = vector.grid(0, rows, width)
    items: list[Item] = [grid]
    if held.constant:
        heading, end = context.subheading(0, 11, letter.upper(), "= 0")
        return Panel(
            max(end, grid.columns.end), rows.end, [grid, Ticks.above(registers, _HEADER - 8, held.names), *heading]
        )
    name, titles = _titles(held)
    title = _TITLES.get(vector.role, letter.upper() or name) if len(letter) < 2 or letter in _OWNERS else letter
    named = bool(name) and letter not in ("", name, "metadata")
    heading, end = context.subheading(0, 11, title, f"{name}, " * named + str(held.dtype) * (vector.role != "metadata"))
    slots, per_register = np.arange(vector.cells.shape[1]), held.per_register
    if len(letter) == 1 and per_register <= 2:
        items.append(Ticks.above(grid.columns, _HEADER - 8, [f"{letter}{slot}" for slot in slots]))
    elif len(letter) == 1:
        items.append(
            Ticks.above(
                registers,
                _HEADER - 8,
                [f"{letter}{first}–{first + per_register - 1}" for first in slots[::per_register]],
            )
        )
    starts = np.stack(np.broadcast_arrays(grid.columns.starts, rows.end + 9), axis=-1)
    items.append(
        Ticks(starts, [str(slot % per_register * held.slot_bits) for slot in slots], grid.columns.size, anchor="start")
    )
    items.append(Ticks.above(registers, _HEADER - 8 - 13 * (len(letter) == 1), titles, held.names, strong=True))
    if vector.role == "metadata":
        end = grid.columns.end + _WORD + 6
        items.append(
            Ticks(
                np.stack(np.broadcast_arrays(end, rows.centers), -1), _words(held), rows.size, True, "end", strong=True
            )
        )
    return Panel(max(end, grid.columns.end), rows.end, items + heading)


def _words(held: Registers) -> list[str]:
    words: Array = held.data.patterns(32)[:, 0]
    return [
        f"0x{word:08x}" if read else "not read"
        for word, read in zip(words, held.elements.max(axis=1) >= 0, strict=True)
    ]


def _titles(held: Registers) -> tuple[str, list[str]]:
    """The vector's name and its columns' titles, which spell out each register unless they are in order."""
    vectors = list(dict.fromkeys(name.partition("[")[0] for name in held.names))
    in_order = held.names == tuple(f"{vectors[0]}[{at}]" for at in range(len(held.names)))
    name = "+".join(vectors) if len(vectors) < len(held.names) or "[" in held.names[0] else ""
    return name, [f"reg {at}" for at in range(len(held.names))] if in_order else list(held.names)
