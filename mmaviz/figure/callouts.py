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

    def shapes(self, sheet: Sheet, camera: Camera, corner: tuple[int, int] = (0, 0)) -> Iterator[Shape]:
        """Under the camera's viewport, which starts at `corner`. A card whose target is out of sight has no leader."""
        if self._spots[0] is not sheet:
            self._spots = sheet, [spot_rects(sheet, each.select) for each in self.callouts]
        theme, top = sheet.theme, corner[1] + round(camera.height) + self.above
        targets = [_in_sight(panels, camera) + np.array([*corner, 0, 0]) for panels in self._spots[1]]
        anchors: list[tuple[int, int]] = []
        for rects in targets:
            anchors.append(_anchor(rects, [x for x, _ in anchors]) if len(rects) else (self.width, -1))
        order = sorted(range(len(anchors)), key=lambda at: (anchors[at][0], -anchors[at][1]))
        for rank, (at, left) in enumerate(zip(order, self._lefts(order, anchors), strict=True)):
            card = np.array([[left, top, self.widths[at], len(self.lines[at]) * self.leading + 2 * _PADDING]])
            if len(targets[at]):
                x, y = anchors[at]
                entry = min(max(x, left + _PADDING), left + self.widths[at] - _PADDING)
                # Leaders that run the same way turn at different heights, the outermost first.
                turn = top - 4 - _JOG * (len(order) - rank if entry < x else rank + 1)
                bars = [
                    (x - 1, y, 2, turn - y),
                    (min(x, entry) - 1, turn, abs(x - entry) + 2, 2),
                    (entry - 1, turn, 2, top - turn),
                ]
                yield Boxes(np.array(bars), np.full(3, theme.accent))
                yield Outlines(targets[at] + np.array([-1, -1, 1, 1]), theme.accent, 2)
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


def _in_sight(panels: list[Array], camera: Camera) -> Array:
    for rects in panels:
        seen = cut_rects(camera.rects(rects), np.array([camera.width, camera.height]))[0]
        if len(seen) > _MOST_RINGS:
            start, end = seen[:, :2].min(axis=0), (seen[:, :2] + seen[:, 2:]).max(axis=0)
            return np.array([[*start, *(end - start)]])
        if len(seen):
            return seen
    return np.empty((0, 4))


def _anchor(rects: Array, taken: list[int]) -> tuple[int, int]:
    """A lowest corner: from there a leader runs down a seam between cells, not through their labels."""
    x, y, width, height = rects[np.lexsort((rects[:, 0], -rects[:, 1] - rects[:, 3]))[0]].tolist()
    if any(abs(x - other) < 4 for other in taken):
        x += width
    return max(1, round(x)), round(y + height)
