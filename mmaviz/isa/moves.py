"""Instructions that move data: between shared memory and registers, or between lanes."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from mmaviz.arrays import Array, frozen
from mmaviz.isa.form import Form, RegisterOperand
from mmaviz.isa.mma import a_fragment, b_fragment
from mmaviz.isa.targets import since
from mmaviz.isa.types import F16, F32, F64, TYPES, U8, ElementType
from mmaviz.layout.fragment import WARP, Fragment
from mmaviz.words import count


@dataclass(frozen=True, kw_only=True)
class SharedMove(Form):
    """A warp's load or store. Each of the first `suppliers` lanes gives the address of `width` bytes."""

    store: bool

    @property
    @abstractmethod
    def width(self) -> int: ...

    @property
    @abstractmethod
    def suppliers(self) -> int: ...

    @property
    @abstractmethod
    def dtype(self) -> ElementType:
        """The element type to assume where no tile gives one."""

    @property
    @abstractmethod
    def wiring(self) -> Array:
        """[lane, byte of its registers]: supplier * width + byte of that supplier's data, or -1 for a filler byte."""

    @property
    def register_bits(self) -> int:
        return 32

    @property
    def role(self) -> str:
        """The letter of its one register operand."""
        return "a" if self.store else "d"


@dataclass(frozen=True, kw_only=True)
class MatrixMove(SharedMove):
    """`ldmatrix` and `stmatrix`: 8×8 matrices of 16-bit elements, one register each."""

    matrices: int
    trans: bool

    @cached_property
    def name(self) -> str:
        return f"{self.family}.sync.aligned.m8n8.x{self.matrices}{'.trans' * self.trans}.shared.b16"

    @property
    def short_name(self) -> str:
        return f"{self.family}.x{self.matrices}{'.trans' * self.trans}"

    @property
    def family(self) -> str:
        return "stmatrix" if self.store else "ldmatrix"

    @property
    def summary(self) -> str:
        what = "one 8×8 matrix" if self.matrices == 1 else f"{self.matrices} 8×8 matrices"
        return f"{'stores' if self.store else 'loads'} {what} of 16-bit elements{', transposed' * self.trans}"

    @property
    def width(self) -> int:
        return 16

    @property
    def suppliers(self) -> int:
        return 8 * self.matrices

    @property
    def dtype(self) -> ElementType:
        return F16

    @cached_property
    def operands(self) -> dict[str, RegisterOperand]:
        """The matrices as they lie in memory, one above the other: row r is the one whose address lane r gives."""
        block = _block(self.trans).coords

        def place(lane: Array, slot: Array) -> tuple[Array, Array]:
            return block[lane, slot % 2, 0] + slot // 2 * 8, block[lane, slot % 2, 1]

        return {self.role: RegisterOperand(self.dtype, Fragment.tabulate((self.suppliers, 8), place))}

    @cached_property
    def wiring(self) -> Array:
        return _byte_positions(self.operands[self.role])


@dataclass(frozen=True, kw_only=True)
class LaneMove(SharedMove):
    """`ld.shared` and `st.shared`: each lane moves its own bytes, each vector component in a register of its own."""

    type_name: str
    vector: int = 1

    @cached_property
    def name(self) -> str:
        return f"{self.family}{f'.v{self.vector}' * (self.vector > 1)}.{self.type_name}"

    @property
    def family(self) -> str:
        return "st.shared" if self.store else "ld.shared"

    @property
    def summary(self) -> str:
        return f"each lane {'stores' if self.store else 'loads'} {count(self.width, 'byte')}"

    @property
    def component_bytes(self) -> int:
        return int(self.type_name[1:]) // 8

    @property
    def width(self) -> int:
        return self.vector * self.component_bytes

    @property
    def suppliers(self) -> int:
        return WARP

    @property
    def register_bits(self) -> int:
        return 64 if self.component_bytes == 8 else 32

    @property
    def dtype(self) -> ElementType:
        return TYPES.get(self.type_name) or {1: U8, 2: F16, 8: F64}.get(self.component_bytes, F32)

    @property
    def operands(self) -> dict[str, RegisterOperand]:
        return {}

    @cached_property
    def wiring(self) -> Array:
        size = self.component_bytes
        lane, component, byte = np.ogrid[:WARP, : self.vector, : max(4, size)]
        return frozen(np.where(byte < size, lane * self.width + component * size + byte, -1).reshape(WARP, -1))


@dataclass(frozen=True, kw_only=True)
class Transpose(Form):
    """`movmatrix`: transposes an 8×8 matrix across the warp."""

    @property
    def name(self) -> str:
        return "movmatrix.sync.aligned.m8n8.trans.b16"

    @property
    def short_name(self) -> str:
        return "movmatrix"

    @property
    def family(self) -> str:
        return "movmatrix"

    @property
    def summary(self) -> str:
        return "transposes an 8×8 matrix of 16-bit elements between lanes"

    @cached_property
    def operands(self) -> dict[str, RegisterOperand]:
        """Both in the coordinates of the input matrix."""
        return {"a": RegisterOperand(F16, _block(False)), "d": RegisterOperand(F16, _block(True))}

    @cached_property
    def wiring(self) -> Array:
        """[lane, byte of d]: lane * 4 + byte of a."""
        return _byte_positions(self.operands["d"])


def _block(transposed: bool) -> Fragment:
    return b_fragment(8, 2) if transposed else a_fragment(8, 8, 2)


def _byte_positions(operand: RegisterOperand) -> Array:
    size = operand.dtype.bits // 8
    return frozen((operand.fragment.positions[..., None] * size + np.arange(size)).reshape(WARP, -1))


def matrix_forms(store: bool) -> Iterator[MatrixMove]:
    for trans, matrices in product((False, True), (4, 2, 1)):
        yield MatrixMove(store=store, matrices=matrices, trans=trans, targets=since(90 if store else 75))


def lane_forms(store: bool) -> Iterator[LaneMove]:
    for bits, vector, kind in product((32, 64, 16, 8, 128), (1, 2, 4), "busf"):
        if bits * vector <= 128 and (kind != "f" or bits in (32, 64)) and (kind == "b" or bits < 128):
            yield LaneMove(store=store, type_name=f"{kind}{bits}", vector=vector, targets=since(70))


def transpose_forms() -> Iterator[Transpose]:
    yield Transpose(targets=since(75))
