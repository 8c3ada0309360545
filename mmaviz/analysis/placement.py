"""Where in its matrix each element of an operand belongs, with results placed by what was multiplied."""

import numpy as np
from msgspec import Struct

from mmaviz.arrays import Array, distinct
from mmaviz.machine.data import NOTHING, Matrix
from mmaviz.machine.trace import PackStep, Trace


class Axes(Struct, frozen=True, eq=False):
    """An operand made of whole lines of a matrix: the line that each of its rows and columns is."""

    rows: Array
    columns: Array
    transposed: bool = False
    source: object = None

    @property
    def in_order(self) -> bool:
        return consecutive(self.rows) and consecutive(self.columns)

    @property
    def coordinates(self) -> tuple[Array, Array]:
        """The row and the column in the matrix, for each place of the operand."""
        rows, columns = np.broadcast_arrays(self.rows[:, None], self.columns)
        return (columns, rows) if self.transposed else (rows, columns)

    def taken_from(self, table: Array, origin: tuple[int, int] = (0, 0)) -> Array:
        """For each place, its entry in a table that starts at `origin` of the matrix; NOTHING outside."""
        rows, columns = (each - start for each, start in zip(self.coordinates, origin, strict=True))
        inside = (rows >= 0) & (columns >= 0) & (rows < table.shape[0]) & (columns < table.shape[1])
        found = table[rows * inside, columns * inside]
        return np.asarray(np.where(inside, found, NOTHING))


class Placed(Struct, frozen=True, eq=False):
    elements: Array
    rows: Array
    columns: Array
    known: Array
    """False for what a copy filled in, which is right anywhere."""
    whole: Array
    """[row, column]: the identities of the matrix that they are part of."""
    source: object

    def axes(self) -> Axes | None:
        """None where a row or a column of the operand mixes lines of the matrix."""
        for transposed in (False, True):
            down, across = (self.columns, self.rows) if transposed else (self.rows, self.columns)
            rows, columns = down[:, 0], across[0]
            if not self.known.all():
                i, j = np.argwhere(self.known)[0]
                rows, columns = np.arange(len(rows)) + down[i, j] - i, np.arange(len(columns)) + across[i, j] - j
            if not self.differs(axes := Axes(rows, columns, transposed, self.source)).any():
                return axes
        return None

    def differs(self, axes: Axes) -> Array:
        rows, columns = axes.coordinates
        return np.asarray(((rows != self.rows) | (columns != self.columns)) & self.known | (self.elements < 0))

    def window(self, transposed: bool, around: Array | None = None, origin: tuple[int, int] = (0, 0)) -> Axes:
        """The window that it covers, or else the one around that place or its first element, aligned from `origin`."""
        down, across = (each[self.known] for each in (self.rows, self.columns)[:: -1 if transposed else 1])
        height, width = self.elements.shape
        order = -1 if transposed else 1
        inside = np.array([down[0], across[0]]) if around is None else around[::order]
        row, column = inside - (inside - origin[::order]) % (height, width)
        if around is None and np.ptp(down) == height - 1 and np.ptp(across) == width - 1:
            row, column = down.min(), across.min()
        return Axes(row + np.arange(height), column + np.arange(width), transposed, self.source)

    def needs(self, axes: Axes) -> Array:
        """The identities in that window, and NOTHING past the matrix's edge."""
        return axes.taken_from(self.whole)


def consecutive(lines: Array) -> bool:
    return bool((np.diff(lines) == 1).all())


def in_step(first: Array, second: Array) -> bool:
    """Whether two lists of lines differ only in where they start."""
    return bool(np.ptp(first - second) == 0)


def is_shifted(rows: Array, columns: Array, other_rows: Array, other_columns: Array) -> bool:
    return in_step(rows, other_rows) and in_step(columns, other_columns)


class Origins:
    def __init__(self, trace: Trace) -> None:
        self.matrices = trace.matrices
        self._packed = [step.registers["d"] for step in trace.steps if isinstance(step, PackStep)]
        self.results: dict[Matrix, Axes] = {}
        """The rows of A and the columns of B that each result is the product of."""

    def has_width(self, matrix: Matrix, bits: int) -> bool:
        """As its own, or after a conversion."""
        converted = (held for held in self._packed if held.dtype.bits == bits)
        return matrix.dtype.bits == bits or any(matrix in self.matrices_in(held.elements) for held in converted)

    def matrices_in(self, elements: Array) -> list[Matrix]:
        """In the order in which they appear, fillers left out."""
        which = self.matrices.coordinates(elements[elements >= 0])[0]
        found = (self.matrices.all[at] for at in which[np.sort(np.unique(which, return_index=True)[1])])
        return [matrix for matrix in found if not matrix.is_filler]

    def place(self, elements: Array, k_axis: int = 1) -> Placed | None:
        """None where they come from matrices that nothing relates."""
        groups: dict[object, list[Matrix]] = {}
        for matrix in self.matrices_in(elements):
            source = self.results[matrix].source if matrix in self.results else matrix
            clash = any(self._overlap(matrix, other) for other in groups.get(source, ()))
            groups.setdefault(matrix if clash else source, []).append(matrix)
        pieces = [self._piece(elements, group, source) for source, group in groups.items()]
        return pieces[0] if len(pieces) == 1 else _joined(pieces, k_axis) if pieces else None

    def _overlap(self, first: Matrix, second: Matrix) -> bool:
        one, other = self.results[first], self.results[second]
        return bool(set(one.rows) & set(other.rows) and set(one.columns) & set(other.columns))

    def _piece(self, elements: Array, group: list[Matrix], source: object) -> Placed:
        rows, columns, known = np.zeros_like(elements), np.zeros_like(elements), np.zeros(elements.shape, bool)
        results = [self.results[matrix] for matrix in group if matrix in self.results]
        whole = group[0].ids
        if results:
            shape = max(each.rows.max() for each in results) + 1, max(each.columns.max() for each in results) + 1
            whole = np.full(shape, NOTHING)
        for matrix in group:
            own = (elements >= matrix.first) & (elements < matrix.first + matrix.patterns.size)
            row, column = np.divmod(elements[own] - matrix.first, matrix.shape[1])
            if axes := self.results.get(matrix):
                row, column = axes.rows[row], axes.columns[column]
                whole[axes.coordinates] = matrix.ids
            rows[own], columns[own], known[own] = row, column, True
        return Placed(elements, rows, columns, known, whole, source)


def _joined(pieces: list[Placed], k_axis: int) -> Placed | None:
    """Unrelated matrices lie side by side in the order in which they appear, along k if they fit that way."""
    elements, known = pieces[0].elements, np.any([piece.known for piece in pieces], axis=0)
    source = tuple(piece.source for piece in pieces)
    if all(piece.axes() for piece in pieces):
        grid: Array = np.indices(elements.shape)
        return Placed(elements, grid[0], grid[1], known, elements, source)
    lines = [(distinct(piece.rows[piece.known]), distinct(piece.columns[piece.known])) for piece in pieces]
    for axis in (k_axis, 1 - k_axis):
        sizes = [len(each[axis]) for each in lines]
        if sum(sizes) != elements.shape[axis] or any(len(each[1 - axis]) != elements.shape[1 - axis] for each in lines):
            continue
        at = np.zeros((2, *elements.shape), int)
        for piece, own, start in zip(pieces, lines, np.cumsum(sizes) - sizes, strict=True):
            for side, has in enumerate((piece.rows, piece.columns)):
                at[side][piece.known] = np.searchsorted(own[side], has[piece.known]) + start * (side == axis)
        whole = np.concatenate([piece.whole[np.ix_(*own)] for piece, own in zip(pieces, lines, strict=True)], axis)
        return Placed(elements, at[0], at[1], known, whole, source)
    return None
