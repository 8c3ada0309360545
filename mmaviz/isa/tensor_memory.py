"""sm_100's tensor memory, and the moves between it and a warp's registers: `tcgen05.ld` and `tcgen05.st`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from mmaviz.isa.form import Form, RegisterOperand
from mmaviz.isa.mma import a_fragment
from mmaviz.isa.types import F32
from mmaviz.layout.fragment import WARP, Fragment
from mmaviz.words import count

"""Of 32-bit cells."""
TARGETS = frozenset({100})
_MOST_REGISTERS = 128


@dataclass(frozen=True, kw_only=True)
class TensorMemoryMove(Form):
    """One warp moves a block of `lanes` by `bits`, `repeats` times along the columns."""

    store: bool
    lanes: int
    bits: int
    repeats: int

    @property
    def has_halves(self) -> bool:
        """Shape 16x32bx2: the upper half of the warp makes a second access, some columns further on."""
        return self.lanes < WARP and self.bits == 32

    @property
    def shape_name(self) -> str:
        return f"{self.lanes}x{self.bits}b{'x2' * self.has_halves}"

    @property
    def columns(self) -> int:
        return self.bits // 32 * self.repeats * (1 + self.has_halves)

    @property
    def name(self) -> str:
        return f"{self.family}.sync.aligned.{self.shape_name}.x{self.repeats}.b32"

    @property
    def short_name(self) -> str:
        return f"{self.family}.{self.shape_name}.x{self.repeats}"

    @property
    def family(self) -> str:
        return "tcgen05.st" if self.store else "tcgen05.ld"

    @property
    def summary(self) -> str:
        block = f"{self.lanes} lanes by {count(self.columns, 'column')}"
        return f"{'stores' if self.store else 'loads'} {block} of tensor memory"

    @property
    def layout_evidence(self) -> str:
        return "documented"

    @property
    def role(self) -> str:
        """The letter of its one register operand."""
        return "a" if self.store else "d"

    @cached_property
    def operands(self) -> dict[str, RegisterOperand]:
        """The coordinates are lanes and columns from the address. Two halves lie side by side."""
        shape, lanes, repeats = (self.lanes, self.columns), self.lanes, self.repeats
        if self.bits == 32:
            fragment = Fragment.tabulate(shape, lambda thread, slot: (thread % lanes, thread // lanes * repeats + slot))
        elif self.bits == 64:
            fragment = Fragment.tabulate(
                shape, lambda thread, slot: (thread % 2 * 8 + thread // 4, thread // 2 % 2 + 2 * slot)
            )
        else:
            fragment = a_fragment(*shape, self.bits // 128)
        return {self.role: RegisterOperand(F32, fragment)}


def forms() -> Iterator[TensorMemoryMove]:
    """A shorthand with no .x means .x1."""
    shapes = (32, 32), (16, 256), (16, 128), (16, 64), (16, 32)
    for store, (lanes, bits), power in product((False, True), shapes, range(8)):
        form = TensorMemoryMove(store=store, lanes=lanes, bits=bits, repeats=1 << power, targets=TARGETS)
        if lanes * form.columns <= WARP * _MOST_REGISTERS:
            yield form
