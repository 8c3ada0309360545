"""Turns a sheet into shapes in pixels. Detail follows the zoom: what would not be legible is left out."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from mmaviz.arrays import Array, places
from mmaviz.figure.frame import Flight, Frame
from mmaviz.figure.grid import LABEL_SIZE, Axis, Grid, Subtitle, Ticks
from mmaviz.figure.labels import Level
from mmaviz.figure.shapes import CAP_HEIGHT, MONO_ADVANCE, Boxes, Labels, Outlines, Shape, Text, Trails
from mmaviz.figure.sheet import Sheet
from mmaviz.figure.story import EMPTY, FADED, LIT
from mmaviz.figure.theme import Theme, blend

SMALLEST_TEXT = 8
_SMALLEST_WITH_SEAM = 6.5
_MOST_FLYING_LABELS = 160
_VEILED = 1 << 24
"""Marks the colour of a faded cell where there is no paper to blend it with."""


class Camera(Struct, frozen=True):
    """pixel = design unit × scale + (x, y), in a viewport of width × height with `ratio` device pixels to each."""

    scale: float
    x: float
    y: float
    width: float
    height: float
    ratio: float = 1.0

    def snap(self, pixels: Array) -> Array:
        return np.asarray(np.rint(pixels * self.ratio) / self.ratio)

    def points(self, points: Array) -> Array:
        return np.asarray(points * self.scale + (self.x, self.y))

    def rects(self, rects: Array) -> Array:
        """On whole device pixels."""
        start, end = self.snap(self.points(rects[:, :2])), self.snap(self.points(rects[:, :2] + rects[:, 2:]))
        return np.concatenate([start, end - start], axis=1)

    def sees(self, left: float, top: float, right: float, bottom: float) -> bool:
        (first_x, first_y), (last_x, last_y) = self.to_sheet(0, 0), self.to_sheet(self.width, self.height)
        return right >= first_x and bottom >= first_y and left <= last_x and top <= last_y

    def to_sheet(self, x: float, y: float) -> tuple[float, float]:
        return (x - self.x) / self.scale, (y - self.y) / self.scale

    def text_size(self, natural: float, largest: float) -> int:
        return int(min(max(natural * self.scale + 0.3, SMALLEST_TEXT), largest))


def still_shapes(sheet: Sheet, camera: Camera, states: dict[Grid, Array] | int) -> Iterator[Shape]:
    """Headings, axes and cells, with the cells in the given states or all in one."""
    for item in sorted(sheet.items, key=lambda item: isinstance(item, Ticks)):
        if isinstance(item, Grid):
            if camera.sees(item.columns.starts[0], item.rows.starts[0], item.columns.end, item.rows.end):
                state = np.full(item.cells.shape, states, np.int8) if isinstance(states, int) else states[item]
                yield from _grid_shapes(sheet, item, camera, state)
        elif isinstance(item, Ticks):
            yield from _tick_shapes(sheet, item, camera)
        elif isinstance(item, Boxes | Outlines):
            rects = camera.rects(item.rects)
            rects[:, 2:] = rects[:, 2:].clip(1 / camera.ratio)  # a mark must not vanish between two pixels
            yield item._replace(rects=rects)
        elif isinstance(item, Trails):
            yield item._replace(points=camera.points(item.points))
        else:
            text = subtitle_text(item, camera) if isinstance(item, Subtitle) else item
            size, reach = text.font.size, text.font.size * len(text.text)
            is_seen = camera.sees(text.x - reach, text.y - size, text.x + reach, text.y + size)
            if text.text and is_seen and size * camera.scale >= SMALLEST_TEXT - 2:
                x, y = text.x * camera.scale + camera.x, text.y * camera.scale + camera.y
                yield text._replace(x=x, y=y, font=text.font._replace(size=size * camera.scale))


def subtitle_text(subtitle: Subtitle, camera: Camera) -> Text:
    said = [chosen[0].meaning for grid in subtitle.grids if (chosen := _legible_level(grid, camera))]
    meaning = subtitle.meaning if None in said else next(filter(None, said), "")
    return subtitle.text._replace(text=" · ".join(filter(None, (subtitle.text.text, meaning))))


def moving_shapes(sheet: Sheet, camera: Camera, frame: Frame) -> Iterator[Shape]:
    """What lies over the cells."""
    for rects, strength in frame.glows:
        yield Boxes(camera.rects(rects), np.full(len(rects), sheet.theme.accent), strength)
    if frame.outlines:
        yield Outlines(camera.rects(np.concatenate(frame.outlines)) - np.array([0, 0, 1, 1]), sheet.theme.ink, 2)
    for flight in frame.flights:
        yield from _flight_shapes(sheet, flight, camera)


def _spans(axis: Axis, origin: float, extent: float, camera: Camera, block: int) -> tuple[slice, Array, Array]:
    """The cells in view, with the start and the length of each in pixels."""
    edges = axis.starts * camera.scale + origin
    pixels = axis.size * camera.scale
    view = slice(int(np.searchsorted(edges, -pixels)), int(np.searchsorted(edges, extent)))
    starts, ends = camera.snap(edges[view]), camera.snap(edges[view] + pixels)
    period = min(
        (group for group in (1, block, *axis.groups) if group >= block and group * pixels >= _SMALLEST_WITH_SEAM),
        default=0,
    )
    if period:
        ends -= (np.arange(view.start, view.stop) % period == period - 1) * max(1, int(camera.ratio)) / camera.ratio
    return view, starts, ends - starts


def _grid_shapes(sheet: Sheet, grid: Grid, camera: Camera, state: Array) -> Iterator[Shape]:
    chosen = _legible_level(grid, camera)
    # No seam runs through a label, except those between banks.
    block = (
        (chosen[0].rows, chosen[0].columns)
        if chosen and min(chosen[0].rows, chosen[0].columns) == 1 and grid.place not in ("memory", "banks")
        else (1, 1)
    )
    rows, y, heights = _spans(grid.rows, camera.y, camera.height, camera, block[0])
    columns, x, widths = _spans(grid.columns, camera.x, camera.width, camera, block[1])
    if not len(x) or not len(y):
        return
    theme, seen = sheet.theme, state[rows, columns]
    colors = np.where(seen == EMPTY, theme.empty, sheet.colors[grid][rows, columns])
    if (faded := (seen == FADED) & (colors != theme.empty)).any():
        palette, which = np.unique(colors[faded], return_inverse=True)
        colors[faded] = (palette | _VEILED if theme.clear else theme.faded(palette))[which]
    # Neighbours of one colour with no seam between them become one box.
    breaks = np.ones((len(y), len(x) + 1), bool)
    breaks[:, 1:-1] = (colors[:, 1:] != colors[:, :-1]) | (x[1:] > x[:-1] + widths[:-1] + 1e-6)
    row, first = places(breaks[:, :-1])
    last = places(breaks[:, 1:])[1]
    rects = np.stack([x[first], y[row], x[last] + widths[last] - x[first], heights[row]], axis=-1)
    solid = (rects[:, 2] > 0) & (rects[:, 3] > 0)
    cells = Boxes(rects[solid], colors[row, first][solid])
    yield from _see_through(cells, theme) if theme.clear else [cells]
    if chosen:
        level, size = chosen
        row_starts = np.arange(rows.start // level.rows * level.rows, rows.stop, level.rows)
        column_starts = np.arange(columns.start // level.columns * level.columns, columns.stop, level.columns)
        row, column = row_starts.repeat(len(column_starts)), np.tile(column_starts, len(row_starts))
        last_row = np.minimum(row + level.rows, len(state)) - 1
        last_column = np.minimum(column + level.columns, state.shape[1]) - 1
        block_state = np.maximum(state[row, column], state[last_row, last_column])
        faint = int(blend(theme.ink, theme.paper, 0.5 if theme.clear else 0.66))
        for look, color in ((LIT, theme.ink), (FADED, faint)):
            if (those := block_state == look).any():
                start, end = (row[those], column[those]), (last_row[those], last_column[those])
                boxes = camera.rects(grid.rects(*start, *end))
                texts = level.texts(grid.cells[start], grid.cells[end])
                if level.plated and any(texts):
                    yield _plates(boxes, texts, size, theme.paper, camera)
                yield Labels(boxes[:, :2] + boxes[:, 2:] / 2 - 0.5, texts, size, color)


def _plates(boxes: Array, texts: list[str], size: int, color: int, camera: Camera) -> Boxes:
    chars = np.array([len(text) for text in texts])
    wanted = np.stack(np.broadcast_arrays(chars * size * MONO_ADVANCE + 4, size + 1), axis=-1)
    extent = np.minimum(wanted, boxes[:, 2:] - 1)
    rects = camera.snap(np.concatenate([boxes[:, :2] + (boxes[:, 2:] - extent - 1) / 2, extent], axis=1))[chars > 0]
    return Boxes(rects, np.full(len(rects), color), 0.85)


def _see_through(cells: Boxes, theme: Theme) -> Iterator[Boxes]:
    """Blended with the paper, faded and empty cells would glare on any other background."""
    faded, empty = cells.colors >= _VEILED, cells.colors == theme.empty
    yield Boxes(cells.rects[~faded & ~empty], cells.colors[~faded & ~empty])
    yield Boxes(cells.rects[faded], cells.colors[faded] - _VEILED, 1 - theme.fade)
    yield Boxes(cells.rects[empty], np.full(empty.sum(), theme.muted), 0.07)


def _fitting_size(level: Level, width: float, height: float, camera: Camera) -> int:
    largest = camera.text_size(LABEL_SIZE + 4 * (level.rows > 8 and level.columns > 1), 15)
    return int(min(largest, (width - 2) / (level.chars * MONO_ADVANCE), (height - 3) / CAP_HEIGHT))


def _legible_level(grid: Grid, camera: Camera) -> tuple[Level, int] | None:
    width, height = grid.columns.size * camera.scale, grid.rows.size * camera.scale
    sized = [(level, _fitting_size(level, width * level.columns, height * level.rows, camera)) for level in grid.levels]
    # A finer level must be comfortable to read before it replaces one that is.
    for smallest in (camera.text_size(LABEL_SIZE - 1, 10), SMALLEST_TEXT):
        for level, size in sized:
            if size >= smallest:
                return level, size
    return None


def _tick_shapes(sheet: Sheet, ticks: Ticks, camera: Camera) -> Iterator[Shape]:
    size = camera.text_size(10.5, 14)
    if camera.scale * 16 < size:
        return
    needed = size + 1 if ticks.vertical else max(map(len, ticks.texts)) * MONO_ADVANCE * size + 3
    stride = 1 << int(np.ceil(np.log2(max(1.0, needed / (ticks.pitch * camera.scale)))))
    if stride > 1 and not ticks.vertical:
        stride <<= int(stride * ticks.pitch * camera.scale < needed + size)
    color = sheet.theme.ink if ticks.strong else sheet.theme.muted
    points = camera.points(ticks.points[::stride])
    across = int(not ticks.vertical)
    margin = (
        max(map(len, ticks.texts)) * MONO_ADVANCE * size + 4 if ticks.vertical else size / 2 + 3 + 18 * ticks.strong
    )
    if points[0, across] < margin and _labels_a_grid_in_view(sheet, ticks, camera, margin):
        # An axis that has scrolled out of sight stays at the edge.
        points[:, across] = margin
        ends = points[[0, -1], 1 - across] + np.array([-0.5, 0.5]) * ticks.pitch * camera.scale * stride
        strip = (
            (0, ends[0], margin + 3, ends[1] - ends[0])
            if ticks.vertical
            else (ends[0], margin - size / 2 - 3, ends[1] - ends[0], size + 6)
        )
        yield Boxes(np.array([strip]), np.array([sheet.theme.paper]))
    elif not -2 * margin < points[0, across] < (camera.width, camera.height)[across] + margin:
        return
    yield Labels(points, ticks.texts[::stride], size, color, ticks.anchor)


def _labels_a_grid_in_view(sheet: Sheet, ticks: Ticks, camera: Camera, margin: float) -> bool:
    x, y = ticks.points[0]
    edge = camera.to_sheet(margin + 20, margin + 20)[not ticks.vertical]
    for grid in sheet.grids:
        along, across, (at, own) = (
            (grid.rows, grid.columns, (y, x)) if ticks.vertical else (grid.columns, grid.rows, (x, y))
        )
        reach = (
            12
            if not ticks.vertical and not ticks.strong
            else 24
            if not ticks.vertical
            else 300
            if grid.place.startswith("registers")
            else 8
        )
        if along.index(at) is not None and 0 < across.starts[0] - own <= reach and across.end > edge:
            return True
    return False


def _flight_shapes(sheet: Sheet, flight: Flight, camera: Camera) -> Iterator[Shape]:
    grid, theme = flight.grid, sheet.theme
    colors = sheet.colors[grid][flight.rows, flight.columns]
    if flight.trails is not None:
        stride = -(-len(colors) // len(flight.trails))
        yield Trails(camera.points(flight.trails), blend(colors[::stride][: len(flight.trails)], theme.ink, 0.25))
    rects = camera.rects(flight.rects)
    if len(rects) <= 1024:
        yield Boxes(rects + np.array([-1, -1, 2, 2]), np.full(len(rects), theme.muted))
    yield Boxes(rects, colors)
    chosen = _legible_level(grid, camera)
    if chosen and (level := chosen[0]).rows == level.columns == 1 and len(rects) <= _MOST_FLYING_LABELS:
        size = _fitting_size(level, rects[:, 2].min(), rects[:, 3].min(), camera)
        if size >= SMALLEST_TEXT:
            cells = grid.cells[flight.rows, flight.columns]
            yield Labels(rects[:, :2] + rects[:, 2:] / 2, level.texts(cells, cells), size, theme.ink)
