"""XOR swizzles: CuTe's, and the sums of shifted bit fields that it cannot express."""

from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.layout.formula import grouped


@dataclass(frozen=True)
class Swizzle:
    """XORs `bits` bits of an offset, from bit `base` up, with the bits `shift` places higher. Its own inverse."""

    bits: int = 0
    base: int = 0
    shift: int = 0

    def __post_init__(self) -> None:
        if min(self.bits, self.base) < 0 or self.bits + self.base + abs(self.shift) > 31:
            raise Error(f"{self} does not fit in a 32-bit offset.")
        if abs(self.shift) < self.bits:
            raise Error(f"{self} is not a swizzle: the shift S must be at least the bit count B.")

    def __bool__(self) -> bool:
        return self.bits > 0

    def __str__(self) -> str:
        return f"Swizzle<{self.bits},{self.base},{self.shift}>"

    @property
    def _mask(self) -> int:
        """The bits that change."""
        return ((1 << self.bits) - 1) << (self.base + max(0, -self.shift))

    def __call__(self, offsets: Array) -> Array:
        moved = offsets >> self.shift if self.shift >= 0 else offsets << -self.shift
        return np.asarray(offsets ^ (moved & self._mask))

    @property
    def terms(self) -> tuple[tuple[int, int], ...]:
        """(shift, mask) of each field that is XORed in."""
        return ((self.shift, self._mask),) if self else ()

    def rescaled(self, places: int) -> Swizzle:
        """The same swizzle, on offsets that have so many more low bits."""
        return replace(self, base=self.base + places) if self else self

    def formula(self, offset: str) -> str:
        """C for the swizzle of the C expression `offset`."""
        return _formula(self.terms, offset)


@dataclass(frozen=True)
class XorSwizzle:
    """XORs `(offset >> shift) & mask` into an offset, for each term. Its own inverse: no bit that it reads changes."""

    terms: tuple[tuple[int, int], ...]

    def __post_init__(self) -> None:
        if not self.terms or any(not 0 < shift < 31 or not 0 < mask < 1 << (31 - shift) for shift, mask in self.terms):
            raise Error("Each term of an XOR is a shift and a mask, both positive, within a 32-bit offset.")
        if any(mask << shift & self._mask for shift, mask in self.terms):
            raise Error(f"{self} is not a swizzle: it changes a bit that it also reads.")

    def __str__(self) -> str:
        return "XOR " + " ^ ".join(f"(i >> {shift} & {mask:#x})" for shift, mask in self.terms)

    @property
    def _mask(self) -> int:
        return reduce(or_, (mask for _, mask in self.terms))

    @property
    def base(self) -> int:
        """The lowest bit that changes."""
        return (self._mask & -self._mask).bit_length() - 1

    def __call__(self, offsets: Array) -> Array:
        return np.asarray(reduce(np.bitwise_xor, (offsets >> shift & mask for shift, mask in self.terms), offsets))

    def rescaled(self, places: int) -> XorSwizzle:
        return XorSwizzle(tuple((shift, mask << max(places, 0) >> max(-places, 0)) for shift, mask in self.terms))

    def formula(self, offset: str) -> str:
        return _formula(self.terms, offset)


def _formula(terms: tuple[tuple[int, int], ...], offset: str) -> str:
    inner = grouped(offset)
    fields = [f"(({inner} {'>>' if shift > 0 else '<<'} {abs(shift)}) & {mask:#x})" for shift, mask in terms]
    return " ^ ".join([inner, *fields]) if terms else offset


type AnySwizzle = Swizzle | XorSwizzle
NO_SWIZZLE = Swizzle()
