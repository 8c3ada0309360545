"""Tensor memory: a multiply's accumulator there, and `tcgen05.ld` and `tcgen05.st`."""

from dataclasses import replace
from typing import cast

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error, quoted
from mmaviz.isa.mma import Mma
from mmaviz.isa.targets import TENSOR_COLUMNS, TENSOR_LANES
from mmaviz.isa.tcgen05 import Tcgen05Mma
from mmaviz.isa.tensor_memory import TensorMemoryMove
from mmaviz.isa.types import ElementType
from mmaviz.layout.fragment import WARP
from mmaviz.machine.data import Matrix
from mmaviz.machine.trace import Registers, Stored
from mmaviz.scene.defaults import Chain, default_chain
from mmaviz.scene.runner import Runner, check_keys, into, is_zero, run_step
from mmaviz.scene.schema import Document, StepKeys, TileKeys, blame
from mmaviz.words import numbered

_SIDE_COLUMNS = {"sfa": 464, "sfb": 480, "metadata": 504}


def _fetch(runner: Runner, lanes: Array, columns: Array, dtype: ElementType) -> Stored:
    if columns.min() < 0 or columns.max() >= TENSOR_COLUMNS:
        raise Error(
            f"Tensor memory has columns 0 to {TENSOR_COLUMNS - 1}, but the step needs {columns.min()} to "
            f"{columns.max()}."
        )
    runner.machine.reserve("tensor", TENSOR_LANES * TENSOR_COLUMNS * 4)
    return runner.machine.fetch("tensor", (lanes * TENSOR_COLUMNS + columns) * (32 // dtype.bits), dtype)


def _holding(runner: Runner, place: Stored, name: str) -> Stored:
    """Tensor memory with the tile's values at that place, from the start."""
    matrix = runner.matrix(name, (place.slots.shape[0], place.slots.shape[1]), place.dtype)
    runner.machine.preload("tensor", place.slots, place.dtype, matrix.patterns, matrix.ids)
    return replace(place, patterns=matrix.patterns, elements=matrix.ids)


def accumulator(form: Mma, keys: StepKeys, runner: Runner) -> tuple[Stored, Stored]:
    """C and the place of D. `c` is 0, a tile, or `tensor` for what an earlier step left there."""
    lanes, columns = np.moveaxis(cast(Tcgen05Mma, form).accumulator_places, -1, 0)
    with blame("..", "column"):
        if not isinstance(first := keys.column or 0, int) or abs(first) > 1 << 30:
            raise Error(f"The column of tensor memory is a number from 0 to {TENSOR_COLUMNS - 1}, not {quoted(first)}.")
        place = replace(_fetch(runner, lanes, columns + first, form.d), lanes=lanes)
    if is_zero(keys.c):
        zeros = runner.zeros("C", (form.m, form.n), form.d)
        return replace(place, patterns=zeros.patterns, elements=zeros.ids), place
    return place if keys.c == "tensor" else _holding(runner, place, str(keys.c)), place


def side_operand(form: Mma, role: str, matrix: Matrix, runner: Runner, immediates: dict[str, int]) -> Stored:
    """Metadata and scale factors take the last columns, out of D's way."""
    lanes, columns, part = np.moveaxis(cast(Tcgen05Mma, form).side_places(immediates)[role], -1, 0)
    place = _fetch(runner, lanes, columns + _SIDE_COLUMNS[role], matrix.dtype)
    runner.machine.preload("tensor", place.slots + part, matrix.dtype, matrix.patterns, matrix.ids)
    return replace(place, slots=place.slots + part, patterns=matrix.patterns, elements=matrix.ids)


@default_chain.register
def _(form: TensorMemoryMove, arch: int, document: Document) -> Chain:
    step = (
        StepKeys(run=form.short_name, source="T") if form.store else StepKeys(run=form.short_name, tile="T", into="d")
    )
    return {"T": TileKeys()}, [step]


@run_step.register
def _(form: TensorMemoryMove, keys: StepKeys, runner: Runner) -> Registers | None:
    check_keys(form, keys, ("from",) * form.store, ("at",) if form.store else ("at", "tile", "into"))
    operand, (lane, column) = form.operands[form.role], keys.at or (0, 0)
    lanes, columns = np.indices(operand.fragment.shape)
    with blame("at"):
        if not 0 <= lane < TENSOR_LANES or lane % len(lanes):
            raise Error(
                f"{form.short_name} starts at a multiple of {len(lanes)} below "
                f"lane {TENSOR_LANES} of tensor memory, not at {lane}."
            )
        place = _fetch(runner, lanes + lane, columns + column, operand.dtype)
    facts = (
        f"{numbered('lane', lanes[:, 0] + lane).capitalize()} of tensor memory "
        f"are open only to warp {lane // WARP} of a warpgroup."
    )
    if form.store:
        with blame("from"):
            return runner.machine.copy(form, runner.held("a", operand, keys.source or 0), place, facts)
    with blame("tile"):
        source = _holding(runner, place, keys.tile) if keys.tile else place
    return runner.machine.copy(form, source, into(keys, operand.registers), facts)
