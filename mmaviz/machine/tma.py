"""Tensor maps, and where TMA puts each element of a box."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from numbers import Integral
from typing import Any

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error, quoted, unknown
from mmaviz.isa.copies import MAX_RANK
from mmaviz.isa.descriptor import PIECE, swizzled
from mmaviz.isa.types import ElementType, element_type
from mmaviz.machine.banks import CAPACITY

SWIZZLES = (0, 32, 64, 128)
FILLS = ("zero", "nan")
MAX_BOX = 256
SHARED_ALIGNMENT = 128
_SHARED_BYTES = (max(CAPACITY.values()) + 1) * 1024
_NAN = 0x7FF7_7FF7_7FF7_7FF7


@dataclass(frozen=True)
class TensorMap:
    """What `cuTensorMapEncodeTiled` takes, but with the outermost axis first, as in numpy."""

    dtype: ElementType
    """Or its name. tf32 is copied as FLOAT32, with all its bits."""
    shape: tuple[int, ...]
    box: tuple[int, ...]
    strides: tuple[int, ...] | None = None
    """In bytes, with or without the innermost axis. Left out, the tensor is contiguous."""
    swizzle: int = 0
    fill: str = "zero"
    """What a load writes for an element outside the tensor."""

    def __post_init__(self) -> None:
        if not isinstance(self.dtype, ElementType):
            object.__setattr__(self, "dtype", element_type(str(self.dtype)))
        for name in ("shape", "box", *["strides"] * (self.strides is not None)):
            object.__setattr__(self, name, whole_numbers(f"A tensor map's {name}", getattr(self, name)))
        self._check_modes()
        self._check_tensor()
        self._check_box()

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def element_bytes(self) -> int:
        return self.dtype.bits // 8

    @property
    def byte_strides(self) -> tuple[int, ...]:
        """For every axis."""
        if self.strides is None:
            return tuple(prod(self.shape[axis + 1 :]) * self.element_bytes for axis in range(self.rank))
        return (*self.strides, self.element_bytes)[: self.rank]

    @property
    def tensor_bytes(self) -> int:
        """From the tensor's first byte to its last."""
        last = sum((size - 1) * stride for size, stride in zip(self.shape, self.byte_strides, strict=True))
        return last + self.element_bytes

    @property
    def shared_pitch(self) -> int:
        """Bytes from one row of the box to the next. A swizzle pads a narrower row to its own width."""
        return self.swizzle or self.box[-1] * self.element_bytes

    @property
    def shared_bytes(self) -> int:
        """What the box spans in shared memory."""
        return prod(self.box[:-1]) * self.shared_pitch

    def _check_modes(self) -> None:
        if self.dtype.bits < 8:
            raise Error(f"mmaviz models tensor maps of whole bytes, not of {self.dtype}: describe the tensor as u8.")
        if not isinstance(self.swizzle, Integral) or self.swizzle not in SWIZZLES:
            raise unknown("swizzle width", self.swizzle, map(str, SWIZZLES))
        if self.fill not in FILLS:
            raise unknown("fill", self.fill, FILLS)
        if self.fill == "nan" and not (self.dtype.is_float and self.dtype.bits > 8):
            raise Error(f"A tensor map fills with NaN only for floats of 16 bits or more, not for {self.dtype}.")

    def _check_tensor(self) -> None:
        if not 1 <= self.rank <= MAX_RANK:
            raise Error(f"A tensor map has 1 to {MAX_RANK} axes, not {self.rank}.")
        if not all(1 <= size <= 1 << 32 for size in self.shape):
            raise Error(f"Each size in a tensor map's shape must be from 1 to 2^32, not {list(self.shape)}.")
        if self.strides is not None and len(self.strides) not in (self.rank - 1, self.rank):
            raise Error(
                f"A {self.rank}D tensor map needs {self.rank - 1} or {self.rank} strides, not {len(self.strides)}."
            )
        *outer, inner = self.byte_strides
        if inner != self.element_bytes:
            raise Error(f"A tensor's innermost axis must be contiguous: a stride of {self.element_bytes}, not {inner}.")
        for axis, stride in enumerate(outer):
            if stride % PIECE or not 0 <= stride < 1 << 40:
                raise Error(
                    f"A tensor's strides must be multiples of {PIECE} bytes, from 0 to below 2^40, "
                    f"but axis {axis} has {stride:,}."
                )
        if self.tensor_bytes >= 1 << 62:
            raise Error("The tensor is larger than any address space.")

    def _check_box(self) -> None:
        if len(self.box) != self.rank or not all(1 <= size <= MAX_BOX for size in self.box):
            raise Error(f"The box needs a size from 1 to {MAX_BOX} for each axis of the tensor, not {list(self.box)}.")
        row = self.box[-1] * self.element_bytes
        if row % PIECE:
            raise Error(
                f"A row of the box must be a multiple of {PIECE} bytes, but {self.box[-1]} {self.dtype} take {row}."
            )
        if row > self.shared_pitch:
            raise Error(
                f"A row of the box takes {row} bytes, more than the {self.swizzle}-byte swizzle allows: "
                f"make it at most {self.swizzle // self.element_bytes} elements."
            )
        if self.shared_bytes > _SHARED_BYTES:
            raise Error(f"The box takes {self.shared_bytes:,} bytes, but shared memory has at most {_SHARED_BYTES:,}.")


def whole_numbers(what: str, given: Any) -> tuple[int, ...]:
    values = given.tolist() if isinstance(given, np.ndarray) else given
    if not isinstance(values, list | tuple) or not all(isinstance(each, Integral) for each in values):
        raise Error(f"{what} must be a list of whole numbers, not {quoted(given)}.")
    return tuple(map(int, values))


def fill_pattern(tensor_map: TensorMap) -> int:
    """The bits that a load writes for an element outside the tensor."""
    return _NAN % (1 << tensor_map.dtype.bits) if tensor_map.fill == "nan" else 0


def box_places(tensor_map: TensorMap, at: Sequence[int], shared_address: int, store: bool) -> tuple[Array, Array]:
    """For each element of the box that starts at `at`, its slot in global and in shared memory.

    Slots count elements from the tensor's start, with -1 outside it, and from shared address 0.
    A store is clipped to whole 16-byte pieces, so it also has slots for the rest of a row's last piece.
    """
    at, size = whole_numbers("The box's coordinates", at), tensor_map.element_bytes
    _check_start(tensor_map, at, shared_address, store)
    indices, (*outer, row) = np.indices(tensor_map.box), tensor_map.shape
    extents = *outer, row + (-row % (PIECE // size) if store else 0)
    slots, inside = np.zeros(tensor_map.box, np.int64), np.ones(tensor_map.box, bool)
    for index, start, extent, stride in zip(indices, at, extents, tensor_map.byte_strides, strict=True):
        inside &= (index + start >= 0) & (index + start < extent)
        slots += (index + start) * (stride // size)
    rows = np.arange(prod(tensor_map.box[:-1])).reshape(*tensor_map.box[:-1], 1)
    linear = shared_address + rows * tensor_map.shared_pitch + indices[-1] * size
    return np.where(inside, slots, -1), swizzled(linear, tensor_map.swizzle) // size


def _check_start(tensor_map: TensorMap, at: tuple[int, ...], shared_address: int, store: bool) -> None:
    if len(at) != tensor_map.rank or not all(-(1 << 31) <= each < 1 << 31 for each in at):
        raise Error(
            f"The box needs a 32-bit coordinate for each axis of the {tensor_map.rank}D tensor, not {list(at)}."
        )
    if shared_address % SHARED_ALIGNMENT or not 0 <= shared_address < _SHARED_BYTES:
        raise Error(
            f"TMA needs an address in shared memory that is a multiple of {SHARED_ALIGNMENT}, not {shared_address:,}."
        )
    if at[-1] * tensor_map.element_bytes % PIECE:
        raise Error(
            f"TMA faults unless the box starts a multiple of {PIECE} bytes along a row: the last coordinate "
            f"must be a multiple of {PIECE // tensor_map.element_bytes}, not {at[-1]}."
        )
    if store and min(at) < 0:
        raise Error(f"A TMA store faults on a negative coordinate, as in {list(at)}. Only a load may start outside.")
