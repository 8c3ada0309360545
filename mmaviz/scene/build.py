"""Runs a scene's steps on the machine."""

from functools import singledispatchmethod

import numpy as np
from msgspec import Struct
from msgspec.structs import fields

from mmaviz.analysis.selection import read_selection
from mmaviz.errors import Error, quoted
from mmaviz.isa import targets
from mmaviz.isa.form import Form
from mmaviz.isa.mma import Mma
from mmaviz.isa.moves import SharedMove, Transpose
from mmaviz.isa.spelling import find
from mmaviz.isa.types import F32, TF32
from mmaviz.machine import formats
from mmaviz.machine.data import Matrix
from mmaviz.machine.machine import Machine
from mmaviz.machine.trace import Registers, Trace
from mmaviz.scene.addresses import tile_access
from mmaviz.scene.defaults import ADDRESS_KEYS, expand
from mmaviz.scene.registers import RegisterFile, destinations
from mmaviz.scene.schema import Document, SceneError, StepKeys, View, blame
from mmaviz.scene.tiles import plan_tiles, sources
from mmaviz.scene.values import tile_patterns
from mmaviz.words import count, listed

_FORMULAS = ("row", "column", *ADDRESS_KEYS)


class Run(Struct, frozen=True, eq=False):
    """A scene with its steps written out, and their trace."""

    expanded: Document
    trace: Trace
    inputs: int
    """How many of the trace's first matrices are tiles with values of their own."""


def build(document: Document) -> Run:
    expanded = expand(document)
    try:
        builder = _Builder(expanded)
        trace = builder.run()
    except SceneError as error:
        if document.instruction is None or error.path[:1] != ("steps",):
            raise
        raise SceneError(str(error), error.path[-1:] if error.path[-1] in ADDRESS_KEYS else ("instruction",)) from None
    check_view(document.view, trace)
    return Run(expanded, trace, len(builder.matrices))


def check_view(view: View, trace: Trace) -> None:
    with blame("view", "step"):
        if view.step > len(trace.steps):
            raise Error(f"The view is of step {view.step}, but the scene has {count(len(trace.steps), 'step')}.")
    with blame("view", "select"):
        if view.select:
            read_selection(view.select, trace)


def _forms(document: Document) -> tuple[list[Form], int]:
    with blame("arch"):
        arch = None if document.arch is None else targets.read_arch(document.arch)
    forms = []
    for at, step in enumerate(document.steps):
        with blame("steps", at, "run"):
            forms.append(find(step.run, arch))
            if not (common := frozenset.intersection(*(form.targets for form in forms))):
                raise Error(f"No architecture has both {forms[-1].short_name} and the instructions before it.")
    return forms, arch or targets.nearest(common)


class _Builder:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.forms, self.arch = _forms(document)
        self.plans = plan_tiles(document, self.forms, self.arch)
        widths = [plan.tile.dtype.bits for plan in self.plans.values()]
        widths += [operand.dtype.bits for form in self.forms for operand in form.operands.values()]
        with blame("tiles"):
            self.machine = Machine(
                self.arch, [plan.tile for plan in self.plans.values() if plan.in_memory], min(widths)
            )
        self.registers = RegisterFile()
        self.matrices: dict[str, Matrix] = {}

    def run(self) -> Trace:
        for name, plan in self.plans.items():
            if plan.has_values:
                with blame("tiles", name):
                    patterns = tile_patterns(name, plan.keys, plan.tile.layout.shape, plan.tile.dtype)
                self.matrices[name] = self.machine.trace.matrices.add(name, plan.tile.dtype, patterns)
                if plan.in_memory and plan.preloaded:
                    self.machine.fill(plan.tile, self.matrices[name])
        for at, (form, keys) in enumerate(zip(self.forms, self.document.steps, strict=True)):
            with blame("steps", at):
                if (result := self.step(form, keys)) is not None:
                    self.registers.write(result)
        return self.machine.trace

    @singledispatchmethod
    def step(self, form: Form, keys: StepKeys) -> Registers | None:
        raise NotImplementedError(form.name)

    @step.register
    def _multiply(self, form: Mma, keys: StepKeys) -> Registers:
        _allow(form, keys, "a", "b", "c", "into")
        operands = {role: self.operand(form, role, keys) for role in "abc"}
        return self.machine.multiply(form, operands, _into(keys, form.operand("d").registers))

    @step.register
    def _transpose(self, form: Transpose, keys: StepKeys) -> Registers:
        _allow(form, keys, "from", "into")
        return self.machine.transpose(form, self.operand(form, "a", keys), _into(keys, 1))

    @step.register
    def _move(self, form: SharedMove, keys: StepKeys) -> Registers | None:
        _allow(form, keys, "tile", *_FORMULAS, "from" if form.store else "into")
        tile = self.plans[keys.tile or ""].tile
        access = tile_access(keys, form, self.arch, tile)
        size = form.wiring.shape[1]
        names = _into(keys, size * 8 // form.register_bits, default="a" if form.store else "d")
        if not form.store:
            return self.machine.load(access, tile, names, self.registers.previous(names, size))
        if keys.source is not None:
            with blame("from"):
                source = self.registers.read(keys.source, size, form.register_bits)
        elif tile.name in self.matrices:
            memory = self.machine.shared.copy()
            memory[tile.base : tile.base + tile.size] = self.machine.image(tile, self.matrices[tile.name])
            source = Registers(names, self.machine.read(access, memory), tile.dtype, dealt=True)
        else:
            raise Error(f"The store needs 'from', because tile {tile.name} has no values of its own.")
        self.machine.store(access, tile, source)
        return None

    def operand(self, form: Form, role: str, keys: StepKeys) -> Registers:
        """From registers, straight from a tile, or zero."""
        operand, (key, given) = form.operand(role), sources(keys)[role]
        shape = operand.fragment.stacked_shape
        with blame(key):
            if given is None and role != "c":
                raise Error(f"{form.short_name} needs '{'from' if isinstance(form, Transpose) else key}'.")
            if given is None or set(given if isinstance(given, tuple) else (given,)) in ({0}, {"0"}):
                zeros = np.zeros(shape, formats.unsigned(operand.dtype.bits))
                data = self.machine.deal(self.machine.trace.matrices.add(role.upper(), operand.dtype, zeros), operand)
                return Registers(("0",) * operand.registers, data, operand.dtype, constant=True)
            if not isinstance(given, str) or given in self.registers or given not in self.matrices:
                size = operand.registers * operand.register_bits // 8
                return self.registers.read(given, size, operand.register_bits, operand.fragment.threads)
            matrix = self.matrices[given]
            same = matrix.dtype is operand.dtype or (matrix.dtype, operand.dtype) == (F32, TF32)
            if matrix.shape != shape or not (same or (isinstance(form, Transpose) and matrix.dtype.bits == 16)):
                has = f"{matrix.shape[0]}×{matrix.shape[1]} {matrix.dtype}"
                raise Error(
                    f"Tile {given} is {has}, but operand {role} of {form.short_name} "
                    f"is {shape[0]}×{shape[1]} {operand.dtype}."
                )
            names = destinations(role, operand.registers)
            return Registers(names, self.machine.deal(matrix, operand), matrix.dtype, dealt=True)


def _into(keys: StepKeys, registers: int, default: str = "d") -> tuple[str, ...]:
    with blame("into"):
        return destinations(default if keys.into is None else keys.into, registers)


def _allow(form: Form, keys: StepKeys, *allowed: str) -> None:
    for field in fields(keys):
        if getattr(keys, field.name) != field.default and field.encode_name not in ("run", "caption", *allowed):
            message = f"{form.short_name} does not take {quoted(field.encode_name)}, only {listed(allowed)}."
            raise SceneError(message, (field.encode_name,))
