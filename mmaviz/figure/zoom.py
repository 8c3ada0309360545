"""From a zoom's names to a viewport, and back."""

from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.figure.draw import Camera
from mmaviz.figure.sheet import Sheet
from mmaviz.figure.spots import panel_of, spot_rects
from mmaviz.figure.viewport import Viewport
from mmaviz.scene.schema import PANELS, PanelName, View
from mmaviz.scene.spots import read_spot, zoom_texts

_HEADINGS = np.array([56, 64]), np.array([12, 12])
_AXES = 36
_CELL_PIXELS = 72


def aimed(sheet: Sheet, view: View, width: int, height: int) -> Viewport:
    """Frames all that the zoom names. What the sheet does not show is left out."""
    starts, ends = [], []
    for text in zoom_texts(view):
        for rects in spot_rects(sheet, text)[:1]:
            before, after = _HEADINGS if text.strip().lower() in PANELS else (0, 0)
            starts.append(rects[:, :2].min(axis=0) - before)
            ends.append((rects[:, :2] + rects[:, 2:]).max(axis=0) + after)
    if not starts:
        return Viewport()
    start, end = np.min(starts, axis=0), np.max(ends, axis=0)
    fit = Viewport().camera(sheet, width, height, 1).scale
    closest = _CELL_PIXELS / min(grid.rows.size for grid in sheet.grids)
    scale = min(float(((np.array([width, height]) - 2 * _AXES) / (end - start)).min()), closest)
    x, y = ((start + end) / 2).tolist()
    return Viewport(max(1.0, scale / fit), (x / sheet.width, y / sheet.height))


def whole_panels(view: View) -> tuple[PanelName, ...]:
    """What the zoom names, if that is nothing but panels."""
    names = {text.strip().lower() for text in zoom_texts(view)}
    return tuple(name for name in PANELS if name in names) if names <= set(PANELS) else ()


def zoomed_sheets(view: View, sheets_of: Callable[[View], list[Sheet]]) -> list[Sheet]:
    """For an export. Panels that are named whole are laid out alone."""
    sheets = sheets_of(replace(view, panels=whole_panels(view) or view.panels))
    named = [panel for text in zoom_texts(view) if (panel := read_spot(text, sheets[0].trace).panel)]
    if not set(named) <= set(_panels(sheets)):
        sheets = sheets_of(replace(view, panels=PANELS))
    there = _panels(sheets)
    if missing := [panel for panel in named if panel not in there]:
        name = sheets[0].step.form.short_name
        raise Error(f"{name} has no {missing[0]} panel to zoom on. It has: {', '.join(there) or 'none'}.")
    return sheets


def _panels(sheets: list[Sheet]) -> list[str]:
    return [name for name in PANELS if any(panel_of(grid) == name for sheet in sheets for grid in sheet.grids)]


def zoom_names(sheet: Sheet, camera: Camera) -> str | tuple[str, ...] | None:
    """The elements at the edges of what the camera sees; a range where it sees one matrix alone."""
    seen: list[Array] = [np.empty((4, 0))]
    for at, grid in enumerate(sheet.grids):
        x, y = grid.columns.centers * camera.scale + camera.x, grid.rows.centers * camera.scale + camera.y
        inside = ((y > _AXES) & (y < camera.height - _AXES))[:, None] & (x > _AXES) & (x < camera.width - _AXES)
        rows, columns = np.nonzero(inside & (grid.cells["element"] >= 0))
        seen.append(np.stack([x[columns], y[rows], grid.cells["element"][rows, columns], np.full(len(rows), at)]))
    x, y, elements, grids = np.concatenate(seen, axis=1)
    if not len(x):
        return None
    matrices, elements = sheet.trace.matrices, elements.astype(int)
    which, rows, columns = matrices.coordinates(elements)
    if np.ptp(grids) == np.ptp(which) == 0 and panel_of(sheet.grids[int(grids[0])]) == "tiles":
        name = matrices.all[which[0]].name
        return f"{name}[{rows.min()}:{rows.max() + 1}, {columns.min()}:{columns.max() + 1}] in tiles"
    edges = (order[end] for order in (np.lexsort((y, x)), np.lexsort((x, y))) for end in (0, -1))
    return tuple(
        dict.fromkeys(
            f"{matrices.name_of(int(elements[at]))} in {panel_of(sheet.grids[int(grids[at])])}" for at in edges
        )
    )
