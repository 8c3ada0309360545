"""The picture of a bare layout or a conversion."""

from collections.abc import Collection

import numpy as np

from mmaviz.figure.context import HEADING_HEIGHT, PANEL_GAP, Context, folded_axis
from mmaviz.figure.grid import Panel, label_width, side_by_side, stacked
from mmaviz.figure.panels import memory, registers, tiles
from mmaviz.figure.panels.matrix import HEADER, matrix_panel
from mmaviz.layout.fragment import WARP
from mmaviz.machine.trace import LayoutStep, Stored

_MOST_SHOWN = 256


def arrange_layout(step: LayoutStep, context: Context, shown: Collection[str]) -> Panel:
    if "a" in step.stored:
        stored = step.stored["a"]
        lines = memory.stored_memory_panel(context, {"a": stored}) if "memory" in shown else Panel()
        tile = _offsets_panel(context, stored) if "tiles" in shown else Panel()
        return (stacked if tile.height + lines.height + PANEL_GAP <= context.height else side_by_side)(
            [tile, lines], PANEL_GAP
        )
    names = {"a": "From", "d": "To"} if len(step.registers) == 2 else {"a": "T"}
    wide = step.threads > WARP
    share = context.within(context.height / len(names) - 10)
    matrices = [tiles.operand_panel(share, step, role, 520 if wide else 620, name) for role, name in names.items()]
    if wide:
        holders = stacked([registers.registers_panel(share, step, {role: ""}, 900) for role in names], 20)
    else:
        holders = registers.registers_panel(context, step, dict.fromkeys(names, ""), 820)
    return side_by_side(
        [holders if "registers" in shown else Panel(), stacked(matrices, 20) if "tiles" in shown else Panel()],
        PANEL_GAP,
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
