"""Runs `tcgen05.ld` and `tcgen05.st` on an array that stands for tensor memory."""

import numpy as np

from mmaviz.api import operands as check
from mmaviz.api.execute import execute, registers
from mmaviz.arrays import Array
from mmaviz.errors import Error, quoted
from mmaviz.isa.targets import TENSOR_COLUMNS, TENSOR_LANES
from mmaviz.isa.tensor_memory import TensorMemoryMove
from mmaviz.layout.fragment import WARP
from mmaviz.words import listed


@execute.register
def _move(form: TensorMemoryMove, arch: int, given: dict[str, object]) -> Array:
    optional = "lane", "column", *("half_split",) * form.has_halves
    check.expect(form.short_name, given, ("tensor", *("a",) * form.store), optional)
    tensor, places = tensor_of(given), form.operands[form.role].fragment.coords.copy()
    if "half_split" in given:
        places[WARP // 2 :, :, 1] += column_of(given, "half_split") - form.repeats
    cells = cells_at(tensor, places, lane_of(given, range(0, TENSOR_LANES, form.lanes)), column_of(given, "column"))
    return written(tensor, cells, registers(form, "a", given)) if form.store else tensor[(..., *cells)]


def tensor_of(given: dict[str, object]) -> Array:
    tensor = check.raw("tensor", given["tensor"], 32)
    if tensor.ndim < 2 or tensor.shape[-2] != TENSOR_LANES or tensor.shape[-1] > TENSOR_COLUMNS:
        raise Error(
            f"tensor must have the shape [..., {TENSOR_LANES}, up to {TENSOR_COLUMNS}] (lane, column), not "
            f"{list(tensor.shape)}."
        )
    return tensor


def column_of(given: dict[str, object], name: str) -> int:
    value = check.integers(name, given.get(name, 0))
    if value.ndim or not 0 <= int(value) < TENSOR_COLUMNS:
        raise Error(f"{name} must be one integer from 0 to {TENSOR_COLUMNS - 1}, not {quoted(given[name])}.")
    return int(value)


def lane_of(given: dict[str, object], allowed: range) -> int:
    lane = check.integers("lane", given.get("lane", 0))
    if lane.ndim or int(lane) not in allowed:
        raise Error(f"lane must be {listed([str(each) for each in allowed], 'or')}, not {quoted(given['lane'])}.")
    return int(lane)


def cells_at(tensor: Array, places: Array, lane: int, column: int) -> tuple[Array, Array]:
    lanes, columns = places[..., 0] + lane, places[..., 1] + column
    if columns.max() >= tensor.shape[-1]:
        raise Error(f"The instruction reaches column {columns.max()}, but tensor has {tensor.shape[-1]} columns.")
    return lanes, columns


def written(tensor: Array, cells: tuple[Array, Array], words: Array) -> Array:
    before, words = check.batched((tensor, 2), (words, 2))
    after = np.array(before, order="C")
    after[(..., *cells)] = words
    return after
