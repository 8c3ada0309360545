"""Random matrices A, B and C, as bit patterns. Each kind aims at one part of the arithmetic."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mmaviz.arrays import Array
from mmaviz.isa.mma import Mma
from mmaviz.isa.types import ElementType
from mmaviz.machine import formats


def random_bits(rng: np.random.Generator, shape: tuple[int, ...], bits: int) -> Array:
    return rng.integers(1 << bits, size=shape, dtype=np.uint64).astype(formats.unsigned(bits))


@dataclass(frozen=True)
class Source:
    """Draws one operand's patterns, [product, row, column]."""

    rng: np.random.Generator
    dtype: ElementType
    shape: tuple[int, ...]

    def bits(self) -> Array:
        return random_bits(self.rng, self.shape, self.dtype.bits)

    def values(self, values: Array | float) -> Array:
        return formats.encode(np.broadcast_to(values, self.shape), self.dtype)

    def normal(self) -> Array:
        return self.values(self.rng.standard_normal(self.shape))

    def around(self, exponent: int, spread: int) -> Array:
        """Random signs and fractions; an exponent below the type's range gives a subnormal."""
        exponents = exponent + self.rng.integers(-spread, spread + 1, self.shape)
        return self._with_exponent_field(np.clip(exponents + 1 - self.dtype.min_exponent, 0, self._top_field - 1))

    def specials(self) -> Array:
        """Zeros, infinities, and quiet and signalling NaNs with payloads of every length."""
        fraction_mask = (1 << self._fraction_bits) - 1
        top = self._with_exponent_field(np.array(self._top_field))
        infinity = top - (top & fraction_mask)
        shift = self.rng.integers(self._fraction_bits, size=self.shape).astype(top.dtype)
        zero = top & (1 << (self.dtype.bits - 1))
        choices = [zero, infinity, top, infinity | (top & fraction_mask) >> shift]
        return np.asarray(np.choose(self.rng.integers(len(choices), size=self.shape), choices))

    def mixed(self, usual: Array, rare: Array, chance: float) -> Array:
        return np.where(self.rng.random(self.shape) < chance, rare, usual)

    @property
    def _fraction_bits(self) -> int:
        return self.dtype.fraction + self.dtype.unused

    @property
    def _top_field(self) -> int:
        return (1 << self.dtype.exponent) - 1

    def _with_exponent_field(self, field: Array) -> Array:
        patterns = self.bits()
        without = patterns - (patterns & (self._top_field << self._fraction_bits))
        return np.asarray(without | field.astype(patterns.dtype) << self._fraction_bits)


Kind = Callable[[Source, Source, Source], list[Array]]


def small(*sources: Source) -> list[Array]:
    """Exact in every type, so a mismatch is a layout fault."""
    return [each.values(each.rng.integers(-3, 4, each.shape)) for each in sources]


def normal(*sources: Source) -> list[Array]:
    return [each.normal() for each in sources]


def wide(*sources: Source) -> list[Array]:
    """Terms far apart, so that alignment cuts them."""
    return [each.around(-2, min(14, -each.dtype.min_exponent // 2)) for each in sources]


def subnormal(a: Source, b: Source, c: Source) -> list[Array]:
    """Subnormals in A or in B, with the other large enough to make them count."""
    signs = a.rng.permutation([1, -1]).tolist()
    factors = [each.around(sign * each.dtype.min_exponent - 1, 1) for each, sign in zip((a, b), signs, strict=True)]
    return [*factors, c.around(-4, 4)]


def tiny(a: Source, b: Source, c: Source) -> list[Array]:
    """Results among the subnormals."""
    half = (c.dtype.min_exponent - int(c.rng.integers(c.dtype.fraction + 4))) // 2
    return [a.around(half, 3), b.around(half, 3), c.mixed(c.values(0.0), c.around(c.dtype.min_exponent - 1, 1), 0.4)]


def floor(a: Source, b: Source, c: Source) -> list[Array]:
    """One product on the rounding boundary nearest zero, and a far smaller one that tips it only if it is kept."""
    half = (c.dtype.min_exponent - c.dtype.fraction) // 2
    matrices = []
    for each, k_axis in ((a, 2), (b, 1)):
        k = np.indices(each.shape)[k_axis]
        drop = each.rng.integers(np.where(k == 0, 2, 13))
        sign = each.rng.choice([-1.0, 1.0], each.shape)
        matrices.append(each.values(np.ldexp(sign * (k < 2), half + (half % 2) * (k_axis - 1) - drop)))
    return [*matrices, c.values(0.0)]


def alone(a: Source, b: Source, c: Source) -> list[Array]:
    """A small C with few products or none beside it, so that nothing large sets the alignment."""
    factors = [each.mixed(each.values(0.0), each.around(each.dtype.min_exponent + 2, 4), 0.1) for each in (a, b)]
    return [*factors, c.around(c.dtype.min_exponent + 2, 6)]


def huge(a: Source, b: Source, c: Source) -> list[Array]:
    """Sums on both sides of overflow."""
    largest = 1 - c.dtype.min_exponent
    return [a.around(largest // 2 - 1, 2), b.around(largest // 2 - 1, 2), c.around(largest, 1)]


def zeros(*sources: Source) -> list[Array]:
    """Zeros of both signs, and sums that cancel."""
    return [
        each.values(each.rng.choice([0.0, -0.0, 1.0, -1.0], each.shape, p=[0.4, 0.4, 0.1, 0.1])) for each in sources
    ]


def special(a: Source, b: Source, c: Source) -> list[Array]:
    """So few infinities and NaNs that each decides a result."""
    rare = 0.4 / a.shape[-1]
    return [each.mixed(each.normal(), each.specials(), 0.3 if each is c else rare) for each in (a, b, c)]


def clash(*sources: Source) -> list[Array]:
    """So many infinities and NaNs that they meet."""
    return [each.mixed(each.normal(), each.specials(), 0.6) for each in sources]


def bits(*sources: Source) -> list[Array]:
    return [each.bits() for each in sources]


def overflow(a: Source, b: Source, c: Source) -> list[Array]:
    """Integer accumulators near either end of their range."""
    distance = c.rng.integers(-1 << 16, 1 << 16, c.shape) >> c.rng.integers(16, size=c.shape)
    return [a.bits(), b.bits(), ((1 << 31) + distance).astype(np.uint32)]


def kinds_for(form: Mma) -> list[Kind]:
    if form.a.is_float:
        return [small, normal, wide, subnormal, tiny, floor, alone, huge, zeros, special, clash, bits]
    return [bits, overflow]
