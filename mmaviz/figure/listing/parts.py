"""What the pictures of a listing are built from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mmaviz.arrays import Array
from mmaviz.figure.cells import blank_cells
from mmaviz.figure.context import HEADING_HEIGHT, NOTE, Context
from mmaviz.figure.grid import Axis, Grid, Item, Panel
from mmaviz.figure.labels import Level
from mmaviz.figure.shapes import MONO_ADVANCE, Boxes, Font, Text
from mmaviz.figure.theme import Theme, blend
from mmaviz.isa.types import TYPES
from mmaviz.sass.instruction import Instruction

ROW, TOP = 20, 18
CODE, SMALL = Font(12.5, mono=True), Font(11.5)
_LONGEST = 64
_CAUSES = {"scoreboard": 1, "dependence": 5, "unit busy": 4, "memory queue": 6}


class Cell(NamedTuple):
    row: int
    column: int
    element: int
    label: str
    color: int
    beat: int
    """In which it arrives."""


def code(instruction: Instruction) -> str:
    return instruction.text if len(instruction.text) <= _LONGEST else f"{instruction.text[: _LONGEST - 1]}…"


def code_width(texts: Sequence[str], font: Font = CODE) -> float:
    return max(map(len, texts), default=0) * font.size * MONO_ADVANCE + 16


def room_for_rows(context: Context) -> float:
    """Between the heading and the key."""
    return max(8 * ROW, context.height - HEADING_HEIGHT - TOP - 4)


def baseline(top: float) -> float:
    return top + ROW / 2 + 4


def cause_color(theme: Theme, cause: str) -> int:
    if cause in _CAUSES:
        return int(theme.shades[_CAUSES[cause], 2])
    return theme.bad if cause == "bank conflict" else int(blend(theme.muted, theme.paper, 0.55))


def wash(theme: Theme, color: int, top: float, width: float, height: float = ROW, left: float = 0) -> Boxes:
    return Boxes(np.array([[left, top, width, height - 1]]), np.array([blend(color, theme.paper, 0.88)]))


def labelled(place: str, rows: Axis, columns: Axis, filled: Sequence[Cell], blank: int) -> Grid:
    """A cell's `wavefront` holds its beat, and its `pattern` the index of its label."""
    cells = blank_cells((len(rows.starts), len(columns.starts)))
    colors, labels = np.full(cells.shape, blank), ["", *(each.label for each in filled)]
    for number, (row, column, element, _, color, beat) in enumerate(filled, 1):
        cell = cells[row, column : column + 1]
        cell["element"], cell["pattern"], cell["wavefront"], colors[row, column] = element, number, beat, color

    def texts(first: Array, last: Array) -> list[str]:
        return [labels[each] for each in first["pattern"].tolist()]

    return Grid(place, rows, columns, cells, TYPES["u8"], (Level(1, 1, max(1, *map(len, labels)), texts),), colors)


def column_heads(theme: Theme, heads: Sequence[tuple[float, str]]) -> list[Item]:
    return [Text(x, TOP - 6, text, SMALL, theme.muted) for x, text in heads]


def key(context: Context, entries: Sequence[tuple[int, str]]) -> Panel:
    items: list[Item] = []
    x = 0.0
    for color, name in entries:
        items += [
            Boxes(np.array([[x, 1, 12, 12]]), np.array([color])),
            Text(x + 17, 11, name, NOTE, context.theme.muted),
        ]
        x += context.measure(name, NOTE) + 33
    return Panel(x, 14, items)
