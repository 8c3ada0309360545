"""Finds the sizes, strides and swizzle that give a table of offsets."""

from collections.abc import Iterator

import numpy as np

from mmaviz.arrays import Array
from mmaviz.layout.swizzle import NO_SWIZZLE, Swizzle
from mmaviz.layout.tile import Mode, TileLayout

_MAX_BITS = 30


def tile_of(offsets: Array) -> TileLayout | None:
    """The strided layout with these offsets, under the narrowest `Swizzle` that serves."""
    if offsets.min() < 0 or int(offsets.max()) >> (_MAX_BITS - 2):
        return None
    rows, columns = (np.linspace(0, size - 1, min(size, 13)).astype(int) for size in offsets.shape)
    sample = offsets[np.ix_(rows, columns)]
    for swizzle in _swizzles(int(offsets.max()).bit_length()):
        # A swizzle is its own inverse. Most fail on the sample, which is far cheaper than the table.
        bare = swizzle(sample)
        if (bare + bare[0, 0] != bare[:, :1] + bare[0]).any():
            continue
        start = int(bare[0, 0])
        down = _mode(swizzle(offsets[:, 0]) - start)
        across = down and _mode(swizzle(offsets[0]) - start)
        if down and across and np.array_equal((tile := TileLayout(down, across, swizzle, start)).offsets, offsets):
            return tile
    return None


def _swizzles(width: int) -> Iterator[Swizzle]:
    yield NO_SWIZZLE
    for sign in (1, -1):
        for bits in range(1, width // 2 + 1):
            for shift in range(bits, width - bits + 1):
                for base in range(width - bits - shift + 1):
                    yield Swizzle(bits, base, sign * shift)


def _mode(line: Array) -> Mode | None:
    """Takes the longest even run as the fastest part, then does the same with the runs' starts."""
    pairs = []
    while len(line) > 1:
        stride = int(line[1])
        size = int((line != np.arange(len(line)) * stride).argmax()) or len(line)
        if stride < 0 or len(line) % size:
            return None
        runs = line.reshape(-1, size)
        if (runs != runs[:, :1] + runs[0]).any():
            return None
        pairs.append((size, stride))
        line = runs[:, 0]
    return tuple(pairs) or ((1, 0),)
