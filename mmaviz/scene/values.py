"""Fills a tile with the values that its keys ask for."""

import re
from zlib import crc32

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error, quoted
from mmaviz.isa.types import ElementType
from mmaviz.machine import formats
from mmaviz.notation.c_index import evaluate
from mmaviz.scene.schema import TileKeys, blame
lazy from mmaviz.scene.packed import unpack

PRESETS = ("random", "integers", "ones", "zeros", "identity", "counting")
EMPTY = "empty"
PACKED = "base64 "


def tile_patterns(
    name: str, keys: TileKeys, shape: tuple[int, int], dtype: ElementType, keep: Array | None = None
) -> Array:
    """Values that are not listed one by one are zero outside `keep`."""
    with blame("values"):
        patterns = formats.encode(np.broadcast_to(_values(name, keys, shape, dtype), shape), dtype).copy()
    if keep is not None and not (isinstance(keys.values, tuple) or _is_packed(keys.values)):
        patterns[~keep] = 0
    for place, value in keys.edits.items():
        with blame("edits", place):
            match = re.fullmatch(r"\s*(\d{1,9})\s*,\s*(\d{1,9})\s*", place)
            if not match or int(match[1]) >= shape[0] or int(match[2]) >= shape[1]:
                raise Error(
                    f"The edit {quoted(place)} must name a 'row,column' of the {shape[0]}×{shape[1]} tile {name}."
                )
            patterns[int(match[1]), int(match[2])] = formats.encode(np.array([value]), dtype)[0]
    return patterns


def uniform(name: str, seed: int, shape: tuple[int, int]) -> Array:
    """SplitMix64. numpy's generators may change between versions, and a saved scene must keep its values."""
    # By row and column, so that tiles of one name agree where they overlap, as a comparison needs.
    draw, row, column = np.indices((2, *shape), np.uint64, sparse=True)
    state = np.uint64(crc32(name.encode()) << 32 | seed) + (1 + (row << 22 | column) * 2 + draw) * np.uint64(
        0x9E3779B97F4A7C15
    )
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        state = (state ^ state >> shift) * np.uint64(factor)
    return np.asarray((state >> 11) / 2.0**53)


def _is_packed(values: object) -> bool:
    return isinstance(values, str) and values.startswith(PACKED)


def _values(name: str, keys: TileKeys, shape: tuple[int, int], dtype: ElementType) -> Array:
    given = "random" if keys.values is None else keys.values
    if _is_packed(given):
        given = unpack(str(given))
    if isinstance(given, tuple | np.ndarray):
        if len(given) != shape[0] or any(len(row) != shape[1] for row in given):
            raise Error(f"The values of {name} must be {shape[0]} rows of {shape[1]} numbers.")
        return np.array(given)
    if not isinstance(given, str):
        return np.array(given)
    row, column = np.indices(shape, sparse=True)
    preset = given.strip().lower()
    # Whole numbers up to here are exact in the type.
    low, high = (-(2 << dtype.fraction), 2 << dtype.fraction) if dtype.is_float else formats.integer_range(dtype)
    if dtype.is_float and dtype.exponent < 3:
        low, high = -4, 4
    if preset in ("random", "integers"):
        first, second = uniform(name, keys.seed, shape)
        if dtype.is_float and not dtype.signed:  # a scale factor
            return np.asarray(2 ** np.floor(first * 5 - 2))
        if preset == "random" and dtype.is_float:
            return np.asarray(np.sqrt(-2 * np.log1p(-first)) * np.cos(2 * np.pi * second)).clip(-4, 4)
        reach = 3 if preset == "integers" else 255
        low, high = max(low, -reach), min(high, reach)
        return np.asarray(low + (first * (high - low + 1)).astype(np.int64))
    if preset in PRESETS:
        fills = {"ones": 1, "zeros": 0, "identity": row == column, "counting": (row * shape[1] + column) % (high + 1)}
        return np.asarray(fills[preset], np.int64)
    if preset.isalpha() and preset not in ("row", "column"):
        raise Error(f"Unknown values {quoted(given)}. Choose from {', '.join(PRESETS)}, or write C in row and column.")
    return evaluate(given, {"row": row, "column": column})
