"""Where each element of a tile lies in memory."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import prod

import numpy as np

from mmaviz.arrays import Array, frozen
from mmaviz.errors import Error
from mmaviz.layout.swizzle import NO_SWIZZLE, AnySwizzle

MAX_ELEMENTS = 1 << 21

type Mode = tuple[tuple[int, int], ...]
"""(size, stride) pairs into which one coordinate splits, fastest first."""


def mode_offsets(mode: Mode) -> Array:
    offsets = np.zeros(1, np.int64)
    for size, stride in mode:
        offsets = (np.arange(size)[:, None] * stride + offsets).ravel()
    return offsets


@dataclass(frozen=True)
class TileLayout:
    """offset = swizzle(start + rows(row) + columns(column)), in elements."""

    rows: Mode
    columns: Mode
    swizzle: AnySwizzle = NO_SWIZZLE
    start: int = 0

    def __post_init__(self) -> None:
        pairs = self.rows + self.columns
        if any(size < 1 for size, _ in pairs):
            raise Error("A tile needs at least one row and one column.")
        if prod(self.shape) > MAX_ELEMENTS:
            raise Error(f"A {self.shape[0]}×{self.shape[1]} tile is past the limit of {MAX_ELEMENTS:,} elements.")
        if self.start < 0 or any(stride < 0 for _, stride in pairs):
            raise Error("A tile's strides and offset cannot be negative.")
        if self.start + sum(size * stride for size, stride in pairs) >= 1 << 31:
            raise Error("The layout's offsets do not fit in 31 bits.")

    @classmethod
    def row_major(cls, rows: int, columns: int, pitch: int | None = None) -> TileLayout:
        return cls(((rows, pitch or columns),), ((columns, 1),))

    @property
    def shape(self) -> tuple[int, int]:
        return prod(size for size, _ in self.rows), prod(size for size, _ in self.columns)

    @cached_property
    def offsets(self) -> Array:
        """[row, column]: the offset in elements."""
        return frozen(self.swizzle(self.start + mode_offsets(self.rows)[:, None] + mode_offsets(self.columns)))

    @cached_property
    def span(self) -> int:
        """Elements of memory taken, with the padding of the last line."""
        lines = max(self.shape[self.by_columns] * (self.pitch or 0), 0)
        return max(int(self.offsets.max()) + 1, lines)

    @property
    def by_columns(self) -> bool:
        """Whether columns, not rows, are contiguous."""
        return self.rows[0][1] == 1 and self.columns[0][1] != 1

    @property
    def pitch(self) -> int | None:
        """Elements from one contiguous line to the next, where the tile is plain lines."""
        across, along = (self.columns, self.rows) if self.by_columns else (self.rows, self.columns)
        simple = len(across) == len(along) == 1 and along[0][1] == 1 and across[0][1] >= along[0][0]
        return across[0][1] if simple and not self.start else None

    def transposed(self) -> TileLayout:
        return replace(self, rows=self.columns, columns=self.rows)

    def with_pitch(self, pitch: int) -> TileLayout:
        if self.by_columns:
            return self.transposed().with_pitch(pitch).transposed()
        return replace(self, rows=((self.shape[0], pitch),))


class TableLayout(TileLayout):
    """Offsets that hardware dictates, such as those a descriptor reads, which need have no strides."""

    def __init__(self, offsets: Array) -> None:
        super().__init__(((offsets.shape[0], 0),), ((offsets.shape[1], 0),))
        self.__dict__["offsets"] = frozen(offsets)

    @property
    def by_columns(self) -> bool:
        return len(self.offsets) > 1 and bool(self.offsets[1, 0] - self.offsets[0, 0] == 1)

    @property
    def pitch(self) -> None:
        return None
