"""Linear maps over GF(2): each bit of an index XORs one basis into the coordinates."""

from collections.abc import Iterable, Sequence

import numpy as np

from mmaviz.arrays import Array

type Shape = tuple[int, ...]
type Basis = tuple[int, ...]


def is_power_of_two(number: int) -> bool:
    return number > 0 and number & (number - 1) == 0


def powers_below(size: int) -> list[int]:
    return [1 << bit for bit in range((size - 1).bit_length())]


def extent(bases: Sequence[Basis], rank: int) -> Shape:
    """The smallest shape that holds every basis."""
    return tuple(1 << max((basis[axis] for basis in bases), default=0).bit_length() for axis in range(rank))


def row_major_order(rank: int) -> list[int]:
    """Axes, fastest first."""
    return list(reversed(range(rank)))


def positions(bases: Iterable[Basis], shape: Shape) -> Array:
    """[index]: the row-major position that each index maps to."""
    table = np.zeros(1, np.int64)
    for basis in bases:
        table = np.concatenate([table, table ^ np.ravel_multi_index(basis, shape)])
    return table


def bases_of(table: Array, shape: tuple[int, int]) -> list[Basis] | None:
    """The inverse of `positions`; None unless the table is linear and reaches every element."""
    if not all(map(is_power_of_two, (len(table), *shape))) or table.min() < 0:
        return None
    bases: list[Basis] = [divmod(int(table[index]), shape[1]) for index in powers_below(len(table))]
    return bases if np.array_equal(positions(bases, shape), table) and covers(table, shape) else None


def covers(table: Array, shape: Shape) -> bool:
    """Whether a linear table reaches every element: all that it reaches, it reaches equally often."""
    return bool(len(table) == np.count_nonzero(table == 0) * np.prod(shape))


class Tiling:
    """Hands out bases that each double the box covered so far."""

    def __init__(self, box: Sequence[int]) -> None:
        self.box = list(box)

    def copies(self, count: int) -> list[Basis]:
        return [(0,) * len(self.box) for _ in powers_below(count)]

    def along(self, axis: int, count: int) -> list[Basis]:
        step = self.box[axis]
        self.box[axis] *= max(count, 1)
        return [tuple(step * n * (each == axis) for each in range(len(self.box))) for n in powers_below(max(count, 1))]

    def across(self, counts: Sequence[int], order: Sequence[int], shared_axis: int | None = None) -> list[Basis]:
        """Along each axis in turn. Along `shared_axis` all hold the same elements."""
        bases = []
        for axis in order:
            bases += self.copies(counts[axis]) if axis == shared_axis else self.along(axis, counts[axis])
        return bases

    def fill(self, shape: Sequence[int], order: Sequence[int]) -> list[Basis]:
        """Repeat the box until it covers `shape`."""
        return self.across([size // covered for size, covered in zip(shape, self.box, strict=True)], order)
