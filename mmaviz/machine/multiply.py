"""Runs a matrix multiply on bit patterns, with the arithmetic of one architecture."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from mmaviz.arrays import Array
from mmaviz.isa.form import Evidence
from mmaviz.isa.mma import Mma
from mmaviz.isa.types import F16, F32, F64, FP8, ElementType
from mmaviz.layout.fragment import WARP
from mmaviz.machine import formats, fused
from mmaviz.machine.additions import Addition, Products, report
from mmaviz.machine.fused import Adder
from mmaviz.machine.sparse import kept_columns
lazy from mmaviz.machine import fma_chain, scaled

_PRODUCTS_IN_CACHE = 1 << 17
_SHORTEST_LOOP = 16
"""The batch is numpy's innermost loop. Alone, a product has its columns there."""
_FLOATS = {16: np.float16, 32: np.float32, 64: np.float64}


@dataclass(frozen=True)
class Arithmetic:
    """How one instruction computes on one architecture."""

    dot: Callable[..., Array]
    """Values in and out, indexed as in `fused`: a, b, c and, if it is block-scaled, the two scale factors."""
    description: str
    evidence: Evidence


@cache
def arithmetic(form: Mma, arch: int) -> Arithmetic:
    """The rule for this form. It is "measured" where results recorded on that architecture pin it."""
    form = form.atom
    on_hopper: Evidence = "measured" if arch == 90 else "documented"
    if not form.a.is_float:
        overflow = "clamped once at the end" if form.satfinite else "wrapped to 32 bits"
        return Arithmetic(partial(_integer_dot, form), f"an exact sum, {overflow}", on_hopper)
    if form.a is F64:
        return Arithmetic(partial(fma_chain.dot, rounding=form.rounding), "a chain of fused multiply-adds", on_hopper)
    if form.has_quad_pairs and arch >= 80:
        description = "ordinary f32 additions, as the compiler expands this form"
        return Arithmetic(partial(_expanded_quad_pair, form.d), description, "measured" if arch == 90 else "modelled")
    evidence: Evidence = "measured" if arch in ((90,) if form.sparse else (70, 80, 89, 90, 100)) else "modelled"
    if form.kind:
        evidence = "modelled"
    if form.scale:
        return _scaled_arithmetic(form, form.scale, arch)
    if form.a in FP8 and arch in (90, 100) and form.threads == WARP:
        description = "two f16 multiplies and then an addition of C, as the compiler expands fp8"
        return Arithmetic(partial(_expanded_fp8, form.d), description, evidence)
    adder = adder_of(form.a, 70 if form.has_quad_pairs else arch)
    adder = replace(adder, block=min(adder.block, form.pass_k))
    rounding = "to nearest" if form.sum_type is F16 else "toward zero"
    description = f"blocks of {adder.block} products, cut to {adder.kept} bits and rounded {rounding}"
    dot = partial(fused.dot, types=(form.a, form.b, form.sum_type), adder=adder)
    if form.sum_type is not form.d:
        return Arithmetic(lambda a, b, c: _to_f16(dot(a, b, c)), f"{description}, then converted to f16", evidence)
    return Arithmetic(dot, description, evidence)


def _scaled_arithmetic(form: Mma, scale: ElementType, arch: int) -> Arithmetic:
    adder, terms = adder_of(form.a, arch), f"{form.stored_k} scaled products"
    if form.a.bits == 4:
        adder, terms = scaled.RUN_ADDER, f"scaled exact sums of {scaled.RUN} products"
    description = f"{terms}, cut to {adder.kept} bits and rounded toward zero"
    return Arithmetic(partial(scaled.dot, form=form, scale=scale, adder=adder), description, "modelled")


def adder_of(inputs: ElementType, arch: int) -> Adder:
    """A generation takes a fixed number of bits from a row of A at once."""
    row_bits, kept = (64, 23) if arch == 70 else (128, 24) if arch < 90 else (256, 25)
    if inputs.bits == 8 and arch < 100:
        return Adder(row_bits // 8, kept=13, lowest=-108 - kept, result_fraction=13)
    return Adder(row_bits // inputs.bits, kept, lowest=-108 - kept)


def multiply(form: Mma, arch: int, matrices: Mapping[str, Array], immediates: Mapping[str, int] = {}) -> Array:
    """Patterns of D [..., m, n] from those of "a", "b", "c" and any side operands, all with equal leading axes.

    A sparse "a" is packed, and "metadata" holds its nibbles [..., m, chunk]. A block-scaled form takes
    "sfa" [..., m, scale_vec] and "sfb" [..., scale_vec, n].
    """
    a, b, c = (matrices[role].reshape(-1, *matrices[role].shape[-2:]) for role in "abc")
    if immediates.get("scale_a", 1) * immediates.get("scale_b", 1) < 0:
        a = a ^ a.dtype.type(1 << (form.a.unused + form.a.fraction + form.a.exponent))
    if not immediates.get("scale_d", 1):
        c = np.zeros_like(c)
    kept = kept_columns(form, matrices["metadata"]).reshape(a.shape) if form.sparse else None
    scales = _scale_factors(form, matrices)
    d = np.empty(c.shape, formats.unsigned(form.d.bits))
    dot = arithmetic(form, arch).dot
    chunk = _PRODUCTS_IN_CACHE // (form.m * form.n * min(form.k, 16 if form.a.is_float else 32))
    chunk = chunk if chunk >= _SHORTEST_LOOP else 1
    with np.errstate(all="ignore"):
        for start in range(0, len(d), chunk):
            part = slice(start, start + chunk)
            rows, addend = _values(a[part].T[:, :, None], form.a), _values(c[part].transpose(1, 2, 0), form.c)
            if kept is None:
                columns = _values(b[part].transpose(1, 2, 0)[:, None], form.b)
            else:
                columns = _kept_rows(formats.decode(b[part], form.b), kept[part])
            total = dot(rows, columns, addend, *(each[..., part] for each in scales))
            d[part] = _result_patterns(total, form.d).transpose(2, 0, 1)
    return d.reshape(matrices["c"].shape)


def _values(patterns: Array, dtype: ElementType) -> Array:
    """Integers keep their order in memory, which is the one that BLAS wants."""
    return formats.decode(np.ascontiguousarray(patterns) if dtype.is_float else patterns, dtype)


def _kept_rows(b: Array, kept: Array) -> Array:
    """[stored k, m, n, batch] from b[batch, k, n] and kept[batch, m, stored k]."""
    batch, k, n = b.shape
    rows = b.reshape(-1, n).take(kept + k * np.arange(batch)[:, None, None], axis=0).transpose(2, 1, 3, 0)
    return np.ascontiguousarray(rows) if b.dtype.kind == "f" else rows


def _scale_factors(form: Mma, matrices: Mapping[str, Array]) -> tuple[Array, ...]:
    """Their values, indexed as in `scaled`."""
    if not form.scale:
        return ()
    sfa = formats.decode(matrices["sfa"], form.scale).reshape(-1, form.m, form.scale_vec)
    sfb = formats.decode(matrices["sfb"], form.scale).reshape(-1, form.scale_vec, form.n)
    return sfa.T[:, :, None], sfb.transpose(1, 2, 0)[:, None]


def _result_patterns(values: Array, dtype: ElementType) -> Array:
    if not dtype.is_float:
        return values.astype(np.uint32)
    patterns = values.astype(_FLOATS[dtype.bits]).view(formats.unsigned(dtype.bits))
    if dtype is not F64:
        patterns[np.isnan(values)] = (1 << (dtype.bits - 1)) - 1
    return patterns


def _integer_dot(form: Mma, a: Array, b: Array, c: Array) -> Array:
    if form.sparse:
        total = np.einsum("kmnb,kmnb->mnb", a, b)
    else:
        # float32 is exact here (no sum reaches 2**24) and runs through BLAS.
        rows, columns = a[:, :, 0].T.astype(np.float32), b[:, 0].transpose(2, 0, 1).astype(np.float32)
        if form.bit_op == "xor":  # as numbers, x ^ y is x (1 - 2 y) + y
            products = rows @ (1 - 2 * columns) + columns.sum(axis=1, keepdims=True)
        else:
            products = rows @ columns
        total = products.transpose(1, 2, 0).astype(np.int64)
    exact: Array = total + c
    result = exact.clip(-(1 << 31), (1 << 31) - 1) if form.satfinite else exact.astype(np.int32)
    return report(Addition("sum", Products(a, b), (c,), result, f"{'clamped' if form.satfinite else 'wrapped'} to s32"))


def _expanded_quad_pair(result: ElementType, a: Array, b: Array, c: Array) -> Array:
    p = a * b
    first, second = Products(a, b, slice(2)), Products(a, b, slice(2, 4))
    if result is F32:
        total = _add(np.float32(0) + p[0] + p[1], products=first)
        for k in (2, 3):
            total = _add(total + p[k], total, products=Products(a, b, slice(k, k + 1)))
        return _add(total + c, total, c)
    low, high = _add(p[0] + p[1], products=first), _add(p[2] + p[3], products=second)
    total = _add(c + low, c, low)
    return _to_f16(_add(total + high, total, high))


def _to_f16(total: Array) -> Array:
    return report(Addition("conversion", None, (total,), total.astype(np.float16), "to nearest even to f16"))


def _add(total: Array, *addends: Array, products: Products | None = None, result: ElementType = F32) -> Array:
    """Report an ordinary IEEE addition."""
    return report(Addition("addition", products, addends, total, f"to nearest even to {result}"))


def _expanded_fp8(result: ElementType, a: Array, b: Array, c: Array) -> Array:
    block = partial(fused.dot, a, b, types=(F16, F16, result), adder=adder_of(F16, 90))
    first_pair = np.arange(len(a)) % 4 < 2
    total = block(block(None, only=first_pair), only=~first_pair)
    rounded = total + c if result is F32 else (total.astype(np.float64) + c).astype(np.float16)
    return _add(rounded, total, c, result=result)
