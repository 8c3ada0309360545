"""Where `wmma.load` and `wmma.store` find a matrix in memory."""

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.isa.wmma import WmmaMove

ALIGNMENT = 16
"""Bytes. CUDA asks this of the stride; a line that is shorter needs only its own length."""


def matrix_slots(form: WmmaMove, address: int, stride: int) -> Array:
    """[row, column]: its place in elements from address 0. `address` is in bytes and `stride` in elements."""
    bits = form.dtype.bits
    alignment = min(ALIGNMENT, form.line * bits // 8)
    if address < 0 or address % alignment:
        raise Error(f"The address of {form.short_name} must be a multiple of {alignment} bytes, not {address:,}.")
    if stride < form.line or stride * bits % (8 * alignment):
        raise Error(
            f"The stride of {form.short_name} must be at least {form.line} elements "
            f"and a multiple of {8 * alignment // bits}, not {stride:,}."
        )
    row, column = np.indices(form.shape)
    return np.asarray(address * 8 // bits + (row * stride + column if form.layout == "row" else column * stride + row))
