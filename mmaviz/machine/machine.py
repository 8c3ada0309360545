"""Executes instructions on data that keeps its identity, and records them as a trace."""

from dataclasses import replace

import numpy as np

from mmaviz.errors import Error
from mmaviz.isa.form import RegisterOperand
from mmaviz.isa.mma import Mma
from mmaviz.isa.moves import Transpose
from mmaviz.machine import moves
from mmaviz.machine.banks import CAPACITY, LINE, Access
from mmaviz.machine.data import NOTHING, Data, Matrices, Matrix
from mmaviz.machine.multiply import multiply
from mmaviz.machine.trace import MoveStep, MultiplyStep, Registers, Step, Tile, Trace


class Machine:
    """Owns shared memory. Registers belong to the caller, who names them and hands them in."""

    def __init__(self, arch: int, tiles: list[Tile], narrowest_bits: int) -> None:
        self.grains = max(1, 8 // narrowest_bits)
        end = max((tile.base + tile.size for tile in tiles), default=0)
        if end > CAPACITY[arch] * 1024:
            raise Error(f"The tiles end at byte {end:,}, but a block on sm_{arch} has {CAPACITY[arch]} KiB.")
        self.shared = Data.blank((-(-end // LINE) * LINE,), self.grains)
        self.trace = Trace(arch, Matrices(), self.shared.copy(), {tile.name: tile for tile in tiles})

    def image(self, tile: Tile, matrix: Matrix) -> Data:
        """The tile's bytes when it holds the matrix."""
        slots = tile.size * 8 // tile.dtype.bits
        patterns, ids = np.zeros(slots, matrix.patterns.dtype), np.full(slots, NOTHING)
        patterns[tile.layout.offsets], ids[tile.layout.offsets] = matrix.patterns, matrix.ids
        return Data.of(patterns, ids, tile.dtype.bits, self.grains)

    def fill(self, tile: Tile, matrix: Matrix) -> None:
        """Have the tile hold the matrix from the start."""
        for memory in (self.shared, self.trace.initial_shared):
            memory[tile.base : tile.base + tile.size] = self.image(tile, matrix)

    def deal(self, matrix: Matrix, operand: RegisterOperand) -> Data:
        """The matrix, spread over the threads as the operand needs it."""
        positions = operand.fragment.positions
        return Data.of(matrix.patterns.take(positions), matrix.first + positions, operand.dtype.bits, self.grains)

    def read(self, access: Access, memory: Data) -> Data:
        """The registers that the access connects to that memory."""
        places = moves.byte_addresses(access.form, access.addresses, access.active)
        ids = np.where(places[..., None] >= 0, memory.ids[places], NOTHING)
        return Data(moves.load(access.form, memory.raw, places), ids)

    def load(self, access: Access, tile: Tile, names: tuple[str, ...], before: Data | None = None) -> Registers:
        """Inactive lanes keep what their registers held `before`."""
        data = self.read(access, self.shared)
        if before is not None and access.form.suppliers == len(access.active):
            data[~access.active] = before[~access.active]
        loaded = Registers(names, data, tile.dtype)
        self.trace.steps.append(MoveStep(form=access.form, registers={"d": loaded}, access=access, tile=tile))
        return loaded

    def store(self, access: Access, tile: Tile, source: Registers) -> None:
        step = MoveStep(form=access.form, registers={"a": replace(source, dtype=tile.dtype)}, access=access, tile=tile)
        step.write(self.shared)
        self.trace.steps.append(step)

    def transpose(self, form: Transpose, source: Registers, names: tuple[str, ...]) -> Registers:
        result = Registers(names, source.data[moves.transpose_index(form)], source.dtype)
        self.trace.steps.append(Step(form=form, registers={"a": source, "d": result}))
        return result

    def multiply(self, form: Mma, sources: dict[str, Registers], names: tuple[str, ...]) -> Registers:
        sources = {role: replace(held, dtype=form.operand(role).dtype) for role, held in sources.items()}
        inputs = {role: form.operand(role).fragment.gather(held.patterns) for role, held in sources.items()}
        operand = form.operand("d")
        patterns = multiply(form, self.trace.arch, inputs).reshape(operand.fragment.stacked_shape)
        matrix = self.trace.matrices.add("D", form.d, patterns)
        result = Registers(names, self.deal(matrix, operand), form.d)
        self.trace.steps.append(MultiplyStep(form=form, registers={**sources, "d": result}, result=matrix))
        return result
