"""What the stories share."""

import numpy as np

from mmaviz.arrays import Array, distinct
from mmaviz.figure.grid import Grid
from mmaviz.machine.data import ByElement
from mmaviz.machine.trace import (
    Trace,
)
from mmaviz.words import numbered


def whole(grid: Grid, beat: int) -> Array:
    return np.full(grid.cells.shape, beat)


def equal_runs(total: int, most: int) -> Array:
    """Numbers `total` things into at most so many equal runs."""
    return np.arange(total) * min(most, total) // total


def part_name(places: Array, name: str) -> str:
    """From [..., 2] rows and columns."""
    part = f"{numbered('row', distinct(places[..., 0]))}, {numbered('column', distinct(places[..., 1]))} of {name}"
    return part[0].upper() + part[1:]


def by_element(trace: Trace, elements: Array, beats: Array) -> ByElement:
    """What is not in it is there from the start."""
    table = ByElement(trace.matrices.size)
    table[elements] = np.broadcast_to(beats, elements.shape)
    return table
