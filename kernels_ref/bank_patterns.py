"""Random addresses for one warp, in the shapes that kernels use and in shapeless ones."""

import numpy as np

from mmaviz.arrays import Array
from mmaviz.layout.fragment import WARP
from mmaviz.machine.banks import LINE

SPAN = 1 << 15
"""Bytes that the addresses stay within."""

_LANES = np.arange(WARP)
_SHAPES = "contiguous", "offset", "rows", "swizzled", "strided", "shuffled", "exchanged", "near", "repeating", "far"
_WEIGHTS = np.array([4, 2, 4, 1, 2, 1, 1, 2, 1, 1])


def addresses(rng: np.random.Generator, width: int) -> Array:
    """[lane]: bytes, aligned to `width`."""
    line = LINE // width
    row, column = np.divmod(_LANES, run := 1 << int(rng.integers(0, 5)))
    start = rng.integers(line) * rng.integers(2)
    match rng.choice(_SHAPES, p=_WEIGHTS / _WEIGHTS.sum()):
        case "contiguous":
            pieces = _LANES
        case "offset":
            pieces = _LANES + rng.integers(1, line)
        case "rows":
            pitch = max(run, int(rng.choice([run, line, 2 * line, 4 * line])))
            pitch += int(rng.choice([0, 0, 1, 2, 4, 16 // width]))
            pieces = start * rng.integers(2) + row * pitch + column
        case "swizzled":
            pieces = row * run * rng.choice([1, 2, 4]) + column
            pieces ^= pieces // line % (1 << rng.integers(1, 4)) * (16 // width)
        case "strided":
            pieces = start + _LANES * rng.choice([2, 3, 4, 5, 8, 9, 16, 17, 32, 33, 64])
        case "shuffled":
            pieces = rng.permuted(_LANES.reshape(-1, 2 * run), axis=1).ravel()
        case "exchanged":
            pieces = start + (_LANES ^ rng.integers(1, WARP))
        case "near":
            pieces = rng.choice(WARP * rng.choice([2, 4, 8]) // run, WARP // run, replace=False)[row] * run + column
        case "repeating":
            pieces = rng.choice(4 * line, 2 * run)[rng.integers(2 * run, size=WARP) if rng.integers(2) else column]
        case _:
            pieces = rng.choice(SPAN // width, WARP, replace=False)
    return np.asarray((pieces * width + LINE * rng.integers(8)) % SPAN)


def lanes(rng: np.random.Generator) -> Array:
    """[lane]: a mask that is not empty."""
    masks = [
        rng.random(WARP) < rng.random(),
        rng.integers(1, WARP) > _LANES,
        rng.permutation(WARP) < rng.integers(1, 5),
        np.repeat(rng.permutation(8) < rng.integers(1, 8), 4),
    ]
    mask = masks[rng.integers(len(masks))]
    return np.asarray(mask if mask.any() else ~mask)


def crowded(rng: np.random.Generator, width: int) -> Array:
    """[lane]: bytes in a few lines and banks, so that even two lanes often meet."""
    banks = rng.choice([2, LINE // width, LINE // width])
    return np.asarray(rng.integers(rng.choice([1, 2, 4]), size=WARP) * LINE + rng.integers(banks, size=WARP) * width)


def tile_copy(rng: np.random.Generator, width: int) -> tuple[Array, Array]:
    """Shared and global bytes of rows that go from a matrix to a plain, padded or swizzled tile."""
    row, column = np.divmod(_LANES * width, length := max(2 * width, 16 << int(rng.integers(1, 6))))
    row += rng.integers(4) * (row[-1] + 1)
    shared = row * length + column
    match rng.choice(["plain", "padded", "swizzled"]):
        case "padded":
            shared += row * rng.choice([width, 16, 16, 32])
        case "swizzled":
            shared ^= shared // max(LINE, length) % min(8, length // 16) * 16
    pitch = rng.choice([length, 512, 1024]) + rng.choice([0, 0, 0, width, 16, 32, 64, 96])
    start = rng.choice([0, 0, 0, length, length, 32, width])
    return shared % SPAN, (start + row * pitch + column) % SPAN
