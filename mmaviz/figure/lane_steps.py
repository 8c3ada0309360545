"""The picture of a kernel's instruction that has no panels of its own: what it reads, then what it writes."""

from collections.abc import Collection

import numpy as np

from mmaviz.analysis.kernel.arrivals import ArrivalStep
from mmaviz.figure.cells import blank_cells, with_values
from mmaviz.figure.context import HEADING_HEIGHT, PANEL_GAP, Context, folded_axis
from mmaviz.figure.grid import Panel, side_by_side, stacked
from mmaviz.figure.labels import Owner
from mmaviz.figure.panels import memory, registers, tiles
from mmaviz.figure.panels.arrivals import arrivals_panel
from mmaviz.figure.panels.matrix import CELL, HEADER, matrix_panel
from mmaviz.figure.shapes import Font, Text
from mmaviz.layout.fragment import WARP
from mmaviz.machine.trace import Excerpt, LaneStep

_WIDTH, _HEIGHT = 640, 420


def arrange_lanes(step: LaneStep, context: Context, shown: Collection[str], room: float) -> Panel:
    if isinstance(step, ArrivalStep):
        threads = arrivals_panel(context, step.arrivals)
        rest = context.within(max(context.height - threads.height - PANEL_GAP, context.height / 2))
        return stacked([threads, _data(step, rest, shown, room)], PANEL_GAP)
    if step.registers or step.stored or step.excerpts:
        return _data(step, context, shown, room)
    # It stands for a kernel that has not run yet.
    name = Text(_WIDTH / 2, _HEIGHT / 2, step.form.name[:70], Font(15, mono=True), context.theme.muted, "middle")
    return Panel(_WIDTH, _HEIGHT, [name])


def _data(step: LaneStep, context: Context, shown: Collection[str], room: float) -> Panel:
    share = min(room, 1500) - PANEL_GAP
    widest = share / 2 if step.excerpts else share
    held = {role: "Writes" if role[0] == "d" else "Reads" for role in sorted(step.registers)}
    panels = {"b": registers.registers_panel(context, step, held, widest)} if held and "registers" in shown else {}
    if "memory" in shown:
        panels |= {role: memory.stored_memory_panel(context, {role: each}) for role, each in step.stored.items()}
        left = max(420, share - sum(each.width for each in panels.values()))
        panels |= {role: _excerpt_panel(context, each, role, left) for role, each in step.excerpts.items()}
    return side_by_side([panels[key] for key in sorted(panels)], PANEL_GAP)


def _excerpt_panel(context: Context, excerpt: Excerpt, role: str, room: float) -> Panel:
    cells, (rows, columns) = blank_cells(excerpt.lanes.shape), excerpt.numbers
    cells["element"] = excerpt.elements
    cells["lane"] = np.where(excerpt.lanes < WARP, excerpt.lanes, -1)
    cells["piece"] = np.where(excerpt.lanes == WARP, columns * excerpt.dtype.bits // 128, -1)
    if excerpt.lanes.max() == WARP:  # counted from the box's own edge, as in shared memory
        cells["piece"][excerpt.lanes == WARP] -= cells["piece"][excerpt.lanes == WARP].min()
    with_values(cells, excerpt.patterns, excerpt.dtype)
    owner: Owner = "lane" if excerpt.lanes.max() < WARP else "element"
    axes = folded_axis(rows, CELL, context.height - HEADING_HEIGHT - HEADER), folded_axis(columns, CELL, room - 30)
    title = excerpt.title, excerpt.note
    body = matrix_panel(context, f"memory {role}", title, cells, excerpt.dtype, axes, (rows, columns), owner)
    what = f"coloured: what is {'written' if role == 'd' else 'read'}"
    return context.headed("Global memory", what, body, tiles.moving(context, owner))
