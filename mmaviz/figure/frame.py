"""One moment of a sheet: which cells are lit, what is outlined and what is in flight."""

from itertools import product
from math import ceil

import numpy as np
from msgspec import Struct, field

from mmaviz.arrays import Array
from mmaviz.figure.grid import Grid
from mmaviz.figure.highlight import Highlight
from mmaviz.figure.sheet import Sheet
from mmaviz.figure.story import EMPTY, FADED, LIT, Story, Timing
from mmaviz.layout.fragment import WARP

_MOST_OUTLINES = 96
_MOST_TRAILS = 32


class Flight(Struct, frozen=True):
    """Cells of a grid, on their way there or passing over others."""

    grid: Grid
    rows: Array
    columns: Array
    rects: Array
    trails: Array | None = None
    """[n, point, 2], for every `len(rows) / n`-th cell."""


class Frame(Struct):
    states: dict[Grid, Array]
    outlines: list[Array] = field(default_factory=list)
    flights: list[Flight] = field(default_factory=list)
    glows: list[tuple[Array, float]] = field(default_factory=list)
    """Rectangles washed with the accent colour, and how strongly."""


def beat_at(time: float | None, story: Story) -> int | None:
    """The beat that is running or has just ended; None when the step is at rest."""
    return None if time is None else min(max(0, ceil(time) - 1), len(story.captions) - 1)


def beat_seconds(beats: float) -> float:
    """How long each of a step's beats plays: the more there are, the brisker."""
    return min(max(12 / beats, 0.4), 1.0)


def caption_at(time: float | None, story: Story) -> str:
    beat = beat_at(time, story)
    return story.summary if beat is None else story.captions[beat]


class Animation:
    """Plays a story on a sheet. Time counts beats."""

    def __init__(self, sheet: Sheet, story: Story) -> None:
        self.sheet, self.story = sheet, story
        self._timings: dict[Grid, Timing] = {}
        self._routes: dict[tuple[Grid, int], tuple[Array, Array, Array]] = {}

    def frame(self, time: float | None, highlight: Highlight | None = None) -> Frame:
        frame = Frame({grid: np.full(grid.cells.shape, LIT, np.int8) for grid in self.sheet.grids})
        beat = beat_at(time, self.story)
        if time is not None and beat is not None:
            self._advance(frame, beat, min(1.0, time - beat))
        if highlight:
            _apply(frame, highlight)
        return frame

    def _advance(self, frame: Frame, beat: int, progress: float) -> None:
        for grid, state in frame.states.items():
            if grid not in self._timings:
                self._timings[grid] = self.story.timing(grid)
            timing = self._timings[grid]
            arrived = progress >= 1 or (progress > 0 and timing.source is None)
            state[timing.beats >= beat + arrived] = timing.waiting
            if timing.outlined and progress > 0:
                frame.outlines.append(grid.cover(timing.beats == beat))
            if timing.source and 0 < progress < 1:
                frame.flights += self._flights(grid, timing, beat, progress)
        if beat in self.story.sweeps:
            self._sweep(frame, beat, progress)

    def _flights(self, grid: Grid, timing: Timing, beat: int, progress: float) -> list[Flight]:
        if (grid, beat) not in self._routes:
            rows, columns = np.nonzero((timing.beats == beat) & (grid.cells["element"] >= 0))
            origins = np.full((len(rows), 4), np.nan)
            sources = [each for each in self.sheet.grids if each.place == timing.source]
            # Of several copies in registers, the nearest flies: the lane's own, else the warp's.
            for group, source in product(
                (1 << 14, WARP, 1) if str(timing.source).startswith("reg") else (1 << 14,), sources
            ):
                wanted = _nearness(grid.cells[rows, columns], group)
                known, first = np.unique(_nearness(source.cells, group), return_index=True)
                at = np.searchsorted(known, wanted).clip(max=len(known) - 1)
                found = known[at] == wanted
                origins[found] = source.rects(*np.divmod(first[at[found]], source.cells.shape[1]))
            flying = ~np.isnan(origins[:, 0])
            self._routes[grid, beat] = rows[flying], columns[flying], origins[flying]
        rows, columns, origins = self._routes[grid, beat]
        if not len(rows):
            return []
        ends = grid.rects(rows, columns)
        stride = -(-len(rows) // _MOST_TRAILS)
        way = _along(origins[::stride, None], ends[::stride, None], np.linspace(0, _eased(progress), 12)[:, None])
        return [
            Flight(
                grid, rows, columns, _along(origins, ends, np.array(_eased(progress))), way[..., :2] + way[..., 2:] / 2
            )
        ]

    def _sweep(self, frame: Frame, beat: int, progress: float) -> None:
        """A's columns cross D as B's rows go down it, and D fills as the sum grows."""
        k, order = self.story.sweeps[beat], sorted(self.story.sweeps)
        results = [grid for grid in self.sheet.grids if grid.place == "tile d"]
        spotlit = np.zeros(self.sheet.trace.matrices.size + 1, bool)
        for place, axis in (("tile a", 0), ("tile b", 1)):
            for grid, result in zip((each for each in self.sheet.grids if each.place == place), results, strict=False):
                mask: Array = np.zeros(grid.cells.shape, bool)
                mask[(k, slice(None)) if axis else (slice(None), k)] = True
                spotlit[grid.cells["element"][mask]] = True
                frame.outlines.append(grid.cover(mask))
                if 0 < progress < 1:
                    rows, columns = np.nonzero(mask)
                    rects = grid.rects(rows, columns)
                    far = (result.rows if axis else result.columns).end - (rects[:, axis] + rects[:, axis + 2]).max()
                    rects[:, axis] += far * _eased(progress)
                    frame.flights.append(Flight(grid, rows, columns, rects))
        spotlit[-1] = False
        for grid, state in frame.states.items():
            state[(state == LIT) & ~spotlit[grid.elements]] = FADED
        done = (order.index(beat) + progress) / len(order)
        frame.glows += [(grid.cover(np.ones(grid.cells.shape, bool)), 0.4 * done) for grid in results]


def _nearness(cells: Array, group: int) -> Array:
    """Equal for copies of one element within a group of that many lanes."""
    return np.asarray(cells["element"].astype(np.int64) << 14 | cells["lane"].clip(0) // group)


def _eased(progress: float) -> float:
    return progress * progress * (3 - 2 * progress)


def _along(origins: Array, ends: Array, part: Array) -> Array:
    """Rectangles that far along their paths, which level out as they arrive."""
    rise = 1 - (1 - part) ** 2
    return np.asarray(origins + (ends - origins) * np.where([False, True, False, True], rise, part))


def _apply(frame: Frame, highlight: Highlight) -> None:
    outlines = []
    for grid, state in frame.states.items():
        present = state != EMPTY
        np.copyto(state, FADED, where=present)
        np.copyto(state, LIT, where=present & highlight.lit[grid])
        outlines.append(grid.cover(highlight.chosen[grid]))
    if sum(map(len, outlines)) <= _MOST_OUTLINES:
        frame.outlines += outlines
    for grid, lit in highlight.lit.items():
        if (
            grid.place.startswith("registers")
            and len(lit) == WARP
            and (lanes := np.flatnonzero(lit.any(axis=1))).size < len(lit)
        ):
            first = next(
                each
                for each in frame.states
                if each.place.startswith("registers") and each.cells[0, 0]["lane"] == grid.cells[0, 0]["lane"]
            )
            marks = first.rects(lanes, np.zeros_like(lanes))
            marks[:, 0], marks[:, 2] = marks[:, 0] - 4, 2.5
            frame.glows.append((marks, 1.0))
