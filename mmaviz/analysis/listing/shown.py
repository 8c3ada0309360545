"""What one view of a listing has to say, before it is drawn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from mmaviz.analysis.verdict import Verdict
from mmaviz.arrays import Array
from mmaviz.isa.form import Unlisted
from mmaviz.isa.targets import PREFERRED
from mmaviz.isa.types import TYPES
from mmaviz.machine.machine import Machine
from mmaviz.machine.trace import ListingStep, Trace
from mmaviz.mangling import plain_name
from mmaviz.sass.explain import explain
from mmaviz.sass.function import Function
from mmaviz.sass.instruction import Instruction

PARTS = 32
"""The picture's cells are elements of a matrix: a row for each line, a column for each register that it reads."""
Row = tuple[str | int | float | None, ...]


def address(instruction: Instruction) -> str:
    return f"{instruction.address:#06x}"


def heading(function: Function) -> str:
    return (plain_name(function.name)[:80] or "Listing") + f" · sm_{function.arch}" * bool(function.arch)


@dataclass(eq=False, kw_only=True)
class Shown:
    instruction: Instruction
    said: Verdict
    lines: Sequence[Instruction] = ()
    """Those in the picture."""
    beyond: Sequence[Instruction] = ()
    """Those outside it that a cell leads to. They are numbered after `lines`."""
    captions: list[str] = field(default_factory=list)
    """One for each beat."""
    columns: tuple[str, ...] = ()
    make_rows: Callable[[], list[Row]] = list
    """Of the table behind the picture, which only an export needs."""
    marked: Array | None = None
    subject: str = ""
    """Where the picture is not about the instruction."""

    @property
    def rows(self) -> list[Row]:
        return self.make_rows()

    @property
    def summary(self) -> str:
        return "" if self.subject else f"{address(self.instruction)}: {explain(self.instruction)}"

    @property
    def title(self) -> str:
        return self.subject or self.instruction.text[:100]

    @property
    def place(self) -> str:
        return "SASS" if self.subject else f"{heading(self.instruction.function)} · {address(self.instruction)}"

    def line_of(self, elements: Array | None) -> Instruction:
        lines = [*self.lines, *self.beyond]
        is_line = elements is not None and elements[0] // PARTS < len(lines)
        return lines[elements[0] // PARTS] if elements is not None and is_line else self.instruction

    def trace(self) -> Trace:
        trace = Machine(self.instruction.function.arch or PREFERRED, 8).trace
        trace.matrices.add("line", TYPES["u8"], np.zeros((max(1, len(self.lines) + len(self.beyond)), PARTS), np.uint8))
        form = Unlisted(text=self.subject or self.instruction.opcode, targets=frozenset({trace.arch}))
        trace.steps = [ListingStep(form=form, registers={}, shown=self)]
        return trace
