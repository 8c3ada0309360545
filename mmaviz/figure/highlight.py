"""Which data a selection lights."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from mmaviz.analysis.links import companions, contributors, in_place, threads_of_results
from mmaviz.analysis.selection import Selection
from mmaviz.arrays import Array
from mmaviz.figure.cells import banks_of
from mmaviz.figure.grid import Grid
from mmaviz.figure.sheet import Sheet
from mmaviz.layout.fragment import WARP
from mmaviz.machine.trace import MultiplyStep


class Highlight(Struct, frozen=True):
    chosen: dict[Grid, Array]
    """The cells that hold the selected data."""
    lit: dict[Grid, Array]
    """Those, and the cells that feed them."""


def highlight(sheet: Sheet, selection: Selection) -> Highlight | None:
    """None where the sheet does not show what is selected."""
    block = sheet.step if isinstance(sheet.step, MultiplyStep) and sheet.step.mma.is_tiled else None
    if block and selection.elements is not None:
        selection = replace(selection, elements=in_place(sheet.trace, block, selection.elements))
    # The extra last entry answers for cells with no element.
    marked = np.zeros(sheet.trace.matrices.size + 1, bool)
    direct = {grid: _direct(sheet, grid, selection) for grid in sheet.grids}
    if selection.elements is not None:
        marked[selection.elements] = True
    for grid, mask in direct.items():
        marked[grid.elements[mask]] = True
    if block and selection.kind in ("lane", "warp"):
        # A cell of A or B names only the first of the threads that hold it.
        size = WARP if selection.kind == "warp" else 1
        for role in "ab":
            marked[block.registers[role].elements[selection.number * size : (selection.number + 1) * size]] = True
    marked[-1] = False
    chosen = {grid: marked[grid.elements] | mask for grid, mask in direct.items()}
    lit = chosen
    if selection.elements is not None:
        for step in sheet.trace.steps:
            if isinstance(step, MultiplyStep):
                if 0 <= selection.elements[0] - step.result.first < step.result.patterns.size:
                    marked[np.concatenate(list(contributors(step, selection.elements).values()))] = True
                marked[companions(step, selection.elements)] = True
        marked[-1] = False
        lit = {grid: marked[grid.elements] for grid in sheet.grids}
        if block and (own := threads_of_results(block, selection.elements)).any():
            lit |= {grid: mask & own[:, None] for grid, mask in lit.items() if grid.place.startswith("registers")}
    return Highlight(chosen, lit) if any(mask.any() for mask in lit.values()) else None


def _direct(sheet: Sheet, grid: Grid, selection: Selection) -> Array:
    cells, names = grid.cells, sheet.coloring.register_names
    match selection.kind:
        case "lane" | "wavefront":
            mask = cells[selection.kind] == selection.number
        case "warp":
            mask = cells["lane"] // WARP == selection.number
        case "bank":
            mask = banks_of(cells) == selection.number
        case "register" if selection.text in names:
            mask = cells["register"] == names.index(selection.text)
        case _:
            mask = np.zeros(cells.shape, bool)
    return np.asarray(mask)
