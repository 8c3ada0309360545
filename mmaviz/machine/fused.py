"""The tensor core's dot product: exact products, aligned to the largest, cut, summed exactly and rounded once.

Arrays here are indexed a[k, m, 1, batch], b[k, 1, n, batch] and c[m, n, batch]; a sparse A gives each row
its own b[k, m, n, batch]. With the batch innermost,
numpy runs long loops whatever the shape. Values travel as float32, which holds every input exactly.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from mmaviz.arrays import Array
from mmaviz.isa.types import F16, ElementType
from mmaviz.machine.additions import Addition, Products, report

_NO_EXPONENT = -1000
_ONE, _FRACTION = np.uint32(1), np.uint32(24)
# Powers of two by exponent, negative ones too. Past float32's range every product is zero, or one is infinite.
_POWERS = np.ldexp(1.0, np.r_[0:512, -512:0])
_NARROW_POWERS = _POWERS.clip(2.0**-120, 2.0**100).astype(np.float32)
_FEW_TERMS = 1 << 13


@dataclass(frozen=True)
class Adder:
    """The parameters in which the generations differ."""

    block: int
    """Products summed at once; a longer k is a chain of such blocks."""
    kept: int
    """Fraction bits that a term keeps after alignment."""
    lowest: int
    """The lowest exponent that terms align to for an f32 result."""
    result_fraction: int = 23
    """Fraction bits of an f32 result."""

    def floor(self, result: ElementType) -> int:
        """The lowest exponent that terms align to."""
        return self.lowest + 112 * (result is F16)

    def rounding(self, result: ElementType) -> str:
        if result is F16:
            return "to nearest even to f16"
        return "toward zero to f32" + f" with {self.result_fraction} fraction bits" * (self.result_fraction < 23)


def exponents(values: Array, dtype: ElementType) -> Array:
    """The exponent as the type stores it: subnormals have the lowest, and a zero has none."""
    magnitude = values.view(np.uint32) << _ONE
    return np.asarray(_exponent_table(dtype.min_exponent).take((magnitude >> _FRACTION) + (magnitude != 0)))


@cache
def _exponent_table(lowest: int) -> Array:
    """By float32's exponent field plus one, and at 0 for a zero."""
    return np.array([_NO_EXPONENT, *np.maximum(np.arange(256) - 127, lowest)], np.int16)


def dot(
    a: Array,
    b: Array,
    c: Array | None,
    types: tuple[ElementType, ElementType, ElementType],
    adder: Adder,
    only: Array | slice = slice(None),
) -> Array:
    """a · b + c, given the types of a, b and the result. `only` selects along k."""
    a_type, b_type, result = types
    ks, rows, columns = np.arange(len(a))[only], a[only], b[only]
    a_exponents, b_exponents = exponents(rows, a_type), exponents(columns, b_type)
    if a_type.exponent > 5:
        # Products of bf16 or tf32 pass float32's range.
        rows, columns = rows.astype(np.float64), columns.astype(np.float64)
    addends = () if c is None else (c,)
    if c is None:
        c = np.zeros(1, np.float32)
    for start in range(0, len(ks), adder.block):
        k = slice(start, start + adder.block)
        sums = a_exponents[k] + b_exponents[k]
        top = np.maximum.reduce(sums, initial=adder.floor(result))
        np.maximum(top, exponents(c, result), out=top)
        c = round_sum(_aligned_sum(rows[k], columns[k], c, adder.kept - top), result, adder)
        report(Addition("block", Products(a, b, ks[k]), addends, c, adder.rounding(result), top, adder.kept))
        addends = (c,)
    return c


def power_of_two(exponent: Array) -> Array:
    return ((exponent.astype(np.int64) + 1023) << 52).view(np.float64)


def _aligned_sum(a: Array, b: Array, c: Array, shift: Array) -> Array:
    """The exact sum of the terms, each cut toward zero to a multiple of 2 ** -shift."""
    terms, scale = a * b, _POWERS.take(shift)
    terms *= scale if terms.itemsize == 8 else _NARROW_POWERS.take(shift)
    if terms.size > _FEW_TERMS and len(a) <= 16 and np.isfinite(a.sum() + b.sum()):
        # Sixteen terms of under 27 bits fit an int32, and the cast is the cut.
        total = terms.astype(np.int32).sum(axis=0, dtype=np.int32).astype(np.float64)
    else:
        total = np.add.reduce(np.trunc(terms, out=terms).astype(np.float64, copy=False))
    total += np.trunc(c * scale)
    total /= scale
    return np.asarray(total)


def round_sum(total: Array, result: ElementType, adder: Adder) -> Array:
    """To nearest even for f16, toward zero for f32. Overflow gives infinity, and a zero is always +0."""
    if result is F16:
        rounded = total.astype(np.float16).astype(np.float32)
    else:
        # Cut to a multiple of the smallest subnormal, then to 24 bits; what is left converts exactly.
        cut = np.trunc(total * 2.0**149).view(np.int64) & (-1 << 29)
        rounded = (cut.view(np.float64) * 2.0**-149).astype(np.float32)
        if dropped := 23 - adder.result_fraction:
            words = rounded.view(np.uint32)
            words >>= dropped
            words <<= dropped
    rounded += np.float32(0)
    return rounded
