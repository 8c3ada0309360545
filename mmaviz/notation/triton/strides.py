"""Finds the strides and the swizzle behind a table of offsets whose sides are powers of two."""

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.layout.swizzle import NO_SWIZZLE, Swizzle
from mmaviz.layout.tile import Mode, TableLayout, TileLayout
from mmaviz.notation.triton.bases import powers_below


def tile_of(offsets: Array) -> TileLayout:
    if offsets.max() >= 1 << 31:
        raise Error("The layout's offsets do not fit in 31 bits.")
    rows, columns = (line[powers_below(len(line))] for line in (offsets[:, 0], offsets[0]))
    for swizzle in (NO_SWIZZLE, _likely_swizzle([*map(int, rows), *map(int, columns)])):
        tile = TileLayout(_mode(swizzle(rows), offsets.shape[1]), _mode(swizzle(columns), 1), swizzle)
        if np.array_equal(tile.offsets, offsets):
            return tile
    return TableLayout(offsets)


def _likely_swizzle(steps: list[int]) -> Swizzle:
    """A swizzle adds one low bit to each of a run of steps."""
    mixed = sorted(step for step in steps if step.bit_count() == 2)
    if not mixed:
        return NO_SWIZZLE
    base = (mixed[0] & -mixed[0]).bit_length() - 1
    shift = mixed[0].bit_length() - 1 - base
    return Swizzle(len(mixed), base, shift) if len(mixed) <= min(shift, 31 - base - shift) else NO_SWIZZLE


def _mode(steps: Array, unit_stride: int) -> Mode:
    mode: list[tuple[int, int]] = []
    for step in map(int, steps):
        if mode and step == mode[-1][0] * mode[-1][1]:
            mode[-1] = 2 * mode[-1][0], mode[-1][1]
        else:
            mode.append((2, step))
    return tuple(mode) or ((1, unit_stride),)
