"""What the colours mean."""

import numpy as np

from mmaviz.arrays import Array, distinct, joined
from mmaviz.figure.colors import Coloring
from mmaviz.figure.context import NOTE, SUBHEADING
from mmaviz.figure.grid import Item, Panel
from mmaviz.figure.shapes import Boxes, Measure, Text
from mmaviz.figure.theme import Theme

DOT, _SWATCH = 5, 12
_PIECES = "16-byte piece of a line"


def legend_panel(
    theme: Theme, measure: Measure, coloring: Coloring, cells: list[Array], width: float, dot: str = ""
) -> Panel:
    """`dot` is what a dot on a cell means, where there are any."""
    title, entries = _entries(coloring, cells)
    items: list[Item] = [Text(0, 11, title, SUBHEADING, theme.ink)]
    x = end = indent = measure(title, SUBHEADING) + 12
    y = 0
    keys = [(colors, name, (_SWATCH if len(colors) == 1 else 7, _SWATCH)) for colors, name in entries]
    keys = keys or [(np.zeros(0, int), "does not apply to this step", (0, 0))]
    for colors, name, (across, down) in keys + [(np.array([theme.bad]), dot, (DOT, DOT))] * bool(dot):
        needed = len(colors) * across + 5 + measure(name, NOTE)
        if x + needed > width:
            x, y = indent, y + 18
        rects = np.array([(x + at * across, y + 7 - down // 2, across, down) for at in range(len(colors))])
        items += [Boxes(rects, colors)] * bool(len(colors))
        items.append(Text(x + len(colors) * across + 5, y + 11, name, NOTE, theme.muted))
        x, end = x + needed + 14, max(end, x + needed)
    return Panel(end, y + 14, items)


def _entries(coloring: Coloring, cells: list[Array]) -> tuple[str, list[tuple[Array, str]]]:
    """With their title. Where no lane holds anything, the modes for lanes show only pieces of memory."""
    entries = coloring.legend(cells)
    if entries and coloring.mode in ("lane", "warp", "register") and all(each["lane"].max() < 0 for each in cells):
        pieces = distinct(joined(each["piece"][each["piece"] >= 0] for each in cells))
        return _PIECES, [(color[None], str(piece)) for color, piece in zip(entries[-1][0], pieces, strict=False)]
    return _PIECES if coloring.mode == "piece" else coloring.mode.capitalize(), entries
