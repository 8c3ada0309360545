"""Writes a table of integers as the shortest C expression that mmaviz can find."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mmaviz.arrays import Array
from mmaviz.layout.formula import affine_formula
from mmaviz.layout.tile import TileLayout
from mmaviz.notation.strides import tile_of


class _Term(NamedTuple):
    text: str
    mask: int
    """The bits of the result that it can set."""


def formula(table: Array, names: Sequence[str], tile: TileLayout | None = None) -> str | None:
    """`tile`, where given, is a strided layout whose offsets are the table."""
    if found := affine_formula(table, names):
        return found
    linear = _xor_formula(table, names) or _padded_xor_formula(table, names)
    tile = tile or (None if linear else tile_of(table))
    strided = tile.swizzle.formula(strided_formula(tile, names)) if tile else None
    return min(filter(None, [linear, strided]), key=len, default=None)


def _field(name: str, divisor: int, modulus: int | None, factor: int) -> str:
    return name + f" / {divisor}" * (divisor > 1) + f" % {modulus}" * bool(modulus) + f" * {factor}" * (factor != 1)


def strided_formula(tile: TileLayout, names: Sequence[str]) -> str:
    """Without the tile's swizzle."""
    terms = []
    for name, mode, whole in zip(names, (tile.rows, tile.columns), tile.shape, strict=True):
        below = 1
        for size, stride in mode:
            if size > 1 and stride:
                terms.append(_field(name, below, size if below * size < whole else None, stride))
            below *= size
    return " + ".join(terms + [str(tile.start)] * bool(tile.start)) or "0"


def _xor_formula(table: Array, names: Sequence[str]) -> str | None:
    """For a table that is linear over GF(2). Terms that share no bits are added, which reads better."""
    if table.min() < 0 or int(table.max()) >> 30:
        return None
    constant = int(table[0, 0])
    rebuilt = np.full(table.shape, constant)
    terms = [_Term(str(constant), constant)] * bool(constant)
    indices: tuple[Array, ...] = np.indices(table.shape, sparse=True)
    for name, line, index in zip(names, (table[:, 0], table[0]), indices, strict=True):
        images = [int(line[1 << bit]) ^ constant for bit in range((len(line) - 1).bit_length())]
        for bit, image in enumerate(images):
            rebuilt = rebuilt ^ (index >> bit & 1) * image
        terms += _runs(name, images)
    if not np.array_equal(rebuilt, table):
        return None
    groups: list[list[_Term]] = []
    for term in terms:
        touching = [group for group in groups if any(term.mask & other.mask for other in group)]
        groups = [group for group in groups if group not in touching]
        groups.append([term, *(other for group in touching for other in group)])
    texts = [" ^ ".join(term.text for term in group) for group in groups]
    return " + ".join(f"({text})" if "^" in text and len(texts) > 1 else text for text in texts)


def _padded_xor_formula(table: Array, names: Sequence[str]) -> str | None:
    """For lines at any pitch, each permuted within itself."""
    for axis, name in enumerate(names):
        starts = table.min(axis=1 - axis, keepdims=True)
        outer = affine_formula(starts.ravel(), [name])
        if outer and (inner := _xor_formula(table - starts, names)):
            return f"{outer} + ({inner})"
    return None


def _runs(name: str, images: list[int]) -> list[_Term]:
    """One term for each run of the index's bits that lands on a run of the result's."""
    left, terms = list(images), []
    for low in range(len(left)):
        while left[low]:
            lowest, high = left[low] & -left[low], low
            while high < len(left) and left[high] & lowest << (high - low):
                left[high] ^= lowest << (high - low)
                high += 1
            size = 1 << (high - low)
            terms.append(_Term(_field(name, 1 << low, size if high < len(left) else None, lowest), (size - 1) * lowest))
    return terms
