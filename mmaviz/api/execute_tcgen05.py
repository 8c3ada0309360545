"""Runs `tcgen05.mma` on raw shared memory and tensor memory."""

import numpy as np

from mmaviz.api import operands as check
from mmaviz.api.execute import described_matrix, execute
from mmaviz.api.execute_tensor_memory import cells_at, column_of, lane_of, tensor_of, written
from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.isa.targets import TENSOR_LANES
from mmaviz.isa.tcgen05 import Tcgen05Mma
from mmaviz.layout.fragment import WARP
from mmaviz.machine import formats
from mmaviz.machine.multiply import multiply


@execute.register
def _multiply(form: Tcgen05Mma, arch: int, given: dict[str, object]) -> Array:
    immediates = form.settle(given)
    sides = form.side_places(immediates)
    required = "shared", "a_descriptor", "b_descriptor", "tensor", *(f"{role}_column" for role in sides)
    check.expect(form.short_name, given, required, ("lane", "column", *immediates))
    tensor = tensor_of(given)
    lane = lane_of(given, range(0, WARP, form.m * WARP // TENSOR_LANES))
    cells = cells_at(tensor, form.accumulator_places, lane, column_of(given, "column"))
    matrices = {role: described_matrix(form, role, given, immediates)[..., 0, :, :] for role in "ab"}
    matrices["c"] = tensor[(..., *cells)].astype(formats.unsigned(form.c.bits))
    matrices |= {role: _side_matrix(role, places, tensor, given) for role, places in sides.items()}
    batch = dict(zip(matrices, check.batched(*((matrix, 2) for matrix in matrices.values())), strict=True))
    return written(tensor, cells, multiply(form, arch, batch, immediates))


def _side_matrix(role: str, places: Array, tensor: Array, given: dict[str, object]) -> Array:
    bits, copies = (4, 1) if role == "metadata" else (8, TENSOR_LANES // WARP)
    column = column_of(given, f"{role}_column")
    words = np.stack([tensor[(..., *cells_at(tensor, places, copy * WARP, column))] for copy in range(copies)])
    patterns = (words >> places[..., 2] * bits & (1 << bits) - 1).astype(np.uint8)
    if (patterns != patterns[0]).any():
        raise Error(f"The scale factors {role} must be the same in all four groups of 32 lanes of tensor memory.")
    return np.asarray(patterns[0])
