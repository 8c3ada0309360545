"""An exported zoom: only the cells that it names, whole, under their own heading, legend and axes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from mmaviz.arrays import Array
from mmaviz.figure.clip import framed
from mmaviz.figure.context import HEADING, NOTE, SUBHEADING
from mmaviz.figure.draw import Camera, moving_shapes, still_shapes, subtitle_text
from mmaviz.figure.frame import Frame
from mmaviz.figure.grid import Axis, Grid, Subtitle, Ticks
from mmaviz.figure.panels.legend import legend_panel
from mmaviz.figure.shapes import MONO_ADVANCE, Boxes, Labels, Measure, Outlines, Shape, Text
from mmaviz.figure.sheet import Sheet
from mmaviz.figure.spots import panel_of, spot_masks
from mmaviz.figure.wrap import wrapped
from mmaviz.scene.schema import View
from mmaviz.scene.spots import zoom_texts

_GUTTER, _TALLEST, _CELL_PIXELS, _TICK, _LINE = 48, 640, 72, 13, 18
_TICK_REACH = 24


class _Part(NamedTuple):
    grid: Grid
    cells: Array
    rect: Array


class Closeup:
    def __init__(self, sheet: Sheet, view: View, measure: Measure) -> None:
        self.sheet, self.measure = sheet, measure
        found = {text: masks[0] for text in zoom_texts(view) if (masks := spot_masks(sheet, text))}
        self.title = ", ".join(found)
        self.parts: list[_Part] = []
        self.windows: list[Array] = []
        """Where each part lies in the camera's viewport."""
        self._around: list[Shape] = []
        if not found:
            return
        start, end = _bounds([grid.cover(mask) for masks in found.values() for grid, mask in masks.items()])
        for grid in dict.fromkeys(grid for masks in found.values() for grid in masks):
            rows, columns = _between(grid.rows, start[1], end[1]), _between(grid.columns, start[0], end[0])
            rect = grid.rects(rows[:1], columns[:1], rows[-1:], columns[-1:])
            self.parts.append(_Part(grid, grid.cells[np.ix_(rows, columns)], rect))
        self._start, end = _bounds([part.rect for part in self.parts])
        self._size = end - self._start
        self._closest = min(_TALLEST / self._size[1], _CELL_PIXELS / min(part.grid.rows.size for part in self.parts))

    @property
    def width(self) -> float:
        """That it would fill."""
        return float(self._size[0] * self._closest + _GUTTER)

    def place(self, width: int, ratio: float) -> Camera:
        scale = float(min(self._closest, max(width - _GUTTER, 1) / self._size[0]))
        left = round((width + _GUTTER - self._size[0] * scale) / 2)
        camera = Camera(scale, left - self._start[0] * scale, 0, width, 0, ratio)
        axes = [self._rulers(part.grid) for part in self.parts]
        named = len(self.parts) > 1
        top = self._head(camera) + 14 + _LINE * (max(map(len, axes)) + named)
        camera = replace(camera, y=top - self._start[1] * scale, height=round(top + self._size[1] * scale) + 2)
        self.windows = [np.rint(camera.rects(part.rect)[0]) for part in self.parts]
        for part, rulers, window in zip(self.parts, axes, self.windows, strict=True):
            x, y = window[:2].tolist()
            for line, ticks in enumerate(rulers):
                self._label(ticks, camera, window, y - 11 - _LINE * line)
            if any("bank 0" in ticks.selects for ticks in rulers):
                self._around.append(Text(x - 7, y - 7, "bank", NOTE, self.sheet.theme.muted, "end"))
            # Vectors of registers share their lanes, which the first of them shows.
            crowded = any(x - _GUTTER < at + across <= x and up == y for at, up, across, _ in self.windows)
            if not crowded and (beside := self._row_ticks(part.grid)):
                self._label(beside, camera, window, x - 7)
            if named:
                kind, _, role = part.grid.place.partition(" ")
                name = role.upper() if kind == "tile" and role else f"{kind.capitalize()} {role.upper()}"
                self._around.append(Text(x, y - 8 - _LINE * len(rulers), name, SUBHEADING, self.sheet.theme.ink))
        return camera

    def shapes(self, camera: Camera, frame: Frame) -> Iterator[Shape]:
        marks = [item for item in self.sheet.items if isinstance(item, Boxes | Outlines)]
        for part, window in zip(self.parts, self.windows, strict=True):
            x, y, width, height = map(int, window)
            own = replace(camera, x=camera.x - x, y=camera.y - y, width=width, height=height)
            still = still_shapes(replace(self.sheet, items=[part.grid, *marks]), own, frame.states)
            yield from framed([*still, *moving_shapes(self.sheet, own, frame)], (x, y, width, height), self.measure)
        yield from self._around

    def _head(self, camera: Camera) -> int:
        """Sets the heading and the legend, above the cells so that no leader crosses them. Returns their height."""
        sheet, theme, first = self.sheet, self.sheet.theme, self.sheet.items[0]
        side = f"{first.text} · " if isinstance(first, Text) and first.color == theme.accent else ""
        notes = ["Part of the " + " and the ".join(dict.fromkeys(panel_of(part.grid) for part in self.parts))]
        for item in sheet.items:
            if isinstance(item, Subtitle) and any(grid.cells is self.parts[0].grid.cells for grid in item.grids):
                bare = Subtitle(item.text._replace(text=""), item.meaning, [self.parts[0].grid])
                notes.append(subtitle_text(bare, camera).text)
        self._around, y = [], 0
        lines = (side + self.title, HEADING, theme.ink), (" · ".join(filter(None, notes)), NOTE, theme.muted)
        for text, font, color in lines:
            for line in wrapped(text, font, camera.width, self.measure):
                y += _LINE
                self._around.append(Text(0, y, line, font, color))
        legend = legend_panel(theme, self.measure, sheet.coloring, [part.cells for part in self.parts], camera.width)
        self._around += [item for item in legend.at(0, y + 10) if isinstance(item, Text | Boxes)]
        return round(y + 10 + legend.height)

    def _rulers(self, grid: Grid) -> list[Ticks]:
        """The lines of labels above a grid, the nearest first."""
        own = [
            item
            for item in self.sheet.items
            if isinstance(item, Ticks)
            and item.anchor == "middle"
            and 0 < grid.rows.starts[0] - item.points[0, 1] <= _TICK_REACH
            and grid.columns.index(item.points[0, 0]) is not None
        ]
        return sorted(own, key=lambda ticks: -ticks.points[0, 1])

    def _row_ticks(self, grid: Grid) -> Ticks | None:
        """The nearest on the left; the banks have theirs on the right."""
        sign = -1 if grid.place == "banks" else 1
        own = [
            item
            for item in self.sheet.items
            if isinstance(item, Ticks)
            and item.vertical
            and not item.strong
            and sign * (grid.columns.starts[0] - item.points[0, 0]) > 0
            and len(item.points) == len(grid.cells)
            and np.allclose(item.points[:, 1], grid.rows.centers)
        ]
        return max(own, key=lambda ticks: sign * ticks.points[0, 0], default=None)

    def _label(self, ticks: Ticks, camera: Camera, window: Array, across: float) -> None:
        along, pitch = int(ticks.vertical), ticks.pitch * camera.scale
        points, low, high = camera.points(ticks.points), window[along], window[along] + window[along + 2]
        first, last = ((points[:, along] + half).clip(low, high) for half in (-pitch / 2, pitch / 2))
        points[:, along], points[:, 1 - along] = (first + last) / 2, across
        needed = _TICK + 1 if ticks.vertical else max(map(len, ticks.texts)) * MONO_ADVANCE * _TICK + 4
        kept = np.flatnonzero(last - first > min(1.5, pitch / 2))[:: 1 << int(np.ceil(np.log2(max(1, needed / pitch))))]
        color = self.sheet.theme.ink if ticks.strong else self.sheet.theme.muted
        self._around.append(Labels(points[kept], [ticks.texts[at] for at in kept.tolist()], _TICK, color, ticks.anchor))


def _bounds(rects: list[Array]) -> tuple[Array, Array]:
    every = np.concatenate(rects)
    return every[:, :2].min(axis=0), (every[:, :2] + every[:, 2:]).max(axis=0)


def _between(axis: Axis, start: float, end: float) -> Array:
    return np.flatnonzero((axis.centers > start) & (axis.centers < end))
