"""A wrong operand of a kernel's multiply, and the instruction that is blamed for it."""

from typing import NamedTuple

import numpy as np

from mmaviz.analysis.kernel.block_run import BlockRun
from mmaviz.analysis.kernel.operand_faults import Multiply, Side
from mmaviz.arrays import Array
from mmaviz.isa.mma import Mma
from mmaviz.machine.data import Matrix
from mmaviz.machine.trace import Mismatch


class Blame(NamedTuple):
    step: int
    thread: int
    mistake: str
    advice: str
    other: tuple[int, int] | None = None
    """The step and the thread of the access that disagrees with it."""


Explanation = tuple[Blame, str, Mismatch | None]


def wrong_pitch(run: BlockRun, matrix: Matrix, reached: Array, meant: Array) -> str:
    """Says so if the elements reached are those meant, indexed with another of the launch's sizes as the pitch."""
    rows, columns = np.divmod(meant[meant >= 0] - matrix.first, matrix.shape[1])
    for pitch in sorted(
        {size for each in run.launch.arguments.matrices.all for size in each.shape} - {matrix.shape[1]}
    ):
        if rows.any() and np.array_equal(reached[meant >= 0] - matrix.first, rows * pitch + columns):
            return f"its index takes the rows of {matrix.name} to be {pitch:,} apart, but they are {matrix.shape[1]:,}"
    return ""


class Fault:
    def __init__(self, run: BlockRun, multiply: Multiply, side: Side, k: Array, is_starved: bool) -> None:
        """`is_starved`: the block never reads some elements of that array which its results need."""
        self.is_starved = is_starved
        self.run, self.multiply, self.role, self.name = run, multiply, side.role, side.term.matrix.name
        self.has, self.needs = (each if side.role == "a" else each.T for each in (side.has, side.needs(k)))
        """As the operand is shaped."""
        self.wrong = (self.needs >= 0) & (self.needs != self.has)
        self.form = run.op(multiply.step).form
        self.bits = max(side.term.matrix.dtype.bits, getattr(self.form, side.role).bits if self.form else 32)
        self.first = tuple(np.argwhere(self.wrong)[0])

    def in_registers(self, matrix: Array) -> Array:
        """[thread, slot], from a table that is shaped as the operand."""
        assert isinstance(self.form, Mma)
        fragment = self.form.operands[self.role].fragment
        return fragment.scatter(matrix[None].repeat(fragment.products, 0))

    def wrong_pitch(self) -> str:
        matrix = self.run.launch.arguments.matrices.locate(self.needs[self.first])[0]
        return wrong_pitch(self.run, matrix, self.has[self.wrong], self.needs[self.wrong])

    def global_index(self, step: int, thread: int) -> Blame:
        matrices = self.run.launch.arguments.matrices
        advice = f"this load must bring {matrices.name_of(self.needs[self.first])}"
        if 0 <= self.has[self.first] < matrices.size:
            (own, *there), (wanted, *meant) = (matrices.locate(each[self.first]) for each in (self.has, self.needs))
            shift = [
                f"{new - old:+} in its {axis}"
                for old, new, axis in zip(there, meant, ("row", "column"), strict=True)
                if new != old
            ]
            if own is wanted:
                advice = self.wrong_pitch() or f"this load's index needs {' and '.join(shift)} there"
        return Blame(step, thread, "Wrong global index", advice)
