"""CuTe's XOR swizzle."""

from dataclasses import dataclass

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

    def formula(self, offset: str) -> str:
        """C for the swizzle of the C expression `offset`."""
        if not self:
            return offset
        inner = grouped(offset)
        return f"{inner} ^ (({inner} {'>>' if self.shift > 0 else '<<'} {abs(self.shift)}) & {self._mask:#x})"


NO_SWIZZLE = Swizzle()
