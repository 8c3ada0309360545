"""Runs the instructions that use tensor memory."""

import numpy as np

from mmaviz.api import operands as check
from mmaviz.api.execute import described_matrix, execute, registers
from mmaviz.arrays import Array
from mmaviz.errors import Error, quoted
from mmaviz.isa.tcgen05 import Tcgen05Mma
from mmaviz.isa.tensor_memory import COLUMNS, LANES, TensorMemoryMove
from mmaviz.layout.fragment import WARP
from mmaviz.machine import formats
from mmaviz.machine.multiply import multiply
from mmaviz.words import listed


@execute.register
def _multiply(form: Tcgen05Mma, arch: int, given: dict[str, object]) -> Array:
    immediates = form.settle(given)
    sides = form.side_places(immediates)
    required = "shared", "a_descriptor", "b_descriptor", "tensor", *(f"{role}_column" for role in sides)
    check.expect(form.short_name, given, required, ("lane", "column", *immediates))
    tensor = _tensor(given)
    lane = _lane(given, range(0, WARP, form.m * WARP // LANES))
    cells = _cells(tensor, form.accumulator_places, lane, _offset(given, "column"))
    matrices = {role: described_matrix(form, role, given, immediates)[..., 0, :, :] for role in "ab"}
    matrices["c"] = tensor[(..., *cells)].astype(formats.unsigned(form.c.bits))
    matrices |= {role: _side_matrix(role, places, tensor, given) for role, places in sides.items()}
    batch = dict(zip(matrices, check.batched(*((matrix, 2) for matrix in matrices.values())), strict=True))
    return _written(tensor, cells, multiply(form, arch, batch, immediates))


@execute.register
def _move(form: TensorMemoryMove, arch: int, given: dict[str, object]) -> Array:
    optional = "lane", "column", *("half_split",) * form.has_halves
    check.expect(form.short_name, given, ("tensor", *("a",) * form.store), optional)
    tensor, places = _tensor(given), form.operands[form.role].fragment.coords.copy()
    if "half_split" in given:
        places[WARP // 2 :, :, 1] += _offset(given, "half_split") - form.repeats
    cells = _cells(tensor, places, _lane(given, range(0, LANES, form.lanes)), _offset(given, "column"))
    return _written(tensor, cells, registers(form, "a", given)) if form.store else tensor[(..., *cells)]


def _side_matrix(role: str, places: Array, tensor: Array, given: dict[str, object]) -> Array:
    bits, copies = (4, 1) if role == "metadata" else (8, LANES // WARP)
    column = _offset(given, f"{role}_column")
    words = np.stack([tensor[(..., *_cells(tensor, places, copy * WARP, column))] for copy in range(copies)])
    patterns = (words >> places[..., 2] * bits & (1 << bits) - 1).astype(np.uint8)
    if (patterns != patterns[0]).any():
        raise Error(f"The scale factors {role} must be the same in all four groups of 32 lanes of tensor memory.")
    return np.asarray(patterns[0])


def _tensor(given: dict[str, object]) -> Array:
    tensor = check.raw("tensor", given["tensor"], 32)
    if tensor.ndim < 2 or tensor.shape[-2] != LANES or tensor.shape[-1] > COLUMNS:
        raise Error(
            f"tensor must have the shape [..., {LANES}, up to {COLUMNS}] (lane, column), not {list(tensor.shape)}."
        )
    return tensor


def _offset(given: dict[str, object], name: str) -> int:
    value = check.integers(name, given.get(name, 0))
    if value.ndim or not 0 <= int(value) < COLUMNS:
        raise Error(f"{name} must be one integer from 0 to {COLUMNS - 1}, not {quoted(given[name])}.")
    return int(value)


def _lane(given: dict[str, object], allowed: range) -> int:
    lane = check.integers("lane", given.get("lane", 0))
    if lane.ndim or int(lane) not in allowed:
        raise Error(f"lane must be {listed([str(each) for each in allowed], 'or')}, not {quoted(given['lane'])}.")
    return int(lane)


def _cells(tensor: Array, places: Array, lane: int, column: int) -> tuple[Array, Array]:
    lanes, columns = places[..., 0] + lane, places[..., 1] + column
    if columns.max() >= tensor.shape[-1]:
        raise Error(f"The instruction reaches column {columns.max()}, but tensor has {tensor.shape[-1]} columns.")
    return lanes, columns


def _written(tensor: Array, cells: tuple[Array, Array], words: Array) -> Array:
    before, words = check.batched((tensor, 2), (words, 2))
    after = np.array(before, order="C")
    after[(..., *cells)] = words
    return after
