"""`cvt`."""

import numpy as np

from mmaviz.arrays import Array
from mmaviz.isa.types import BF16, F32, F64, TF32, UE8M0, ElementType
from mmaviz.machine import fma64, formats
from mmaviz.ptx.scalar.floats import ROUNDINGS, Unary, float_type, reader, rounder, sign_bit, writer
from mmaviz.ptx.scalar.operands import INTEGERS, clamp, number, raw, type_bits
from mmaviz.ptx.scalar.syntax import Forms, Opcode, Scalar, single

forms = Forms()
_INTEGERS = f"u8|s8|{INTEGERS}"
_TO_WHOLE: dict[str, Unary] = {"rni": np.rint, "rzi": np.trunc, "rmi": np.floor, "rpi": np.ceil}
_WHOLE = "|".join(_TO_WHOLE)
_SMALL_PAIRS = "e4m3x2|e5m2x2|e2m3x2|e3m2x2|e2m1x2"
_TF32_STEP = 1 << TF32.unused
_TF32_KEPT = (1 << 32) - _TF32_STEP


def _unary(op: Opcode, function: Unary) -> Scalar:
    return single(op.types[0], op.types[1:], function)


def _reader(op: Opcode) -> Unary:
    """ptxas ignores ftz on the way to f16."""
    return reader(float_type(op.type), op.has("ftz") and op.type == "f32" and op.types[0] != "f16")


def _writer(op: Opcode) -> Unary:
    return writer(float_type(op.types[0]), op, op.has("ftz") and op.types[0] == "f32")


@forms.add(f"cvt sat? {_INTEGERS} {_INTEGERS}", sources=1)
def _between_integers(op: Opcode) -> Scalar | None:
    values, bits = number(op.type), raw(op.types[0])
    if not op.has("sat"):
        return _unary(op, lambda a: a.view(values).astype(bits))
    if np.can_cast(values, number(op.types[0])):
        return None
    return _unary(op, lambda a: clamp(a.view(values), op.types[0]).astype(bits))


@forms.add(f"cvt {_WHOLE} ftz? sat? {_INTEGERS} f32", f"cvt {_WHOLE} sat? {_INTEGERS} f16|f64", sources=1)
@forms.add(f"cvt {_WHOLE} {_INTEGERS} bf16", sources=1)
def _to_integer(op: Opcode) -> Scalar:
    read, to_whole, limits = _reader(op), _TO_WHOLE[op.choice(_WHOLE)], np.iinfo(number(op.types[0]))
    for_nan = 1 << limits.bits - 1 if op.type == "f64" or limits.bits == 64 else 0

    def convert(a: Array) -> Array:
        whole = to_whole(read(a))
        result: Array = whole.astype(limits.dtype)
        result[whole <= limits.min] = limits.min
        result[whole >= float(limits.max + 1)] = limits.max
        result = result.view(raw(op.types[0]))
        result[np.isnan(whole)] = for_nan
        return result

    return _unary(op, convert)


@forms.add(f"cvt {ROUNDINGS} ftz? sat? f32 {_INTEGERS}", f"cvt {ROUNDINGS} sat? f16|f64 {_INTEGERS}", sources=1)
@forms.add(f"cvt {ROUNDINGS} bf16 {_INTEGERS}", sources=1)
def _from_integer(op: Opcode) -> Scalar:
    values, write, rounding = number(op.type), _writer(op), op.choice("rz|rm|rp")
    if values.itemsize < 8:
        return _unary(op, lambda a: write(a.view(values).astype(np.float64)))

    def convert(a: Array) -> Array:
        high, low = (a.view(values) >> 32) * 2.0**32, (a & 0xFFFFFFFF).astype(np.float64)
        if op.types[0] != "f64":
            return write(fma64.sum_to_odd(high, low))
        nearest, excess = fma64.two_sum(high, low)
        return write(fma64.direct(nearest, np.sign(excess), rounding) if rounding else nearest)

    return _unary(op, convert)


@forms.add(f"cvt {_WHOLE}? ftz? sat? f32 f32", f"cvt {_WHOLE}? sat? f16 f16", f"cvt {_WHOLE}? sat? f64 f64", sources=1)
@forms.add("cvt ftz? sat? f32 f16", "cvt ftz? sat? f64 f32", "cvt sat? f64 f16", sources=1)
@forms.add(f"cvt {_WHOLE}? bf16 bf16", f"cvt {ROUNDINGS}? ftz? f32 bf16", f"cvt {ROUNDINGS}? f64 bf16", sources=1)
@forms.add(f"cvt {ROUNDINGS} ftz? sat? f16 f32", f"cvt {ROUNDINGS} ftz? sat? f32 f64", sources=1)
@forms.add(f"cvt {ROUNDINGS} sat? f16 f64", f"cvt {ROUNDINGS} ftz? bf16 f32", f"cvt {ROUNDINGS} bf16 f64", sources=1)
@forms.add(f"cvt {ROUNDINGS}? bf16 f16", f"cvt {ROUNDINGS}? f16 bf16", sources=1)
@forms.add("cvt rn|rz relu satfinite? f16|bf16 f32", "cvt rn|rz satfinite f16|bf16 f32", sources=1)
def _between_floats(op: Opcode) -> Scalar:
    read, write, to_whole = _reader(op), _writer(op), _TO_WHOLE.get(op.choice(_WHOLE), np.copy)
    if op.types == ("f32", "bf16") and not op.has("ftz"):
        return _unary(op, lambda a: read(a).view(np.uint32))
    if op.types == ("f32", "f32") and not op.modifiers:
        return _unary(op, np.copy)
    if op.types == ("f64", "f32") and op.has("ftz"):
        as_single = rounder(F32, "rn")
        return _unary(op, lambda a: write(as_single(read(a)).view(np.float32)))
    if op.type == "f64" and op.types[0] != "f64" and not op.has("sat"):
        return _unary(op, lambda a: _with_payloads(write(read(a)), a, float_type(op.types[0])))
    return _unary(op, lambda a: write(to_whole(read(a))))


def _with_payloads(bits: Array, doubles: Array, dtype: ElementType) -> Array:
    """A NaN keeps its sign and the top of its fraction, and becomes quiet."""
    signs = doubles >> 64 - dtype.bits & sign_bit(dtype)
    nans = signs | doubles >> F64.fraction - dtype.fraction & sign_bit(dtype) - 1 | 1 << dtype.fraction - 1
    return np.where(np.isnan(doubles.view(np.float64)), nans.astype(bits.dtype), bits)


@forms.add("cvt rna satfinite? tf32 f32", sources=1)
def _to_tf32_away(op: Opcode) -> Scalar:
    saturates = op.has("satfinite")

    def convert(a: Array) -> Array:
        rounded = np.where(np.isfinite(a.view(np.float32)), a + _TF32_STEP // 2, a) & _TF32_KEPT
        return np.where(np.isfinite(rounded.view(np.float32)), rounded, rounded - _TF32_STEP) if saturates else rounded

    return _unary(op, convert)


@forms.add("cvt rn|rz satfinite? relu? tf32 f32", sources=1)
def _to_tf32(op: Opcode) -> Scalar:
    sign, infinity = sign_bit(TF32), 0x7F800000

    def convert(a: Array) -> Array:
        size = a & sign - 1
        half = 0 if op.has("rz") else _TF32_STEP // 2 - 1 + (a >> TF32.unused & 1)
        rounded = np.minimum(size + half, infinity - op.has("satfinite")) | a & sign
        if op.has("relu"):
            rounded[a >= sign] = 0
        return np.asarray(np.where(size > infinity, sign - 1, rounded) & _TF32_KEPT)

    return _unary(op, convert)


@forms.add("cvt rn|rz relu? satfinite? f16x2|bf16x2 f32", f"cvt rn satfinite relu? {_SMALL_PAIRS} f32", sources=2)
@forms.add("cvt rz|rp satfinite? ue8m0x2 f32", sources=2)
def _pack_floats(op: Opcode) -> Scalar:
    write = _pair_writer(op)

    def pack(upper: Array, lower: Array) -> Array:
        both = np.empty(2 * len(upper), np.uint32)
        both[::2], both[1::2] = lower, upper
        return write(both.view(np.float32))

    return single(op.types[0], ("f32", "f32"), pack)


@forms.add(f"cvt rn satfinite relu? {_SMALL_PAIRS} f16x2|bf16x2", f"cvt rn relu? f16x2 {_SMALL_PAIRS}", sources=1)
@forms.add("cvt rz|rp satfinite? ue8m0x2 bf16x2", "cvt rn bf16x2 ue8m0x2", sources=1)
def _between_pairs(op: Opcode) -> Scalar:
    read, write, bits = _reader(op), _pair_writer(op), float_type(op.type).bits
    return _unary(op, lambda a: write(read(formats.unpack(a, bits))))


def _pair_writer(op: Opcode) -> Unary:
    dtype, result = float_type(op.types[0]), raw(op.types[0])
    write = _scale_writer(op) if dtype is UE8M0 else _tabulated(op) if dtype.bits <= 8 else _writer(op)
    return lambda values: formats.pack(write(values), dtype.bits).view(result)


def _tabulated(op: Opcode) -> Unary:
    """A small float depends only on the upper half of an f32, and on whether the lower half is zero."""
    with np.errstate(invalid="ignore"):
        table = _writer(op)(reader(BF16)(np.arange(1 << 16, dtype=np.uint16)))

    def write(values: Array) -> Array:
        bits = values.view(np.uint32)
        return np.asarray(table.take((bits | (bits & 0xFFFF) + 0xFFFF) >> 16))

    return write


def _scale_writer(op: Opcode) -> Unary:
    """ue8m0 has neither sign nor zero: its patterns are 2^-127 to 2^127, then NaN."""
    upward, largest = op.has("rp"), 254 if op.has("satfinite") else 255

    def write(values: Array) -> Array:
        fraction, exponent = np.frexp(np.abs(values.astype(np.float64)).clip(2.0**-127, 2.0**128))
        code = np.minimum(exponent + 126 + (upward & (fraction > 0.5)), largest)
        return np.asarray(np.where(np.isnan(values), 255, code).astype(np.uint8))

    return write


@forms.add("cvt pack sat u16|s16 s32", sources=2)
@forms.add("cvt pack sat u2|s2|u4|s4|u8|s8 s32 b32", sources=3)
def _pack_integers(op: Opcode) -> Scalar:
    bits = type_bits(op.types[0])

    def pack(upper: Array, lower: Array, *rest: Array) -> Array:
        high, low = (
            clamp(each.view(np.int32), op.types[0]).view(np.uint32) & (1 << bits) - 1 for each in (upper, lower)
        )
        return np.asarray(rest[0] << 2 * bits | high << bits | low if rest else high << bits | low)

    return single("u32", ("s32", "s32", "b32")[: op.sources], pack)
