"""Where on a sheet a zoom or a call-out points."""

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.figure.grid import Grid
from mmaviz.figure.highlight import highlight
from mmaviz.figure.sheet import Sheet
from mmaviz.scene.schema import PANELS, View
from mmaviz.scene.spots import read_spot, zoom_texts

# With no panel named, a selection is looked for first where it is most compact.
_HOME = {"elements": "tiles", "bank": "banks", "wavefront": "banks"}


def panel_of(grid: Grid) -> str:
    kind = grid.place.split()[0]
    return kind if kind in PANELS else "tiles"


def spot_rects(sheet: Sheet, text: str) -> list[Array]:
    """[n, 4] for each panel that shows it, the likeliest first."""
    return [np.concatenate([grid.cover(mask) for grid, mask in each.items()]) for each in spot_masks(sheet, text)]


def spot_masks(sheet: Sheet, text: str) -> list[dict[Grid, Array]]:
    try:
        selection, panel = read_spot(text, sheet.trace)
    except Error:  # one side of a comparison may have no such thing
        return []
    if selection is None:
        masks = {grid: np.ones(grid.cells.shape, bool) for grid in sheet.grids}
    else:
        lit = highlight(sheet, selection)
        masks = lit.chosen if lit else {}
    found: dict[str, dict[Grid, Array]] = {}
    for grid, mask in masks.items():
        if panel in (None, panel_of(grid)) and mask.any():
            found.setdefault(panel_of(grid), {})[grid] = mask
    home = selection and _HOME.get(selection.kind, "registers")
    return [found[name] for name in sorted(found, key=lambda name: name != home)]


def shows_spots(sheet: Sheet, view: View) -> bool:
    return all(spot_rects(sheet, text) for text in (*zoom_texts(view), *(each.select for each in view.callouts)))
