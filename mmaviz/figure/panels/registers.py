"""The warp: a row for each lane, a column for each register, a cell for each element."""

import numpy as np

from mmaviz.figure.context import HEADING_HEIGHT, Context
from mmaviz.figure.grid import Axis, Grid, Item, Panel, Ticks, label_width, side_by_side
from mmaviz.figure.shapes import Font, Text
from mmaviz.layout.fragment import WARP
from mmaviz.machine.trace import MoveStep, Registers, Step
from mmaviz.words import count

_GUTTER = 28
_HEADER = 46
_RULER = 16
_GAP = 3


def registers_panel(context: Context, step: Step, letters: dict[str, str]) -> Panel:
    """`letters` maps each operand to show to the letter of its elements: a0, a1, ..."""
    size = min(22.0, (context.height - HEADING_HEIGHT - _HEADER - _RULER - 7 * _GAP) / WARP)
    rows = Axis.regular(WARP, size, every=4, gap=_GAP).moved(_HEADER)
    vectors = side_by_side([_vector(context, step, role, letter, rows) for role, letter in letters.items()], 14)
    lanes = Ticks.beside(
        rows, _GUTTER - 5, [f"T{lane}" for lane in range(WARP)], [f"lane {lane}" for lane in range(WARP)]
    )
    bit = Text(_GUTTER - 5, rows.end + 13, "bit", Font(11), context.theme.muted, "end")
    body = Panel(vectors.width + _GUTTER, rows.end + _RULER, [*vectors.at(_GUTTER, 0), lanes, bit])
    registers = sum(len(set(step.registers[role].names)) for role in letters)
    return context.headed(
        "Warp", f"32 lanes × {count(registers, 'register')} · {context.labeler.meaning('element')}", body
    )


def _vector(context: Context, step: Step, role: str, letter: str, rows: Axis) -> Panel:
    held = step.registers[role]
    per_register = held.per_register
    cells = context.cells.of_registers(held, step if isinstance(step, MoveStep) else None)
    levels = context.labeler.levels(cells, held.dtype, "element", (1, per_register))
    # Halves get a label each; bytes and smaller share one until zoomed in.
    fitted = levels[-1 if per_register > 2 else 0] if levels else None
    width = max(36.0, label_width(fitted.chars) * per_register / fitted.columns if fitted else 0)
    if held.constant:
        levels, width = (), 12.0
    width = min(width, 150.0, 760 / len(held.names))
    columns = Axis.regular(
        cells.shape[1], width / per_register, every=per_register, gap=_GAP, groups=(4, 8, per_register)
    )
    registers = Axis.regular(len(held.names), width, every=1, gap=_GAP)
    items: list[Item] = [Grid(f"registers {role}", rows, columns, cells, held.dtype, levels)]
    if held.constant:
        heading, end = context.subheading(0, 11, letter.upper(), "= 0")
        items.append(Ticks.above(registers, _HEADER - 8, held.names))
        return Panel(max(end, columns.end), rows.end, items + heading)
    vector, titles = _titles(held)
    heading, end = context.subheading(
        0, 11, letter.upper() or vector, f"{vector}, " * (letter not in ("", vector)) + str(held.dtype)
    )
    slots = np.arange(cells.shape[1])
    if per_register <= 2:
        elements = Ticks.above(columns, _HEADER - 8, [f"{letter}{slot}" * bool(letter) for slot in slots])
    else:
        names = [f"{letter}{first}–{first + per_register - 1}" * bool(letter) for first in slots[::per_register]]
        elements = Ticks.above(registers, _HEADER - 8, names)
    starts = np.stack(np.broadcast_arrays(columns.starts, rows.end + 9), axis=-1)
    bits = Ticks(starts, [str(slot % per_register * held.slot_bits) for slot in slots], columns.size, anchor="start")
    items += [Ticks.above(registers, _HEADER - 8 - 13 * bool(letter), titles, held.names, strong=True), elements, bits]
    return Panel(max(end, columns.end), rows.end, items + heading)


def _titles(held: Registers) -> tuple[str, list[str]]:
    """The vector's name and its columns' titles, which spell out each register unless they are in order."""
    vectors = list(dict.fromkeys(name.partition("[")[0] for name in held.names))
    in_order = held.names == tuple(f"{vectors[0]}[{at}]" for at in range(len(held.names)))
    return "+".join(vectors), [f"reg {at}" for at in range(len(held.names))] if in_order else list(held.names)
