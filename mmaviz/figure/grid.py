"""The parts that panels are built from, in design units: one unit is a pixel of an export at its natural size."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from mmaviz.arrays import Array, places
from mmaviz.figure.labels import Level
from mmaviz.figure.shapes import MONO_ADVANCE, Anchor, Boxes, Outlines, Text, Trails
from mmaviz.isa.types import ElementType

LABEL_SIZE = 11


def label_width(chars: int) -> float:
    """Of a cell in which so many characters stay legible when the picture is scaled down to fit a small window."""
    return chars * LABEL_SIZE * MONO_ADVANCE + 6


class Axis(Struct, frozen=True, eq=False):
    """Where the rows or the columns of a grid lie."""

    starts: Array
    size: float
    groups: tuple[int, ...] = ()
    """Counts of cells that are set apart by a seam when single cells are too small for one."""

    @classmethod
    def regular(cls, cells: int, size: float, every: int = 0, gap: float = 3, groups: tuple[int, ...] = ()) -> Self:
        at = np.arange(cells)
        return cls(at * float(size) + (at // every * gap if every else 0), size, groups)

    @property
    def end(self) -> float:
        return float(self.starts[-1] + self.size)

    @property
    def centers(self) -> Array:
        return self.starts + self.size / 2

    def moved(self, by: float) -> Self:
        return replace(self, starts=self.starts + by)

    def index(self, position: float) -> int | None:
        """Gaps count with the cell before them, so that a pointer never falls between two."""
        at = int(np.searchsorted(self.starts, position, side="right")) - 1
        return at if at >= 0 and position < self.end else None


class Grid(Struct, frozen=True, eq=False, dict=True):
    place: str
    """What it shows, such as "memory" or "registers a". Animations are planned between places."""
    rows: Axis
    columns: Axis
    cells: Array
    dtype: ElementType
    levels: tuple[Level, ...]
    colors: Array | None = None
    """Its own, where no colour mode applies."""

    @cached_property
    def elements(self) -> Array:
        """Of the cells, in the form that indexes fastest."""
        return self.cells["element"].astype(np.intp)

    def moved(self, dx: float, dy: float) -> Self:
        return replace(self, rows=self.rows.moved(dy), columns=self.columns.moved(dx))

    def rects(
        self, rows: Array, columns: Array, last_rows: Array | None = None, last_columns: Array | None = None
    ) -> Array:
        """[n, 4]: of single cells, or from each cell to a last one."""
        x, y = self.columns.starts[columns], self.rows.starts[rows]
        right = (x if last_columns is None else self.columns.starts[last_columns]) + self.columns.size
        bottom = (y if last_rows is None else self.rows.starts[last_rows]) + self.rows.size
        rects = np.empty((*x.shape, 4))
        rects[..., 0], rects[..., 1], rects[..., 2], rects[..., 3] = x, y, right - x, bottom - y
        return rects

    def cover(self, mask: Array) -> Array:
        """[n, 4]: few rectangles that cover exactly the masked cells."""
        if not mask.any():
            return np.empty((0, 4))
        edges = np.zeros((len(mask), mask.shape[1] + 2), bool)
        edges[:, 1:-1] = mask
        rows, columns = places(edges[:, 1:] != edges[:, :-1])
        rows, first, last = rows[::2], columns[::2], columns[1::2] - 1
        order = np.lexsort((rows, last, first))
        rows, first, last = rows[order], first[order], last[order]
        breaks = np.ones(len(rows) + 1, bool)
        breaks[1:-1] = (first[1:] != first[:-1]) | (last[1:] != last[:-1]) | (rows[1:] != rows[:-1] + 1)
        opens, closes = breaks[:-1], breaks[1:]
        return self.rects(rows[opens], first[opens], rows[closes], last[opens])


class Ticks(Struct, frozen=True, eq=False):
    """Labels along an axis. Where they would collide, every second, fourth, ... is shown."""

    points: Array
    texts: Sequence[str]
    pitch: float
    vertical: bool = False
    anchor: Anchor = "middle"
    selects: Sequence[str] = ()
    """What a click on each selects."""
    strong: bool = False

    @classmethod
    def above(
        cls, columns: Axis, y: float, texts: Sequence[str], selects: Sequence[str] = (), strong: bool = False
    ) -> Self:
        points = np.stack(np.broadcast_arrays(columns.centers, y), axis=-1)
        return cls(points, texts, columns.size, selects=selects, strong=strong)

    @classmethod
    def beside(cls, rows: Axis, x: float, texts: Sequence[str], selects: Sequence[str] = ()) -> Self:
        return cls(np.stack(np.broadcast_arrays(x, rows.centers), axis=-1), texts, rows.size, True, "end", selects)

    def moved(self, dx: float, dy: float) -> Self:
        return replace(self, points=self.points + np.array([dx, dy]))

    def index(self, x: float, y: float) -> int | None:
        reach = (28, self.pitch / 2) if self.vertical else (self.pitch / 2, 7)
        middles = self.points - np.array([14 * self.vertical, 0])
        near = np.flatnonzero(
            (np.abs(middles - np.array([x, y])) <= np.array([reach[0] / (1 + self.vertical), reach[1]])).all(axis=1)
        )
        return int(near[0]) if len(near) else None


class Subtitle(Struct, frozen=True, eq=False):
    """A panel's note. Its last clause explains the labels, and so depends on which of them the zoom shows."""

    text: Text
    """Without that clause."""
    meaning: str
    grids: Sequence[Grid]
    """Only their levels and the size of their cells count, so they need not move with it."""

    def moved(self, dx: float, dy: float) -> Self:
        return replace(self, text=self.text._replace(x=self.text.x + dx, y=self.text.y + dy))


type Item = Grid | Ticks | Text | Subtitle | Boxes | Outlines | Trails


class Panel(Struct, frozen=True, eq=False):
    width: float = 0
    height: float = 0
    items: list[Item] = field(default_factory=list)

    def at(self, dx: float, dy: float) -> list[Item]:
        return [_moved(item, dx, dy) for item in self.items]


def _moved(item: Item, dx: float, dy: float) -> Item:
    if isinstance(item, Text):
        return item._replace(x=item.x + dx, y=item.y + dy)
    if isinstance(item, Boxes | Outlines):
        return item._replace(rects=item.rects + np.array([dx, dy, 0, 0]))
    if isinstance(item, Trails):
        return item._replace(points=item.points + np.array([dx, dy]))
    return item.moved(dx, dy)


def side_by_side(panels: Sequence[Panel], gap: float) -> Panel:
    shown = [panel for panel in panels if panel.items]
    starts = np.cumsum([0, *(panel.width + gap for panel in shown)])
    items = [item for panel, x in zip(shown, starts, strict=False) for item in panel.at(x, 0)]
    return Panel(max(0, starts[-1] - gap), max((panel.height for panel in shown), default=0), items)


def stacked(panels: Sequence[Panel], gap: float) -> Panel:
    shown = [panel for panel in panels if panel.items]
    starts = np.cumsum([0, *(panel.height + gap for panel in shown)])
    items = [item for panel, y in zip(shown, starts, strict=False) for item in panel.at(0, y)]
    return Panel(max((panel.width for panel in shown), default=0), max(0, starts[-1] - gap), items)
