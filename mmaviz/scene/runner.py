"""What the runners of all kinds of step share: the machine, the tiles and the named registers."""

from copy import replace
from functools import singledispatch

import numpy as np
from msgspec.structs import fields

from mmaviz.arrays import Array
from mmaviz.errors import Error, quoted
from mmaviz.isa.form import Form, RegisterOperand
from mmaviz.isa.types import F32, TF32, ElementType
from mmaviz.machine import formats
from mmaviz.machine.data import Matrix
from mmaviz.machine.machine import Machine
from mmaviz.machine.trace import Registers
from mmaviz.scene.registers import RegisterFile, destinations, stems
from mmaviz.scene.schema import RegisterList, SceneError, StepKeys, TileKeys, blame
from mmaviz.scene.tiles import Tiles
from mmaviz.scene.variables import Scope
from mmaviz.words import listed

_DEFAULTS = [(field.name, field.encode_name) for field in fields(StepKeys) if field.name not in ("run", "caption")]


class Runner:
    def __init__(self, tiles: dict[str, TileKeys], arch: int, narrowest_bits: int) -> None:
        self.arch = arch
        self.machine = Machine(arch, narrowest_bits)
        self.tiles = Tiles(tiles, self.machine)
        self.registers = RegisterFile()
        self.ranged: tuple[StepKeys, Scope] | None = None
        """For a step whose formulas have names that range: its keys with those names left in, and their values."""

    def is_tile(self, given: RegisterList | None) -> bool:
        return isinstance(given, str) and given in self.tiles.declared and given not in self.registers

    def matrix(self, name: str, shape: tuple[int, int], dtype: ElementType, keep: Array | None = None) -> Matrix:
        """A tile's values, which must be of just that shape and type."""
        layout = self.tiles.layout(name, shape)
        matrix = self.tiles.matrix(
            name, layout.shape if layout else shape, dtype, keep if layout and layout.shape == shape else None
        )
        if matrix.shape != shape or not fits(matrix.dtype, dtype):
            raise Error(
                f"Tile {name} is {matrix.shape[0]}×{matrix.shape[1]} {matrix.dtype}, "
                f"but the operand is {shape[0]}×{shape[1]} {dtype}."
            )
        return matrix

    def zeros(self, name: str, shape: tuple[int, int], dtype: ElementType) -> Matrix:
        return self.machine.trace.matrices.add(name, dtype, np.zeros(shape, formats.unsigned(dtype.bits)))

    def dealt(self, name: str, patterns: Array, ids: Array, operand: RegisterOperand) -> Registers:
        data = self.machine.deal(patterns, ids, operand)
        return Registers(destinations(name, operand.registers), data, operand.dtype, dealt=True)

    def held(self, role: str, operand: RegisterOperand, given: RegisterList) -> Registers:
        """From registers, straight from a tile, or zero."""
        shape = operand.fragment.stacked_shape
        if is_zero(given):
            zeros = self.zeros(role.upper(), shape, operand.dtype)
            data = self.machine.deal(zeros.patterns, zeros.ids, operand)
            return Registers(("0",) * operand.registers, data, operand.dtype, constant=True)
        if self.is_tile(given):
            matrix = self.matrix(str(given), shape, operand.dtype)
            return self.dealt(role, matrix.patterns, matrix.ids, operand)
        size = operand.registers * operand.register_bits // 8
        registers = self.registers
        if len(names := stems(given)) == 1 and self.is_tile(name := names.pop()):  # its fragment, in another order
            registers = RegisterFile()
            registers.write(replace(self.held(role, operand, name), names=destinations(name, operand.registers)))
        return registers.read(given, size, operand.register_bits, operand.fragment.threads)


@singledispatch
def run_step(form: Form, keys: StepKeys, runner: Runner) -> Registers | None:
    """Returns the registers that the step writes. Each kind of form registers its own in `scene.steps`."""
    raise NotImplementedError(form.name)


def fits(dtype: ElementType, operand: ElementType) -> bool:
    return dtype is operand or (dtype, operand) == (F32, TF32)


def is_zero(given: RegisterList | None) -> bool:
    return given is None or set(given if isinstance(given, tuple) else (given,)) in ({0}, {"0"})


def into(keys: StepKeys, registers: int, default: str = "d") -> tuple[str, ...]:
    with blame("into"):
        return destinations(default if keys.into is None else keys.into, registers)


def check_keys(form: Form, keys: StepKeys, required: tuple[str, ...], optional: tuple[str, ...]) -> None:
    for attribute, key in _DEFAULTS:
        given = getattr(keys, attribute) is not None
        if given and key not in required + optional:
            raise SceneError(
                f"{form.short_name} does not take {quoted(key)}, only {listed(required + optional)}.", (key,)
            )
        if key in required and not given:
            raise Error(f"{form.short_name} needs '{key}'.")
