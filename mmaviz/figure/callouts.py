"""Call-outs: cards in a band of their own under the picture, so that they cover nothing, each led to its target."""

from collections.abc import Iterator, Sequence

import numpy as np

from mmaviz.arrays import Array
from mmaviz.figure.clip import cut_rects
from mmaviz.figure.draw import Camera
from mmaviz.figure.shapes import Boxes, Font, Measure, Outlines, Shape, Text
from mmaviz.figure.sheet import Sheet
from mmaviz.figure.spots import spot_rects
from mmaviz.figure.theme import blend
from mmaviz.figure.wrap import wrapped
from mmaviz.scene.schema import Callout

_WIDEST_EMS, _EDGE, _GAP, _PADDING, _JOG = 26, 24, 12, 9, 5
_MOST_RINGS = 32
_CLEAR = 5
_DOT = np.array([(-1, -4, 3, 9), (-3, -3, 7, 7), (-4, -1, 9, 3)])
"""Round enough, and needs no shape of its own in every back end."""


class Band:
    """Its height depends on the texts alone, so that room can be left before the picture is placed."""

    def __init__(
        self, callouts: Sequence[Callout], width: int, measure: Measure, size: float = 14, tallest: float = np.inf
    ) -> None:
        self.callouts, self.width, self.font, self.leading = callouts, width, Font(size), round(size * 1.4)
        self.above = 10 + _JOG * len(callouts)
        room = min(_WIDEST_EMS * size, (width - 2 * _EDGE + _GAP) // len(callouts) - _GAP) - 2 * _PADDING
        most = max(1, int(min(200, (tallest - self.above - 2 * _PADDING) / self.leading)))
        self.lines = [wrapped(each.text, self.font, room, measure) or [""] for each in callouts]
        for lines in self.lines:
            if len(lines) > most:
                lines[most - 1 :] = [lines[most - 1][:-2] + "…"]
        self.widths = [round(max(measure(line, self.font) for line in lines)) + 2 * _PADDING for lines in self.lines]
        self.height = self.above + max(map(len, self.lines)) * self.leading + 2 * _PADDING + 4
        self._spots: tuple[Sheet | None, list[list[Array]]] = None, []

    def shapes(
        self, sheet: Sheet, camera: Camera, corner: tuple[int, int] = (0, 0), windows: Sequence[Array] = ()
    ) -> Iterator[Shape]:
        """Under the camera's viewport, which starts at `corner` and shows cells only in the `windows`, if any.

        A card whose target is out of sight has no leader.
        """
        if self._spots[0] is not sheet:
            self._spots = sheet, [spot_rects(sheet, each.select) for each in self.callouts]
        theme, top = sheet.theme, corner[1] + round(camera.height) + self.above
        windows = windows or [np.array([0, 0, camera.width, camera.height])]
        targets = [_in_sight(panels, camera, windows) + np.array([*corner, 0, 0]) for panels in self._spots[1]]
        rings = np.concatenate(targets)
        anchors: list[tuple[int, int]] = []
        for rects in targets:
            taken = [x for x, _ in anchors]
            anchors.append(_anchor(rects, sheet, camera, corner, rings, taken) if len(rects) else (self.width, -1))
        order = sorted(range(len(anchors)), key=lambda at: (anchors[at][0], -anchors[at][1]))
        for rank, (at, left) in enumerate(zip(order, self._lefts(order, anchors), strict=True)):
            card = np.array([[left, top, self.widths[at], len(self.lines[at]) * self.leading + 2 * _PADDING]])
            if len(targets[at]):
                x, y = anchors[at]
                entry = min(max(x, left + _PADDING), left + self.widths[at] - _PADDING)
                # Leaders that run the same way turn at different heights, the outermost first.
                turn = top - 4 - _JOG * (len(order) - rank if entry < x else rank + 1)
                bars = [
                    (x, y, 1, turn - y),
                    (min(x, entry), turn, abs(x - entry) + 1, 1),
                    (entry, turn + 1, 1, top - turn - 1),
                ]
                yield Boxes(np.array(bars), np.full(3, theme.accent), 0.7)
                yield Outlines(targets[at] + np.array([-1, -1, 1, 1]), theme.accent, 2)
                yield Boxes(_DOT + np.array([x, y, 0, 0]), np.full(len(_DOT), theme.accent))
            yield Boxes(card, blend(np.array([theme.accent]), theme.paper, 0.9))
            yield Outlines(card, theme.accent, 1)
            for row, line in enumerate(self.lines[at]):
                yield Text(left + _PADDING, top + _PADDING + (row + 0.74) * self.leading, line, self.font, theme.ink)

    def _lefts(self, order: list[int], anchors: list[tuple[int, int]]) -> list[int]:
        """Each card under its target, as far as its neighbours and the edges allow."""
        lefts, free = [], _EDGE
        for at in order:
            lefts.append(max(free, anchors[at][0] - self.widths[at] // 2))
            free = lefts[-1] + self.widths[at] + _GAP
        free = self.width - _EDGE + _GAP
        for rank in reversed(range(len(order))):
            free = lefts[rank] = min(lefts[rank], free - _GAP - self.widths[order[rank]])
        return lefts


def _in_sight(panels: list[Array], camera: Camera, windows: Sequence[Array]) -> Array:
    for rects in panels:
        shifts = [(np.array([*window[:2], 0, 0]), window[2:]) for window in windows]
        seen = np.concatenate([cut_rects(camera.rects(rects) - by, size)[0] + by for by, size in shifts])
        if len(seen) > _MOST_RINGS:
            start, end = seen[:, :2].min(axis=0), (seen[:, :2] + seen[:, 2:]).max(axis=0)
            return np.array([[*start, *(end - start)]])
        if len(seen):
            return seen
    return np.empty((0, 4))


def _anchor(
    rects: Array, sheet: Sheet, camera: Camera, corner: tuple[int, int], rings: Array, taken: list[int]
) -> tuple[int, int]:
    """On the lowest edge, clear of the sides of rings and of other leaders; at a seam, where it crosses no label."""
    x, y, width, height = rects[np.lexsort((rects[:, 0], -rects[:, 1] - rects[:, 3]))[0]].tolist()
    inset = min(_CLEAR, width / 2)
    places = np.arange(x + inset, x + width - inset + 0.5)
    if cell := sheet.cell_at(*camera.to_sheet(x + inset - corner[0], y + height / 2 - corner[1])):
        seams = cell[0].columns.starts * camera.scale + camera.x + corner[0] - 1
        seams = seams[(seams >= x + inset) & (seams <= x + width - inset)]
        places = np.concatenate([seams[np.argsort(abs(seams - x - width / 2))], places])
    below = rings[rings[:, 1] + rings[:, 3] >= y + height]
    sides = np.concatenate([below[:, 0], below[:, 0] + below[:, 2]])
    room = abs(places[:, None] - sides).min(axis=1).clip(0, _CLEAR)
    apart = abs(places[:, None] - np.array(taken)).min(axis=1, initial=2 * _CLEAR)
    best = round(places[np.argmax(room + 2 * apart)])
    # A ring too narrow for two leaders gives the second its side.
    while any(abs(best - other) < 3 for other in taken):
        best += 1
    return best, round(y + height)
