"""The picture and the beats of a bare layout or a conversion."""

from collections.abc import Collection

import numpy as np

from mmaviz.figure.context import HEADING_HEIGHT, Context, folded_axis
from mmaviz.figure.grid import Grid, Panel, label_width, side_by_side, stacked
from mmaviz.figure.panels import memory, registers, tiles
from mmaviz.figure.panels.matrix import HEADER, matrix_panel
from mmaviz.figure.story import EMPTY, NEVER, Story, Timing
from mmaviz.layout.fragment import WARP
from mmaviz.machine.trace import LayoutStep, Stored, Trace
from mmaviz.words import count, numbered

_GAP = 30
_MOST_SHOWN = 256


def arrange_layout(step: LayoutStep, context: Context, shown: Collection[str]) -> Panel:
    if "a" in step.stored:
        stored = step.stored["a"]
        lines = memory.stored_memory_panel(context, {"a": stored}) if "memory" in shown else Panel()
        tile = _offsets_panel(context, stored) if "tiles" in shown else Panel()
        return (stacked if tile.height + lines.height + _GAP <= context.height else side_by_side)([tile, lines], _GAP)
    names = {"a": "From", "d": "To"} if len(step.registers) == 2 else {"a": "T"}
    wide = step.threads > WARP
    share = context.within(context.height / len(names) - 10)
    matrices = [tiles.operand_panel(share, step, role, 520 if wide else 620, name) for role, name in names.items()]
    if wide:
        holders = stacked([registers.registers_panel(share, step, {role: ""}, 900) for role in names], 20)
    else:
        holders = registers.registers_panel(context, step, dict.fromkeys(names, ""), 820)
    return side_by_side(
        [holders if "registers" in shown else Panel(), stacked(matrices, 20) if "tiles" in shown else Panel()], _GAP
    )


def _offsets_panel(context: Context, stored: Stored) -> Panel:
    whole = context.cells.of_stored(stored)
    cells = whole[:_MOST_SHOWN, :_MOST_SHOWN]
    width = label_width(len(str(stored.slots.max())))
    rows, columns = map(np.arange, cells.shape)
    axes = folded_axis(rows, 26, context.height - HEADING_HEIGHT - HEADER), folded_axis(columns, max(26, width), 1050)
    title = "T", f"{whole.shape[0]}×{whole.shape[1]} {stored.dtype}{', its first corner' * (cells.size < whole.size)}"
    body = matrix_panel(context, "tile a", title, cells, stored.dtype, axes, owner="offset")
    return context.headed("Tile", "", body, context.labeler.meaning("offset"))


def layout_story(step: LayoutStep, trace: Trace) -> Story:
    if "a" in step.stored:
        rows = np.arange(len(step.stored["a"].slots))
        groups = rows * min(8, len(rows)) // len(rows)
        beat_of = np.full(trace.matrices.size + 1, -1)
        beat_of[step.stored["a"].elements] = groups[:, None]
        beat_of[-1] = -1

        def placed(grid: Grid) -> Timing:
            beats = beat_of[grid.cells["element"]]
            return Timing(beats, EMPTY, "tile a") if grid.place == "memory a" else Timing(beats)

        captions = [
            f"The layout puts {numbered('row', rows[groups == group])} in memory." for group in range(groups[-1] + 1)
        ]
        return Story("The layout gives each element of the tile its offset in memory.", captions, placed)
    role = "d" if "d" in step.registers else "a"
    held = step.registers[role]
    groups = np.arange(len(held.names)) * min(8, len(held.names)) // len(held.names)
    source = step.registers["a"].elements
    captions = []
    for group in range(groups[-1] + 1):
        which = np.flatnonzero(groups == group)
        text = f"Each thread fills its {numbered('register', which)}"
        if role == "d":
            wanted = held.elements[:, groups.repeat(held.per_register) == group]
            keys = [
                each * 2048 + np.arange(len(each))[:, None]
                for each in (wanted.astype(np.int64), source.astype(np.int64))
            ]
            foreign = int(np.count_nonzero((wanted >= 0) & ~np.isin(keys[0], keys[1])))
            text += (
                f"; {count(foreign, 'element')} must come from another lane"
                if foreign
                else ", with what it holds already"
            )
        captions.append(f"{text}.")

    def dealt(grid: Grid) -> Timing:
        if grid.place == f"registers {role}":
            beats = np.broadcast_to(groups.repeat(held.per_register), grid.cells.shape)
            return Timing(beats, EMPTY, "registers a" if role == "d" else "tile a")
        return Timing(np.full(grid.cells.shape, NEVER if grid.place == "tile d" else -1))

    summary = (
        step.facts
        if role == "d"
        else f"Each thread holds {count(step.layouts[0].coords.shape[1], 'element')} of the tile."
    )
    return Story(summary, captions, dealt)
