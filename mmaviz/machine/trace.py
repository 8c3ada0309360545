"""What a run leaves behind: steps that move or combine elements. Every picture is drawn from one."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal, cast

import numpy as np

from mmaviz.arrays import Array
from mmaviz.isa.form import Form, RegisterOperand
from mmaviz.isa.mma import Mma
from mmaviz.isa.types import ElementType
from mmaviz.layout.fragment import WARP
from mmaviz.layout.tile import TileLayout
from mmaviz.machine import moves
from mmaviz.machine.banks import Access
from mmaviz.machine.data import Data, Matrices, Matrix
from mmaviz.machine.sparse import kept_columns

if TYPE_CHECKING:
    from mmaviz.analysis.listing.shown import Shown
    from mmaviz.isa.descriptor import Descriptor
    from mmaviz.notation.read import Layout

Space = Literal["shared", "global", "tensor"]


@dataclass(frozen=True, eq=False, repr=False)
class Registers:
    """A vector of registers, as one instruction read or wrote it."""

    names: tuple[str, ...]
    """One for each register, such as fa[3]."""
    data: Data
    """[thread, byte]."""
    dtype: ElementType
    """How its slots are read."""
    dealt: bool = False
    """Filled straight from a matrix, not by an earlier step."""
    constant: bool = False
    is_nameless: bool = False
    """Its values came from no array, so they say more than its identities do."""

    @property
    def register_bits(self) -> int:
        return int(self.data.raw.shape[1]) * 8 // len(self.names)

    @property
    def slot_bits(self) -> int:
        return min(self.dtype.bits, self.register_bits)

    @property
    def per_register(self) -> int:
        return self.register_bits // self.slot_bits

    @cached_property
    def elements(self) -> Array:
        """[thread, slot]."""
        return self.data.elements(self.slot_bits)

    @cached_property
    def patterns(self) -> Array:
        """[thread, slot]."""
        return self.data.patterns(self.slot_bits)


@dataclass(frozen=True, eq=False, repr=False)
class Tile:
    """A named stretch of memory."""

    name: str
    dtype: ElementType
    layout: TileLayout
    base: int
    space: Space = "shared"

    @property
    def size(self) -> int:
        """Bytes."""
        return -(-self.layout.span * self.dtype.bits // 8)

    @property
    def slots(self) -> Array:
        """[row, column]: the element's place, in elements from address 0."""
        return np.asarray(self.base * 8 // self.dtype.bits + self.layout.offsets)


@dataclass(frozen=True, eq=False, repr=False)
class Stored:
    """An operand that an instruction reads or writes in memory, as a matrix."""

    space: Space
    dtype: ElementType
    slots: Array
    """[row, column]: in elements from address 0, or -1 where the instruction touches no memory."""
    patterns: Array
    elements: Array
    tile: Tile | None = None
    lanes: Array | None = None
    """[row, column]: the lane that moves the element, where one does."""
    descriptor: Descriptor | None = None
    mn_major: bool = False


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Step:
    """One instruction, over all its threads."""

    form: Form
    registers: dict[str, Registers]
    """By the operand's PTX letter; "d" is written and the others are read."""
    stored: dict[str, Stored] = field(default_factory=dict)
    """Likewise, for the operands in memory."""
    immediates: dict[str, int] = field(default_factory=dict)

    @cached_property
    def operands(self) -> dict[str, RegisterOperand]:
        return self.form.operands_with(self.form.settle(self.immediates))

    @property
    def threads(self) -> int:
        return self.form.threads if isinstance(self.form, Mma) else WARP

    @property
    def roles(self) -> list[str]:
        return list(self.registers | self.stored)

    def elements(self, role: str) -> Array:
        """[product, row, column]: the element that the instruction finds at each place of an operand."""
        if role in self.stored:
            return self.stored[role].elements[None]
        return self.operands[role].fragment.gather(self.registers[role].elements)

    def patterns(self, role: str) -> Array:
        if role in self.stored:
            return self.stored[role].patterns[None]
        return self.operands[role].fragment.gather(self.registers[role].patterns)

    def dtype(self, role: str) -> ElementType:
        return self.stored[role].dtype if role in self.stored else self.registers[role].dtype

    def write(self, memories: dict[Space, Data]) -> None:
        """Apply the step to memory."""
        if written := self.stored.get("d"):
            memories[written.space].put(written.slots, written.dtype.bits, written.patterns, written.elements)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CopyStep(Step):
    """Moves a matrix from "a" to "d" as a whole, with no address from each lane that the banks could be judged by."""

    facts: str = ""
    """What the step's keys amount to, in a sentence."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LayoutStep(Step):
    """No instruction: a layout by itself as "a", or its conversion into "d"."""

    layouts: tuple[Layout, ...]
    headline: str
    facts: str

    @property
    def threads(self) -> int:
        return max((len(held.elements) for held in self.registers.values()), default=WARP)


@dataclass(frozen=True, eq=False, repr=False)
class Excerpt:
    """The part of an array around what an instruction touches."""

    title: str
    note: str
    dtype: ElementType
    numbers: tuple[Array, Array]
    """Of its rows and its columns."""
    patterns: Array
    elements: Array
    lanes: Array
    """[row, column]: the lane that moves the element, -1 for none, or WARP where a copy engine does."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LaneStep(Step):
    """Any other instruction of a kernel. It reads the roles that begin with "a" and writes "d"."""

    excerpts: dict[str, Excerpt] = field(default_factory=dict)
    summary: str = ""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ListingStep(Step):
    """No execution: a view of a SASS listing."""

    shown: Shown


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PackStep(Step):
    """Narrows the elements of "a" into "d". They keep their lanes and their identities."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MoveStep(Step):
    """A load or a store."""

    access: Access
    tile: Tile
    variants: tuple[Access, ...] = ()
    """Where its formulas have free names: the distinct accesses over their whole range."""
    variant_names: tuple[str, ...] = ()
    """For each of those, the first values that give it, such as "k = 2"."""

    @property
    def held(self) -> Registers:
        return self.registers[self.access.form.role]

    @cached_property
    def places(self) -> Array:
        """[lane, byte of its registers]: the address that the byte moves from or to, or -1."""
        return moves.byte_addresses(self.access.form, self.access.addresses, self.access.active)

    @cached_property
    def slot_bytes(self) -> Array:
        """[slot]: the register byte in which it starts."""
        return np.asarray(np.arange(self.held.elements.shape[1]) * self.held.slot_bits // 8)

    @cached_property
    def slot_suppliers(self) -> Array:
        """[lane, slot]: the lane whose address it uses, or -1."""
        form = self.access.form
        return np.where(self.places >= 0, form.wiring // form.width, -1).take(self.slot_bytes, axis=1)

    @property
    def slot_wavefronts(self) -> Array:
        return np.where(self.slot_suppliers >= 0, self.access.wavefront[self.slot_suppliers], -1)

    def write(self, memories: dict[Space, Data]) -> None:
        if self.access.form.store:
            index = moves.stored_bytes(self.places, self.access.form)
            memories["shared"][self.places[index]] = self.held.data[index]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MultiplyStep(Step):
    result: Matrix
    logical: Matrix | None = None
    """The matrix with its zeros, where a sparse A was packed from one."""

    @property
    def mma(self) -> Mma:
        return cast(Mma, self.form)

    @cached_property
    def inputs(self) -> dict[str, Array]:
        """The patterns [product, row, column] of all that it reads."""
        return {role: self.patterns(role) for role in self.roles if role != "d"}

    @cached_property
    def kept(self) -> Array:
        """[product, row, column of A as stored]: its k."""
        if self.mma.sparse:
            return kept_columns(self.mma, self.patterns("metadata"))
        return np.broadcast_to(np.arange(self.mma.k), self.elements("a").shape)


@dataclass(frozen=True, eq=False, repr=False)
class Mismatch:
    """The elements [row, column] that a matrix has, and those that it needs: NOTHING where any will do."""

    subject: str
    has: Array
    needs: Array
    numbers: tuple[Array, Array]


@dataclass(eq=False, repr=False)
class Trace:
    arch: int
    matrices: Matrices
    initial: dict[Space, Data]
    tiles: dict[str, Tile] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    warp: int | None = None
    """Which of a kernel's warps it shows, or the first of those."""
    mismatch: Mismatch | None = None

    def memories_after(self, index: int) -> dict[Space, Data]:
        """Once the step has run, by replaying the writes."""
        memories = {space: memory.copy() for space, memory in self.initial.items()}
        for step in self.steps[: index + 1]:
            step.write(memories)
        return memories

    def shared_after(self, index: int) -> Data:
        return self.memories_after(index)["shared"]
