"""Works out which tile an address formula was written for."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from mmaviz.arrays import Array
from mmaviz.isa.moves import LaneMove, SharedMove
from mmaviz.isa.types import ElementType
from mmaviz.layout.swizzle import NO_SWIZZLE, Swizzle
from mmaviz.layout.tile import TileLayout
from mmaviz.machine.banks import LINE, Access


def vector_length(form: SharedMove, dtype: ElementType) -> int:
    """Elements that one address covers."""
    return max(1, form.width * 8 // dtype.bits)


def swizzles(vector: int, dtype: ElementType) -> Iterator[Swizzle]:
    """Those that keep vectors whole and change the bank, simplest first."""
    lowest, line = (vector - 1).bit_length(), (LINE * 8 // dtype.bits - 1).bit_length()
    for bits in range(1, 6):
        for base in range(lowest, line - bits + 1):
            yield from (Swizzle(bits, base, shift) for shift in range(bits, 13))


def guess_layout(access: Access, dtype: ElementType) -> TileLayout:
    """The simplest row-major tile, padded or swizzled if need be, whose rows and columns the lanes walk."""
    vector, line = vector_length(access.form, dtype), LINE * 8 // dtype.bits
    offsets = access.addresses[access.active] * 8 // dtype.bits
    if not len(offsets):
        return TileLayout.row_major(1, line)
    for swizzle in (NO_SWIZZLE, *swizzles(vector, dtype)):
        if pitch := _regular_pitch(swizzle(offsets), vector, line, by_rows=not isinstance(access.form, LaneMove)):
            break
    else:
        jumps = Counter(int(jump) for jump in np.abs(np.diff(offsets)) if jump > vector).most_common(1)
        swizzle, pitch = NO_SWIZZLE, jumps[0][0] if jumps and jumps[0][1] > len(offsets) // 3 else line
    rows, columns = np.divmod(swizzle(offsets), pitch)
    unpadded = 1 << (pitch.bit_length() - 1)
    width = unpadded if columns.max() + vector <= unpadded else pitch
    return replace(TileLayout.row_major(int(rows.max()) + 1, width, pitch), swizzle=swizzle)


def covering_layout(layout: TileLayout, accesses: Sequence[Access], dtype: ElementType) -> TileLayout:
    """A row-major layout, with as many more rows and columns as the accesses reach."""
    (rows, columns), pitch = layout.shape, layout.pitch or 1
    for access in accesses:
        starts = access.addresses[access.active] * 8 // dtype.bits
        row, column = np.divmod(layout.swizzle(starts[:, None] + np.arange(vector_length(access.form, dtype))), pitch)
        rows, columns = max(rows, int(row.max(initial=0)) + 1), max(columns, int(column.max(initial=0)) + 1)
    return replace(TileLayout.row_major(rows, columns, pitch), swizzle=layout.swizzle)


def _regular_pitch(offsets: Array, vector: int, line: int, by_rows: bool) -> int | None:
    """The pitch under which each bit of the lane moves along a row or down a column, if there is one."""
    bits = len(offsets).bit_length() - 1
    offsets = offsets[: 1 << bits]
    steps = offsets[1 << np.arange(bits)] - offsets[0]
    if not np.array_equal(offsets[0] + (np.arange(1 << bits)[:, None] >> np.arange(bits) & 1) @ steps, offsets):
        return None
    sizes = np.abs(steps)
    if by_rows and bits and sizes[0]:
        pitch = int(sizes[0])
    else:
        run = vector
        while run in sizes:
            run *= 2
        pitch = int(min(sizes[sizes > run], default=max(vector, min(run, line))))
    columns = offsets % pitch
    within = np.abs(columns[1 << np.arange(bits)] - columns[0])
    return pitch if ((sizes % pitch == 0) | (sizes == within)).all() else None
