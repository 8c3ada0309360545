"""What the colours mean."""

import numpy as np

from mmaviz.arrays import Array
from mmaviz.figure.colors import Coloring
from mmaviz.figure.context import NOTE, SUBHEADING
from mmaviz.figure.grid import Item, Panel
from mmaviz.figure.shapes import Boxes, Measure, Text
from mmaviz.figure.theme import Theme

_SWATCH = 12


def legend_panel(theme: Theme, measure: Measure, coloring: Coloring, cells: list[Array], width: float) -> Panel:
    title = "16-byte piece of a line" if coloring.mode == "piece" else coloring.mode.capitalize()
    items: list[Item] = [Text(0, 11, title, SUBHEADING, theme.ink)]
    x = indent = measure(title, SUBHEADING) + 12
    y = 0
    entries = coloring.legend(cells)
    if not entries:
        items.append(Text(x, 11, "does not apply to this step", NOTE, theme.muted))
    for colors, name in entries:
        swatch = _SWATCH if len(colors) == 1 else 7
        needed = len(colors) * swatch + 5 + measure(name, NOTE)
        if x + needed > width:
            x, y = indent, y + 18
        rects = np.array([(x + at * swatch, y + 1, swatch, _SWATCH) for at in range(len(colors))])
        items += [Boxes(rects, colors), Text(x + len(colors) * swatch + 5, y + 11, name, NOTE, theme.muted)]
        x += needed + 14
    return Panel(width, y + 14, items)
