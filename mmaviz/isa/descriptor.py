"""The 64-bit descriptor that tells wgmma and tcgen05.mma where an operand lies in shared memory."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import NamedTuple

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error, quoted
from mmaviz.isa.mma import Mma

PIECE = 16
"""Bytes that stay together under every swizzle, and the unit of every address in a descriptor."""
REACH = 1 << 18
"""Bytes that a descriptor can address."""
PERIOD = 1024
"""Bytes after which every swizzle repeats."""
WIDTHS = (0, 32, 64, 128)
"""The swizzle modes, in bytes."""
_ADDRESS_MASK = REACH - 1
# For wgmma, then tcgen05: the lowest bit of the swizzle field, and the width in bytes that each of its values means.
_SWIZZLES = {False: (62, {0: 0, 1: 128, 2: 64, 3: 32}), True: (61, {0: 0, 2: 128, 4: 64, 6: 32})}


class Field(NamedTuple):
    name: str
    low: int
    bits: int
    value: int
    meaning: str
    ignored: bool


@dataclass(frozen=True)
class Descriptor:
    """All in bytes."""

    start: int
    leading: int
    stride: int
    swizzle: int
    base_offset: int = 0
    tcgen05: bool = False

    @classmethod
    def decode(cls, value: object, tcgen05: bool = False) -> Descriptor:
        if isinstance(value, np.ndarray) and not value.ndim:
            value = value.item()
        if not isinstance(value, Integral) or not -(1 << 63) <= int(value) < 1 << 64:
            raise Error(f"A descriptor is a 64-bit integer, not {quoted(value)}.")
        word, (low, widths) = int(value) % (1 << 64), _SWIZZLES[tcgen05]
        if tcgen05 and word >> 46 & 7 != 1:
            raise Error(
                f"Bits 46–48 of a tcgen05 descriptor must be 1, but {word:#018x} has {word >> 46 & 7}: is it for wgmma?"
            )
        if tcgen05 and word >> 53 & 0xFF:
            raise Error(f"Bits 53–60 of a tcgen05 descriptor must be 0, but {word:#018x} has {word >> 53 & 0xFF}.")
        if word >> low not in widths or (tcgen05 and word >> 52 & 1):
            raise Error(
                f"{word:#018x} asks for 32-byte swizzle atoms, an absolute LBO "
                "or an invalid mode, which mmaviz does not model."
            )
        start, leading, stride = ((word >> shift & 0x3FFF) * PIECE for shift in (0, 16, 32))
        return cls(start, leading, stride, widths[word >> low], word >> 49 & 7, tcgen05)

    @classmethod
    def stepping(
        cls,
        start: int,
        next_lines: int,
        next_atom: int,
        swizzle: int,
        mn_major: bool,
        base_offset: int = 0,
        tcgen05: bool = False,
    ) -> Descriptor:
        """From the steps to the next 8 lines and to the next atom along them."""
        return cls(start, *_traded(next_atom, next_lines, swizzle, mn_major), swizzle, base_offset, tcgen05)

    def tidied(self, mn_major: bool, extent: tuple[int, int]) -> Descriptor:
        """With an ignored LBO encoded as 1, as the manual has it."""
        ignored = any(field.name == "LBO" and field.ignored for field in self.fields(mn_major, extent))
        return replace(self, leading=PIECE) if ignored else self

    @property
    def value(self) -> int:
        return sum(field.value << field.low for field in self.fields(False, (8, PIECE)))

    def __str__(self) -> str:
        return f"{self.value:#018x}"

    def fields(self, mn_major: bool, extent: tuple[int, int]) -> list[Field]:
        """`extent` is what the instruction reads: its lines, and the bytes along each."""
        width, (lines, length) = self.swizzle or PIECE, extent
        along, across = ("M or N", "k") if mn_major else ("k", "M or N")
        next_atom = (f"the next {width} bytes along {along}", length <= width)
        next_lines = (f"the next 8 along {across}", lines <= 8)
        leading, stride = _traded(next_atom, next_lines, self.swizzle, mn_major)
        low, widths = _SWIZZLES[self.tcgen05]
        mode = next(code for code, each in widths.items() if each == self.swizzle)
        return [
            Field("start", 0, 14, self.start // PIECE, f"byte {self.start:,}", False),
            Field("LBO", 16, 14, self.leading // PIECE, f"{self.leading:,} bytes to {leading[0]}", leading[1]),
            Field("SBO", 32, 14, self.stride // PIECE, f"{self.stride:,} bytes to {stride[0]}", stride[1]),
            *[Field("version", 46, 3, 1, "always 1", False)] * self.tcgen05,
            Field(
                "base offset",
                49,
                3,
                self.base_offset,
                f"the pattern starts at line {self.base_offset} of 8",
                not self.swizzle,
            ),
            Field("swizzle", low, 64 - low, mode, f"{self.swizzle} bytes" if self.swizzle else "none", False),
        ]

    def addresses(self, mn_major: bool, extent: tuple[int, int]) -> Array:
        """[line, byte]. A line is one M or N with its bytes along k or, if `mn_major`, one k with its bytes
        along M or N.
        """
        line, byte = np.ogrid[: extent[0], : extent[1]]
        width = self.swizzle or PIECE
        next_atom, next_lines = _traded(self.leading, self.stride, self.swizzle, mn_major)
        linear = self.start + line // 8 * next_lines + line % 8 * width + byte // width * next_atom + byte % width
        return swizzled(linear & _ADDRESS_MASK, self.swizzle, self.base_offset)

    def advanced(self, steps: int, mn_major: bool, extent: tuple[int, int]) -> Descriptor:
        """For the operand that many instructions further along k."""
        width, (lines, length) = self.swizzle or PIECE, extent
        next_atom, next_lines = _traded(self.leading, self.stride, self.swizzle, mn_major)
        # Within one atom LBO is ignored, so it may hold anything.
        along_line = length // width * next_atom if length > width else length
        step = lines // 8 * next_lines if mn_major else along_line
        return replace(self, start=(self.start + steps * step) & _ADDRESS_MASK)


def _traded[T](first: T, second: T, swizzle: int, mn_major: bool) -> tuple[T, T]:
    """LBO steps to the next atom and SBO to the next 8 lines, except when MN-major with no swizzle."""
    return (second, first) if mn_major and not swizzle else (first, second)


def swizzled(addresses: Array, width: int, base_offset: int = 0) -> Array:
    """The hardware's swizzle of absolute addresses, shared by descriptors and TMA. Its own inverse."""
    return np.asarray(addresses ^ ((addresses >> 7) - base_offset & max(0, width // PIECE - 1)) * PIECE)


def operand_shape(form: Mma, role: str) -> tuple[int, int]:
    return (form.m, form.stored_k) if role == "a" else (form.k, form.n)


def lines_are_rows(role: str, mn_major: bool) -> bool:
    return (role == "a") != mn_major


def operand_extent(form: Mma, role: str, mn_major: bool) -> tuple[int, int]:
    lines, length = operand_shape(form, role)[:: 1 if lines_are_rows(role, mn_major) else -1]
    return lines, length * getattr(form, role).bits // 8


def operand_slots(form: Mma, role: str, descriptor: Descriptor, mn_major: bool, end: int) -> Array:
    """[row, column] of A or B: its place in a shared memory of `end` bytes, in elements from address 0."""
    bits = getattr(form, role).bits
    addresses = descriptor.addresses(mn_major, operand_extent(form, role, mn_major))
    if addresses.max() >= end:
        raise Error(
            f"The descriptor of {role.upper()} reads byte {addresses.max():,}, but shared memory ends at {end:,}."
        )
    if bits >= 8:
        slots = addresses[:, :: bits // 8] * 8 // bits
    else:
        slots = (addresses[..., None] * (8 // bits) + np.arange(8 // bits)).reshape(len(addresses), -1)
    return np.asarray(slots if lines_are_rows(role, mn_major) else slots.T)
