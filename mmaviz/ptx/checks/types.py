"""Finds an array whose type plainly contradicts what the kernel does with it.

An unsigned integer, or a signed one of up to 16 bits, may just carry bits, and is never doubted.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mmaviz.arrays import Array
from mmaviz.isa.mma import Mma
from mmaviz.isa.types import F32, TF32, TYPES, ElementType
from mmaviz.machine.data import Matrix
from mmaviz.machine.formats import unsigned
from mmaviz.ptx.addresses import FIRST_ARRAY
from mmaviz.ptx.batch import Tally
from mmaviz.ptx.findings import found
from mmaviz.ptx.operands import Operand, Register
from mmaviz.ptx.ops import Ops
from mmaviz.ptx.recording import Recording, Shown
from mmaviz.ptx.tags import is_sum, parts

_FLOAT_SOURCES = re.compile(r"(?:add|sub|mul|fma|div|min|max|cvt)\..*?(b?f16|f32|f64)(?:x2)?")
_SAMPLED = 8
"""Instructions with one opcode."""


class _Use(NamedTuple):
    """Values that an instruction takes as one type."""

    dtype: ElementType
    patterns: Array
    tags: Array


def check_types(recording: Recording, ops: Ops, tally: Tally) -> None:
    """One warning for an array, judged by the first executions in the recorded block."""
    doubted = {
        region: matrix
        for region, matrix in enumerate(recording.launch.arguments.matrices.all, FIRST_ARRAY)
        if matrix.dtype.is_float or (matrix.dtype.signed and matrix.dtype.bits > 16)
    }
    for index in _first_executions(recording):
        step = recording.steps[index]
        for region, what in list(_contradictions(recording, ops, index, doubted)):
            instruction = ops.program.instructions[step.at]
            if region in doubted and tally.is_new("type", "warning", instruction.line, instruction.source_line):
                matrix, opcode = doubted.pop(region), instruction.opcode.partition(".")[0]
                text = f"Array {matrix.name} is {matrix.dtype}, but the {opcode} at {instruction.place} {what}."
                tally.add(found("type", "warning", text, recording.block, step.at, instruction, None))
                recording.marks["type", step.at] = Shown(index, int(step.active.argmax()))


def _first_executions(recording: Recording) -> Iterator[int]:
    instructions, seen = recording.launch.program.instructions, Counter[str]()
    for index in np.sort(np.unique(recording.instructions, return_index=True)[1]).tolist():
        seen[opcode := instructions[recording.steps[index].at].opcode] += 1
        if seen[opcode] <= _SAMPLED:
            yield index


def _contradictions(
    recording: Recording, ops: Ops, index: int, doubted: dict[int, Matrix]
) -> Iterator[tuple[int, str]]:
    for use in _uses(recording, ops, index):
        for region, matrix in doubted.items():
            if _is_misread(matrix, use):
                yield region, f"reads its bits as {use.dtype}"
    for stretch in recording.steps[index].stretches:
        if stretch.writes and (output := doubted.get(stretch.region)) and output.dtype.bits > 16:
            sums = np.where(is_sum(stretch.tags), stretch.tags, 0)
            whole = sums[:, : sums.shape[1] // (size := output.dtype.bits // 8) * size].reshape(-1, size)
            if (sums.any() and not whole.size) or (whole[:, 0] != whole[:, -1]).any():
                yield stretch.region, "stores narrower sums in it"


def _uses(recording: Recording, ops: Ops, index: int) -> Iterator[_Use]:
    step = recording.steps[index]
    instruction, op = ops.program.instructions[step.at], ops.compiled[step.at]

    def in_registers(dtype: ElementType, operands: tuple[Operand, ...]) -> Iterator[_Use]:
        held = [
            recording.before(each, index) for each in operands if isinstance(each, Register) and each.bits >= dtype.bits
        ]
        patterns = [each.values[step.active, None].view(unsigned(dtype.bits)) for each in held]
        tags = [
            parts(each.tags, own.shape[1], len(step.active))[step.active]
            for each, own in zip(held, patterns, strict=True)
        ]
        if held:
            yield _Use(dtype, np.hstack(patterns).ravel(), np.hstack(tags).ravel())

    if op and isinstance(form := op.form, Mma) and form.a.is_float and form.a.value_bits >= 8:
        described = iter(step.stretches)
        for role, dtype in (("a", form.a), ("b", form.b)):
            if role in op.roles:
                yield from in_registers(dtype, op.roles[role])
            elif tile := next(described, None):
                yield _Use(dtype, tile.raw.view(unsigned(dtype.bits)).ravel(), tile.tags[:, :: dtype.bits // 8].ravel())
    elif name := _FLOAT_SOURCES.fullmatch(instruction.opcode):
        yield from in_registers(TYPES[name[1]], instruction.operands[1:])


def _is_misread(matrix: Matrix, use: _Use) -> bool:
    """Whether its elements arrive with their bits unchanged, which a conversion would not leave so."""
    pieces = matrix.dtype.bits // use.dtype.bits
    if not pieces or matrix.dtype is use.dtype or {matrix.dtype, use.dtype} == {F32, TF32}:
        return False
    own = (use.tags >= matrix.first) & (use.tags < matrix.first + matrix.patterns.size)
    elements, patterns = use.tags[own] - matrix.first, use.patterns[own]
    stored = matrix.patterns.take(elements).view(patterns.dtype).reshape(-1, pieces)
    if not patterns.any() or not (stored == patterns[:, None]).any(axis=1).all():
        return False
    # A conversion may leave one piece of a wider element as it is, but then the other pieces do not arrive.
    return pieces == 1 or len(set(zip(elements.tolist(), patterns.tolist(), strict=True))) > len(set(elements.tolist()))
