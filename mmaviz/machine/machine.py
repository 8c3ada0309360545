"""Executes instructions on data that keeps its identity, and records them as a trace."""

from dataclasses import replace
from typing import TypedDict

import numpy as np

from mmaviz.arrays import Array
from mmaviz.isa.form import Form, RegisterOperand
from mmaviz.isa.mma import Mma
from mmaviz.isa.moves import Transpose
from mmaviz.isa.types import ElementType
from mmaviz.machine import formats, moves
from mmaviz.machine.banks import LINE, Access
from mmaviz.machine.data import NOTHING, Data, Matrices, Matrix
from mmaviz.machine.multiply import multiply
from mmaviz.machine.trace import CopyStep, MoveStep, MultiplyStep, Registers, Space, Step, Stored, Tile, Trace

Operand = Registers | Stored


class Machine:
    """Owns the memories. Registers belong to the caller, who names them and hands them in."""

    def __init__(self, arch: int, narrowest_bits: int) -> None:
        self.grains = max(1, 8 // narrowest_bits)
        self.memories: dict[Space, Data] = {}
        self.trace = Trace(arch, Matrices(), {})
        self.reserve("shared", 0)

    def reserve(self, space: Space, size: int) -> None:
        for memories in (self.memories, self.trace.initial):
            memories[space] = memories.get(space, Data.blank((0,), self.grains)).grown(-(-size // LINE) * LINE)

    def add_tile(self, tile: Tile) -> None:
        self.reserve(tile.space, tile.base + tile.size)
        self.trace.tiles[tile.name] = tile

    def preload(self, space: Space, slots: Array, dtype: ElementType, patterns: Array, ids: Array) -> None:
        """Have memory hold these elements from the start."""
        for memories in (self.memories, self.trace.initial):
            memories[space].put(slots, dtype.bits, patterns, ids)

    def preload_packed(self, tile: Tile, patterns: Array, ids: Array, bits: int) -> None:
        """Every 16 elements of a byte tile take `bits` each, from the start of their 16 bytes."""
        piece, within = np.divmod(tile.slots, 16)
        for pair in range(bits // 2):
            slots = piece * 64 + within * bits // 2 + pair
            self.preload("shared", slots, ElementType("u2", 2), patterns >> 2 * pair & 3, ids)

    def deal(self, patterns: Array, ids: Array, operand: RegisterOperand) -> Data:
        """A matrix, spread over the threads as the operand needs it."""
        positions = operand.fragment.positions
        held = (
            np.where(positions >= 0, patterns.take(positions), 0),
            np.where(positions >= 0, ids.take(positions), NOTHING),
        )
        return Data.of(*held, operand.dtype.bits, self.grains)

    def fetch(self, space: Space, slots: Array, dtype: ElementType, tile: Tile | None = None) -> Stored:
        """The matrix that memory holds at those slots."""
        memory, present = self.memories[space], slots >= 0
        patterns = memory.patterns(dtype.bits)[slots] * present
        return Stored(
            space, dtype, slots, patterns, np.where(present, memory.elements(dtype.bits)[slots], NOTHING), tile
        )

    def fetch_packed(self, slots: Array, dtype: ElementType, tile: Tile) -> Stored:
        """From what `preload_packed` wrote. The result's slots are the bytes in which the elements start."""
        memory, bits = self.memories["shared"], dtype.value_bits
        pairs = slots // 16 * 64 + slots % 16 * bits // 2
        patterns = formats.unpack_padded(memory.raw, bits)[slots] << dtype.unused
        return Stored("shared", dtype, pairs // 4, patterns, memory.elements(2)[pairs], tile)

    def read(self, access: Access, memory: Data) -> Data:
        """The registers that the access connects to that memory."""
        form = access.form
        places = moves.byte_addresses(form, access.addresses, access.active)
        ids = memory.ids[places]
        if form.packed_bits:
            element = form.operands["d"].fragment.coords[..., 1]
            ids = memory.elements(2)[places // 16 * 64 + element * form.packed_bits // 2][..., None]
        ids = np.where(places[..., None] >= 0, np.broadcast_to(ids, (*places.shape, self.grains)), NOTHING)
        return Data(moves.load(form, memory.raw, places), ids)

    def load(
        self, access: Access, tile: Tile, names: tuple[str, ...], before: Data | None, variants: dict[str, Access]
    ) -> Registers:
        """Inactive lanes keep what their registers held `before`."""
        data = self.read(access, self.memories["shared"])
        if before is not None and not access.form.operands:
            data[~access.active] = before[~access.active]
        loaded = Registers(names, data, tile.dtype)
        self._move(access, tile, loaded, variants)
        return loaded

    def store(self, access: Access, tile: Tile, source: Registers, variants: dict[str, Access]) -> None:
        self._move(access, tile, replace(source, dtype=tile.dtype), variants)

    def _move(self, access: Access, tile: Tile, held: Registers, variants: dict[str, Access]) -> None:
        form, names, others = access.form, tuple(variants), tuple(variants.values())
        self._record(
            MoveStep(
                form=form, registers={form.role: held}, access=access, tile=tile, variants=others, variant_names=names
            )
        )

    def transpose(self, form: Transpose, source: Registers, names: tuple[str, ...]) -> Registers:
        source = _as_read_by(form, source)
        result = Registers(names, source.data[moves.transpose_index(form)], source.dtype)
        self._record(Step(form=form, registers={"a": source, "d": result}))
        return result

    def copy(self, form: Form, source: Operand, target: tuple[str, ...] | Stored, facts: str) -> Registers | None:
        """To named registers, or to the places of a stored matrix."""
        source = _as_read_by(form, source) if isinstance(source, Registers) else source
        reading = Step(form=form, **_split({"a": source}))
        result = self._written(form, target, reading.patterns("a")[0], reading.elements("a")[0])
        self._record(CopyStep(form=form, **_split({"a": source, "d": result}), facts=facts))
        return result if isinstance(result, Registers) else None

    def multiply(
        self, form: Mma, sources: dict[str, Operand], target: tuple[str, ...] | Stored,
        immediates: dict[str, int], logical: Matrix | None = None,
    ) -> Registers | None:  # fmt: skip
        operands = form.operands_with(immediates)
        sources = {
            role: replace(each, dtype=operands[role].dtype) if isinstance(each, Registers) else each
            for role, each in sources.items()
        }
        reading = Step(form=form, **_split(sources), immediates=immediates)
        patterns = multiply(form, self.trace.arch, {role: reading.patterns(role) for role in sources}, immediates)
        matrix = self.trace.matrices.add("D", form.d, patterns.reshape(-1, form.n))
        result = self._written(form, target, matrix.patterns, matrix.ids)
        places = _split(sources | {"d": result})
        self._record(MultiplyStep(form=form, **places, immediates=immediates, result=matrix, logical=logical))
        return result if isinstance(result, Registers) else None

    def _written(self, form: Form, target: tuple[str, ...] | Stored, patterns: Array, ids: Array) -> Operand:
        if isinstance(target, Stored):
            return replace(target, patterns=patterns, elements=ids)
        return Registers(target, self.deal(patterns, ids, form.operands["d"]), form.operands["d"].dtype)

    def _record(self, step: Step) -> None:
        step.write(self.memories)
        self.trace.steps.append(step)


class _Places(TypedDict):
    registers: dict[str, Registers]
    stored: dict[str, Stored]


def _as_read_by(form: Form, source: Registers) -> Registers:
    """A move cuts a register into elements of its own width, whatever the register holds."""
    dtype = form.operands["a"].dtype
    return source if source.dtype.bits == dtype.bits else replace(source, dtype=dtype)


def _split(operands: dict[str, Operand]) -> _Places:
    return {
        "registers": {role: each for role, each in operands.items() if isinstance(each, Registers)},
        "stored": {role: each for role, each in operands.items() if isinstance(each, Stored)},
    }
