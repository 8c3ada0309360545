"""What a run leaves behind: steps that move or combine elements. Every picture is drawn from one."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

import numpy as np

from mmaviz.arrays import Array
from mmaviz.isa.form import Form
from mmaviz.isa.mma import Mma
from mmaviz.isa.types import ElementType
from mmaviz.layout.tile import TileLayout
from mmaviz.machine import moves
from mmaviz.machine.banks import Access
from mmaviz.machine.data import Data, Matrices, Matrix


@dataclass(frozen=True, eq=False)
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


@dataclass(frozen=True, eq=False)
class Tile:
    """A named stretch of shared memory."""

    name: str
    dtype: ElementType
    layout: TileLayout
    base: int

    @property
    def size(self) -> int:
        """Bytes."""
        return -(-self.layout.span * self.dtype.bits // 8)


@dataclass(frozen=True, eq=False, kw_only=True)
class Step:
    """One instruction, over all its threads."""

    form: Form
    registers: dict[str, Registers]
    """By the operand's PTX letter; "d" is written and the others are read."""


@dataclass(frozen=True, eq=False, kw_only=True)
class MoveStep(Step):
    """A load or a store."""

    access: Access
    tile: Tile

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

    def write(self, shared: Data) -> None:
        """Apply the step to shared memory."""
        if self.access.form.store:
            index = moves.stored_bytes(self.places, self.access.form)
            shared[self.places[index]] = self.held.data[index]


@dataclass(frozen=True, eq=False, kw_only=True)
class MultiplyStep(Step):
    result: Matrix

    @property
    def mma(self) -> Mma:
        return cast(Mma, self.form)

    def elements(self, role: str) -> Array:
        """[product, row, column]: the element that the instruction finds at each place of an operand."""
        return self.form.operand(role).fragment.gather(self.registers[role].elements)


@dataclass(eq=False)
class Trace:
    arch: int
    matrices: Matrices
    initial_shared: Data
    tiles: dict[str, Tile] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)

    def shared_after(self, index: int) -> Data:
        """Shared memory once the step has run, by replaying the stores."""
        shared = self.initial_shared.copy()
        for step in self.steps[: index + 1]:
            if isinstance(step, MoveStep):
                step.write(shared)
        return shared
