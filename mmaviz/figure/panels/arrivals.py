"""The block's threads at an instruction where they meet: a row for each warp, a cell for each lane."""

import numpy as np

from mmaviz.analysis.kernel.arrivals import Arrivals
from mmaviz.figure.cells import blank_cells
from mmaviz.figure.context import HEADING_HEIGHT, NOTE, Context
from mmaviz.figure.grid import Axis, Grid, Item, Panel, Ticks, stacked
from mmaviz.figure.labels import Level
from mmaviz.figure.shapes import Font, Outlines, Text
from mmaviz.isa.types import U8
from mmaviz.layout.fragment import WARP
from mmaviz.words import numbered

_GUTTER, _CELL, _ROW, _TIGHT_ROW, _LINE, _GAP = 56, 20, 30, 14, 22, 24
_EVENT = Font(13)


def arrivals_panel(context: Context, arrivals: Arrivals) -> Panel:
    events = _events(context, arrivals) if arrivals.events else Panel()
    return stacked([_threads(context.within(context.height - events.height - _GAP), arrivals), events], _GAP)


def _threads(context: Context, arrivals: Arrivals) -> Panel:
    theme, here = context.theme, arrivals.here.reshape(-1, WARP)
    cells = blank_cells(here.shape)
    cells["lane"] = cells["supplier"] = np.where(here, np.arange(WARP), -1)
    height = min(_ROW, max(_TIGHT_ROW, (context.height - HEADING_HEIGHT) / len(here)))
    rows, columns = Axis.regular(len(here), height), Axis.regular(WARP, _CELL, every=4).moved(_GUTTER)
    numbers = Level(1, 1, 2, lambda first, _: [str(lane) * (lane >= 0) for lane in first["lane"].tolist()])
    grid = Grid("threads", rows, columns, cells, U8, (numbers,))
    items: list[Item] = [grid, Ticks.beside(rows, _GUTTER - 6, [f"warp {warp}" for warp in range(len(here))])]
    ringed = (arrivals.awaited | arrivals.refused).reshape(here.shape)
    items += [Outlines(grid.cover(ringed), theme.bad, 2)] * bool(ringed.any())
    # Where the lanes of a warp are in several places, the words need more room than a row has beside it.
    below: list[Panel] = []
    for warp, y in enumerate(rows.centers.tolist()):
        where, color = _whereabouts(arrivals, warp), theme.bad if ringed[warp].any() else theme.muted
        if "lane" not in where:
            items.append(Text(columns.end + 10, y + 4, where, NOTE, color))
        elif len(below) < 4:
            below.append(Panel(0, 16, [Text(_GUTTER, 12, f"Warp {warp}: {where}.", NOTE, color)]))
    texts = [item for item in (*items, *(each.items[0] for each in below)) if isinstance(item, Text)]
    width = max([columns.end, *(each.x + context.measure(each.text, NOTE) for each in texts)])
    note = (
        "coloured: the lanes at this instruction"
        + f" · ringed: {'bad addresses' if arrivals.refused.any() else 'those that it waits for'}" * bool(ringed.any())
    )
    return context.headed("Threads", note, stacked([Panel(width, rows.end, items), *below], 6))


def _whereabouts(arrivals: Arrivals, warp: int) -> str:
    own = slice(warp * WARP, (warp + 1) * WARP)
    groups = {"here": (arrivals.here & ~arrivals.refused)[own], "with a bad address": arrivals.refused[own]}
    for where, threads in arrivals.absent.items():
        groups[f"awaited, but {where}"] = (threads & arrivals.awaited)[own]
        groups[where] = (threads & ~arrivals.awaited)[own]
    found = {where: np.flatnonzero(lanes) for where, lanes in groups.items() if lanes.any()}
    if len(found) == 1:
        return next(iter(found))
    return "; ".join(f"{numbered('lane', lanes)} {where}" for where, lanes in found.items())


def _events(context: Context, arrivals: Arrivals) -> Panel:
    items: list[Item] = []
    x, theme = 0.0, context.theme
    for texts, color in zip(zip(*arrivals.events, strict=True), (theme.muted, theme.ink, theme.ink), strict=True):
        items += [Text(x, 14 + row * _LINE, text, _EVENT, color) for row, text in enumerate(texts)]
        x += max(context.measure(text, _EVENT) for text in texts) + _GAP
    body = Panel(x - _GAP, len(arrivals.events) * _LINE, items)
    return context.headed(arrivals.barrier, "its latest uses, ending with this one", body)
