"""Runs a matrix multiply on bit patterns, with the arithmetic of one architecture."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from mmaviz.arrays import Array
from mmaviz.isa.form import Evidence
from mmaviz.isa.mma import Mma
from mmaviz.isa.types import F16, F32, F64, FP8, ElementType
from mmaviz.machine import formats, fused
from mmaviz.machine.fused import Adder

_PRODUCTS_IN_CACHE = 1 << 17


@dataclass(frozen=True)
class Arithmetic:
    """How one instruction computes on one architecture."""

    dot: Callable[[Array, Array, Array], Array]
    """Values in and out, indexed as in `fused`."""
    description: str
    evidence: Evidence


@cache
def arithmetic(form: Mma, arch: int) -> Arithmetic:
    """The rule for this form. It is "measured" where results recorded on that architecture pin it."""
    on_hopper: Evidence = "measured" if arch == 90 else "documented"
    if not form.a.is_float:
        overflow = "clamped once at the end" if form.satfinite else "wrapped to 32 bits"
        return Arithmetic(partial(_integer_dot, form), f"an exact sum, {overflow}", on_hopper)
    if form.a is F64:
        from mmaviz.machine import fma64

        return Arithmetic(partial(fma64.dot, rounding=form.rounding), "a chain of fused multiply-adds", on_hopper)
    if form.has_quad_pairs and arch >= 80:
        description = "ordinary f32 additions, as the compiler expands this form"
        return Arithmetic(partial(_expanded_quad_pair, form.d), description, "measured" if arch == 90 else "modelled")
    evidence: Evidence = "measured" if arch in (70, 80, 89, 90, 100) else "modelled"
    if form.a in FP8 and arch in (90, 100):
        description = "two f16 multiplies and then an addition of C, as the compiler expands fp8"
        return Arithmetic(partial(_expanded_fp8, form.d), description, evidence)
    adder = adder_of(form.a, 70 if form.has_quad_pairs else arch)
    rounding = "to nearest" if form.d is F16 else "toward zero"
    description = f"blocks of {min(adder.block, form.k)} products, cut to {adder.kept} bits and rounded {rounding}"
    return Arithmetic(partial(fused.dot, types=(form.a, form.b, form.d), adder=adder), description, evidence)


def adder_of(inputs: ElementType, arch: int) -> Adder:
    """A generation takes a fixed number of bits from a row of A at once."""
    row_bits, kept = (64, 23) if arch == 70 else (128, 24) if arch < 90 else (256, 25)
    if inputs.bits == 8 and arch < 100:
        return Adder(row_bits // 8, kept=13, result_fraction=13)
    return Adder(row_bits // inputs.bits, kept)


def multiply(form: Mma, arch: int, a: Array, b: Array, c: Array) -> Array:
    """Patterns of D [..., m, n] from those of A [..., m, k], B [..., k, n] and C, with equal leading axes."""
    (m, k), n = a.shape[-2:], b.shape[-1]
    a, b, flat_c = a.reshape(-1, m, k), b.reshape(-1, k, n), c.reshape(-1, m, n)
    d = np.empty(flat_c.shape, formats.unsigned(form.d.bits))
    dot = arithmetic(form, arch).dot
    chunk = max(1, _PRODUCTS_IN_CACHE // (m * n * min(k, 16)))
    with np.errstate(all="ignore"):
        for start in range(0, len(d), chunk):
            part = slice(start, start + chunk)
            total = dot(
                formats.decode(np.ascontiguousarray(a[part].transpose(2, 1, 0)), form.a),
                formats.decode(np.ascontiguousarray(b[part].transpose(1, 2, 0)), form.b),
                formats.decode(np.ascontiguousarray(flat_c[part].transpose(1, 2, 0)), form.c),
            )
            d[part] = _result_patterns(total, form.d).transpose(2, 0, 1)
    return d.reshape(c.shape)


def multiply_fragments(form: Mma, arch: int, a: Array, b: Array, c: Array) -> Array:
    """The bytes of D [..., thread, byte] from the bytes or words that each thread holds of A, B and C."""
    operands = form.operands
    matrices = [
        operands[role].fragment.gather(formats.unpack(held, operands[role].dtype.bits))
        for role, held in (("a", a), ("b", b), ("c", c))
    ]
    return formats.pack(operands["d"].fragment.scatter(multiply(form, arch, *matrices)), form.d.bits)


def _result_patterns(values: Array, dtype: ElementType) -> Array:
    if not dtype.is_float:
        return values.astype(np.uint32)
    patterns = values.astype(f"<f{dtype.bits // 8}").view(formats.unsigned(dtype.bits))
    if dtype is not F64:
        patterns[np.isnan(values)] = (1 << (dtype.bits - 1)) - 1
    return patterns


def _integer_dot(form: Mma, a: Array, b: Array, c: Array) -> Array:
    # float32 is exact here (no sum reaches 2**24) and runs through BLAS.
    rows, columns = (
        a.transpose(2, 1, 0).astype(np.float32, order="C"),
        b.transpose(2, 0, 1).astype(np.float32, order="C"),
    )
    total = rows @ columns
    if form.bit_op == "xor":
        total = rows.sum(axis=2, keepdims=True) + columns.sum(axis=1, keepdims=True) - 2 * total
    exact: Array = total.transpose(1, 2, 0).astype(np.int64) + c
    return exact.clip(-(1 << 31), (1 << 31) - 1) if form.satfinite else exact


def _expanded_quad_pair(result: ElementType, a: Array, b: Array, c: Array) -> Array:
    p = a[:, :, None] * b[:, None]
    if result is F32:
        return np.asarray(np.float32(0) + p[0] + p[1] + p[2] + p[3] + c)
    return np.asarray((c + (p[0] + p[1])) + (p[2] + p[3]))


def _expanded_fp8(result: ElementType, a: Array, b: Array, c: Array) -> Array:
    total = np.zeros_like(c)
    first_pair = np.arange(len(a)) % 4 < 2
    for half in (first_pair, ~first_pair):
        total = fused.dot(a[half], b[half], total, (F16, F16, result), adder_of(F16, 90))
    return np.asarray(total + c if result is F32 else total.astype(np.float64) + c)
