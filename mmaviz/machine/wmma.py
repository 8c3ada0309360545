"""Where `wmma.load` and `wmma.store` find a matrix in memory."""

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.isa.wmma import WmmaMove

ALIGNMENT = 16
"""Bytes. PTX wants each line aligned to the fragment's size, but an H200 and CUDA need only this of the stride."""


def check_address(form: WmmaMove, address: float) -> None:
    """In bytes: a multiple of one thread's fragment, as PTX has it, and no less aligned than the lines."""
    operand = form.operands[form.role]
    alignment = max(operand.registers * operand.register_bits, _line_alignment(form)) // 8
    if address < 0 or address % alignment:
        raise Error(f"The address of {form.short_name} must be a multiple of {alignment} bytes, not {address:,.10g}.")


def check_stride(form: WmmaMove, stride: int) -> None:
    """In elements."""
    step = _line_alignment(form) // form.dtype.bits
    if stride < form.line or stride % step:
        raise Error(
            f"The stride of {form.short_name} must be at least {form.line} elements "
            f"and a multiple of {step}, not {stride:,}."
        )


def matrix_slots(form: WmmaMove, address: int, stride: int) -> Array:
    """[row, column]: its place in elements from address 0."""
    check_address(form, address)
    check_stride(form, stride)
    row, column = np.indices(form.shape)
    within = row * stride + column if form.layout == "row" else column * stride + row
    return np.asarray(address * 8 // form.dtype.bits + within)


def _line_alignment(form: WmmaMove) -> int:
    """In bits."""
    return min(8 * ALIGNMENT, form.line * form.dtype.bits)
