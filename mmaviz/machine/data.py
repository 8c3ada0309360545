"""Bytes together with the identity of the elements in them."""

from bisect import bisect_right
from dataclasses import dataclass, field

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import unknown
from mmaviz.isa.types import ElementType
from mmaviz.machine import formats

NOTHING = -1
"""The identity of bits that belong to no element, and the value of any attribute that does not apply."""


@dataclass(frozen=True, eq=False, repr=False)
class Data:
    """Indexing selects bytes, and their identities go with them."""

    raw: Array
    """uint8 [..., byte]."""
    ids: Array
    """int32 [..., byte, grain]: a byte has as many grains as the trace's narrowest element needs."""

    @classmethod
    def blank(cls, shape: tuple[int, ...], grains: int) -> Data:
        return cls(np.zeros(shape, np.uint8), np.full((*shape, grains), NOTHING, np.int32))

    @classmethod
    def of(cls, patterns: Array, ids: Array, bits: int, grains: int) -> Data:
        """Pack the elements along the last axis."""
        raw = formats.pack(patterns, bits)
        return cls(raw, ids.astype(np.int32).repeat(bits * grains // 8, axis=-1).reshape(*raw.shape, grains))

    @classmethod
    def join(cls, parts: list[Data]) -> Data:
        return cls(np.concatenate([part.raw for part in parts], -1), np.concatenate([part.ids for part in parts], -2))

    def __getitem__(self, index: Array | slice | tuple[Array | slice, ...]) -> Data:
        return Data(self.raw[index], self.ids[index])

    def __setitem__(self, index: Array | slice | tuple[Array | slice, ...], data: Data) -> None:
        self.raw[index], self.ids[index] = data.raw, data.ids

    def copy(self) -> Data:
        return Data(self.raw.copy(), self.ids.copy())

    def grown(self, size: int) -> Data:
        """A memory of at least that many bytes."""
        missing = size - len(self.raw)
        return Data.join([self, Data.blank((missing,), self.ids.shape[-1])]) if missing > 0 else self

    def put(self, slots: Array, bits: int, patterns: Array, ids: Array) -> None:
        """Write elements into a memory. A slot of -1 is skipped."""
        wanted, every = slots >= 0, self.patterns(bits)
        every[slots[wanted]] = patterns[wanted]
        if bits < 8:
            self.raw[:] = formats.pack(every, bits)
        self.ids.reshape(len(every), -1)[slots[wanted]] = ids[wanted, None]

    def patterns(self, bits: int) -> Array:
        """[..., slot]: the bits of each slot of that width."""
        return formats.unpack(self.raw, bits)

    def elements(self, bits: int) -> Array:
        """[..., slot]: the element in each slot of that width; where it holds several, the first."""
        return self.ids.reshape(*self.raw.shape[:-1], -1)[..., :: bits * self.ids.shape[-1] // 8]


class ByElement:
    """Numbers that an element's identity looks up, NOTHING until set. Only the part that is used takes memory."""

    def __init__(self, elements: int, *columns: int) -> None:
        self._table = np.zeros((elements + 1, *columns), np.int32)

    def __getitem__(self, index: Array | tuple[Array, int]) -> Array:
        return np.asarray(self._table[index] + NOTHING)

    def __setitem__(self, index: Array | tuple[Array, int | slice], numbers: Array | int) -> None:
        self._table[index] = numbers - NOTHING
        self._table[NOTHING] = 0


@dataclass(frozen=True, eq=False, repr=False)
class Matrix:
    """A named matrix, whose elements keep their identity wherever they go."""

    name: str
    dtype: ElementType
    patterns: Array
    """[row, column]."""
    first: int
    is_filler: bool = False
    """What a copy writes where it has no data."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.patterns.shape[0], self.patterns.shape[1]

    @property
    def ids(self) -> Array:
        return np.arange(self.first, self.first + self.patterns.size).reshape(self.shape)


@dataclass(eq=False, repr=False)
class Matrices:
    """Deals out identities: consecutive numbers, matrix after matrix, row-major."""

    all: list[Matrix] = field(default_factory=list)
    size: int = 0

    def add(self, name: str, dtype: ElementType, patterns: Array, is_filler: bool = False) -> Matrix:
        """A name that is taken gets a number: D, D2, D3."""
        taken = {matrix.name for matrix in self.all}
        free = next(each for each in (name, *(f"{name}{n + 2}" for n in range(len(taken)))) if each not in taken)
        self.all.append(Matrix(free, dtype, patterns, self.size, is_filler))
        self.size += patterns.size
        return self.all[-1]

    def named(self, name: str) -> Matrix:
        for spelling in (name, name.upper()):
            for matrix in self.all:
                if matrix.name == spelling:
                    return matrix
        raise unknown("matrix", name, (matrix.name for matrix in self.all))

    def locate(self, element: int) -> tuple[Matrix, int, int]:
        matrix = self.all[bisect_right(self.all, element, key=lambda each: each.first) - 1]
        return matrix, *divmod(int(element) - matrix.first, matrix.shape[1])

    def name_of(self, element: int) -> str:
        matrix, row, column = self.locate(element)
        return f"{matrix.name}[{row}, {column}]"

    def coordinates(self, elements: Array) -> tuple[Array, Array, Array]:
        """The index of the matrix, the row and the column of each."""
        firsts = np.array([matrix.first for matrix in self.all])
        which = np.searchsorted(firsts, elements, side="right") - 1
        widths = np.array([matrix.shape[1] for matrix in self.all])
        return which, *np.divmod(elements - firsts[which], widths[which])
