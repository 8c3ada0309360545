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


@dataclass(frozen=True, kw_only=True, repr=False)
class SharedMove(Form):
    """A warp's load or store. Each of the first `suppliers` lanes gives the address of `width` bytes."""

    store: bool
    packed_bits: int = 0
    """6 or 4 where a load widens elements of that size to a byte each; `wiring` then has the byte each starts in."""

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


@dataclass(frozen=True, kw_only=True, repr=False)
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

    @property
    def _matrix(self) -> Array:
        """[lane, slot, 2]: the row and the column in memory, for one matrix."""
        return _block(self.trans).coords

    @cached_property
    def operands(self) -> dict[str, RegisterOperand]:
        """The matrices as they lie in memory, one above the other: row r is the one whose address lane r gives."""
        block, rows = self._matrix, self.suppliers // self.matrices

        def place(lane: Array, slot: Array) -> tuple[Array, Array]:
            matrix, within = np.divmod(slot, block.shape[1])
            return block[lane, within, 0] + matrix * rows, block[lane, within, 1]

        shape = self.suppliers, self.width * 8 // self.dtype.bits
        return {self.role: RegisterOperand(self.dtype, Fragment.tabulate(shape, place))}

    @cached_property
    def wiring(self) -> Array:
        return _byte_positions(self.operands[self.role])


@dataclass(frozen=True, kw_only=True, repr=False)
class ByteMatrixMove(MatrixMove):
    """Blackwell's forms, with a byte of a register to each element. A matrix lies in memory as rows of 16."""

    rows: int

    @property
    def shape_name(self) -> str:
        return f"m16n{self.rows}" if self.trans else f"m{self.rows}n16"

    @cached_property
    def name(self) -> str:
        types = f"b8x16.b{self.packed_bits}x16_p{128 - 16 * self.packed_bits}" if self.packed_bits else "b8"
        return f"{self.family}.sync.aligned.{self.shape_name}.x{self.matrices}{'.trans' * self.trans}.shared.{types}"

    @property
    def short_name(self) -> str:
        return self.name.replace(".sync.aligned", "").replace(".shared", "")

    @property
    def summary(self) -> str:
        size = self.shape_name[1:].replace("n", "×")
        what = f"one {size} matrix" if self.matrices == 1 else f"{self.matrices} {size} matrices"
        elements = f"{self.packed_bits}-bit elements into a byte each" if self.packed_bits else "8-bit elements"
        return f"{'stores' if self.store else 'loads'} {what} of {elements}{', transposed' * self.trans}"

    @property
    def layout_evidence(self) -> str:
        return "documented"

    @property
    def suppliers(self) -> int:
        return self.rows * self.matrices

    @property
    def dtype(self) -> ElementType:
        return U8

    @property
    def _matrix(self) -> Array:
        """A load gives the layout of an 8-bit A. A store takes that of an accumulator."""
        if self.trans:
            return a_fragment(16, self.rows, 2 if self.store else 4).coords[..., ::-1]
        return a_fragment(self.rows, 16, 4).coords

    @cached_property
    def wiring(self) -> Array:
        row, column = np.moveaxis(self.operands[self.role].fragment.coords, -1, 0)
        return frozen(row * self.width + column * (self.packed_bits or 8) // 8)


@dataclass(frozen=True, kw_only=True, repr=False)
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


@dataclass(frozen=True, kw_only=True, repr=False)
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
    byte_forms = (
        [(8, True, 0)] if store else [(16, True, 0), (8, False, 6), (8, False, 4), (16, True, 6), (16, True, 4)]
    )
    for (rows, trans, bits), matrices in product(byte_forms, (4, 2, 1)):
        if rows * matrices <= WARP:
            yield ByteMatrixMove(
                store=store, matrices=matrices, trans=trans, rows=rows, packed_bits=bits, targets=since(100)
            )


def lane_forms(store: bool) -> Iterator[LaneMove]:
    for bits, vector, kind in product((32, 64, 16, 8, 128), (1, 2, 4), "busf"):
        if bits * vector <= 128 and (kind != "f" or bits in (32, 64)) and (kind == "b" or bits < 128):
            yield LaneMove(store=store, type_name=f"{kind}{bits}", vector=vector, targets=since(70))


def transpose_forms() -> Iterator[Transpose]:
    yield Transpose(targets=since(75))
