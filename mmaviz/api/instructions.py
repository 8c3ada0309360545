"""One instruction: its layouts, its arithmetic and its bank conflicts."""

from dataclasses import dataclass

import numpy as np

from mmaviz.api import operands as check
from mmaviz.api.execute import ALL_LANES, execute
from mmaviz.api.inline import Drawn
from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.isa.catalogue import load_family
from mmaviz.isa.form import Form
from mmaviz.isa.mma import Mma
from mmaviz.isa.moves import SharedMove
from mmaviz.isa.spelling import resolve
from mmaviz.layout.fragment import Fragment
from mmaviz.machine import banks, formats
from mmaviz.machine.multiply import multiply
lazy from mmaviz.api.scenes import Scene


@dataclass(frozen=True, repr=False)
class Instruction(Drawn):
    """An instruction on one architecture. Get one from `mmaviz.instruction`."""

    form: Form
    capability: int

    @property
    def name(self) -> str:
        """The full PTX spelling."""
        return self.form.name

    @property
    def arch(self) -> str:
        return f"sm_{self.capability}"

    def __repr__(self) -> str:
        return f"mmaviz.instruction({self.name!r}, {self.arch!r})"

    def scene(self) -> Scene:
        """The default chain around it, to export or show."""
        return Scene(instruction=self.name, arch=self.arch)

    def fragment(self, operand: str) -> Fragment:
        """Which element of "a", "b", "c" or "d" each thread holds: see `.coords`."""
        return self.form.operand(operand).fragment

    def execute(self, **operands: object) -> Array:
        """Run on raw words [..., thread, register]. Returns D's words, or shared memory after a store."""
        load_family("mmaviz.api.execute_", type(self.form))
        return execute(self.form, self.capability, operands)

    def multiply(self, A: object, B: object, C: object = 0) -> Array:
        """A @ B + C with this instruction's arithmetic, on plain matrices. Leading axes are a batch."""
        form = self.form
        if not isinstance(form, Mma) or form.sparse or form.scale:
            raise Error(f"{form.short_name} is not a dense matrix multiply.")
        addend = check.numbers("C", C)
        given = (
            ("A", check.numbers("A", A), (form.m, form.k), form.a),
            ("B", check.numbers("B", B), (form.k, form.n), form.b),
            ("C", addend if addend.ndim else np.full((form.m, form.n), addend), (form.m, form.n), form.c),
        )
        patterns = []
        for name, values, shape, dtype in given:
            check.shaped(name, values, shape, "row, column")
            try:
                patterns.append((formats.encode(values, dtype), 2))
            except Error as error:
                raise Error(f"{name}: {error}") from None
        d = multiply(form, self.capability, dict(zip("abc", check.batched(*patterns), strict=True)))
        return d.view(f"<{'f' if form.d.is_float else 'i'}{d.itemsize}")


def instruction(text: str, arch: str | None = None) -> Instruction:
    """The instruction that the text names. Without `arch`: on sm_90, or the nearest target that has it."""
    return Instruction(*resolve(text, arch))


def bank_access(text: str, addresses: object, active: object = ALL_LANES, arch: str | None = None) -> banks.Access:
    """How shared memory serves it, given each lane's byte address: `.wavefronts`, `.ideal`, `.conflicts`."""
    form, capability = resolve(text, arch)
    if not isinstance(form, SharedMove):
        raise Error(
            f"{form.short_name} takes no shared-memory address. Try ldmatrix, stmatrix, ld.shared or st.shared."
        )
    given = check.integers("addresses", addresses)
    if given.shape == (form.suppliers,):
        given = np.resize(given, 32)
    if given.shape != (32,):
        raise Error(
            f"addresses must hold one byte address for each of the 32 lanes, not the shape {list(given.shape)}."
        )
    lanes, mask = check.lane_addresses(given), check.lane_mask(active)
    banks.check_addresses(form, capability, lanes, mask, banks.CAPACITY[capability] * 1024, "a block's shared memory")
    return banks.access(form, lanes, mask)
