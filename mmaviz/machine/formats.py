"""Between values, the bit patterns of single elements, and the bytes that pack them."""

from functools import cache

import numpy as np

from mmaviz.arrays import Array, frozen
from mmaviz.errors import Error
from mmaviz.isa.types import F16, F32, F64, TF32, ElementType

_IN_CACHE = 1 << 13
"""Elements whose many temporaries stay in the processor's cache."""


@cache
def unsigned(bits: int) -> np.dtype[np.unsignedinteger]:
    """The narrowest little-endian type that holds so many bits."""
    return np.dtype(f"<u{max(1, bits // 8)}")


def unpack(packed: Array, bits: int) -> Array:
    """Split the last axis, of bytes or words, into elements, lowest bits first."""
    data = np.ascontiguousarray(packed).view(np.uint8)
    if bits >= 8:
        return data.view(unsigned(bits))
    if bits == 1:
        return np.unpackbits(data, axis=-1, bitorder="little")
    parts = [(data >> shift) & ((1 << bits) - 1) for shift in range(0, 8, bits)]
    return np.stack(parts, axis=-1).reshape(*data.shape[:-1], data.shape[-1] * len(parts))


def pack(elements: Array, bits: int) -> Array:
    """The bytes that hold the last axis."""
    if bits >= 8:
        return np.ascontiguousarray(elements, unsigned(bits)).view(np.uint8)
    shifts = np.arange(0, 8, bits, dtype=np.uint8)
    parts = elements.astype(np.uint8).reshape(*elements.shape[:-1], -1, len(shifts))
    return np.asarray(np.bitwise_or.reduce(parts << shifts, axis=-1))


def unpack_padded(memory: Array, bits: int, low: int = 0) -> Array:
    """Every 16 bytes hold 16 elements of 6 or 4 bits and then padding. Gives each element a byte, from bit `low`."""
    pieces = memory[..., : memory.shape[-1] // 16 * 16].reshape(*memory.shape[:-1], -1, 16)
    byte, shift = np.divmod(np.arange(16, dtype=np.uint16) * bits, 8)
    pairs = pieces[..., byte] | pieces[..., byte + 1].astype(np.uint16) << 8
    return np.asarray((pairs >> shift & (1 << bits) - 1) << low, np.uint8).reshape(*memory.shape[:-1], -1)


def decode(patterns: Array, dtype: ElementType) -> Array:
    """Exact values, as a tensor core reads them: float32, float64 for f64, or int64."""
    if not dtype.is_float:
        values = patterns.astype(np.int64)
        if dtype.signed and dtype.bits < 64:
            values ^= 1 << dtype.bits - 1
            values -= 1 << dtype.bits - 1
        return values
    if dtype.bits < 32:
        return _values(dtype).take(patterns.astype(np.intp, copy=False))
    words = patterns.astype(unsigned(dtype.bits), copy=False)
    if dtype.unused:
        words = words >> dtype.unused << dtype.unused
    return words.view(f"<f{dtype.bits // 8}")


def encode(values: Array, dtype: ElementType) -> Array:
    """Bit patterns. Floats round to nearest even, but tf32 keeps all 32 bits; integers must fit."""
    if not dtype.is_float:
        return _encode_integers(values, dtype)
    with np.errstate(over="ignore", invalid="ignore"):
        if dtype in (F16, F32, TF32, F64):
            return values.astype(f"<f{dtype.bits // 8}").view(unsigned(dtype.bits))
        patterns = np.empty(values.shape, unsigned(dtype.bits))
        source, target = values.reshape(-1), patterns.reshape(-1)
        for start in range(0, values.size, _IN_CACHE):
            part = slice(start, start + _IN_CACHE)
            target[part] = _encode_small_floats(source[part].astype(np.float64), dtype)
        return patterns


def integer_range(dtype: ElementType) -> tuple[int, int]:
    low = -(dtype.signed << (dtype.bits - 1))
    return low, low + (1 << dtype.bits) - 1


def _encode_integers(values: Array, dtype: ElementType) -> Array:
    low, high = integer_range(dtype)
    fits = (values >= low) & (values <= high)
    if values.dtype.kind == "f":
        fits &= values == np.floor(values)
    if not fits.all():
        raise Error(f"{dtype} holds whole numbers from {low} to {high}, not {values[~fits].flat[0]:g}.")
    return (values.astype(np.int64) & (high - low)).astype(unsigned(dtype.bits))


def _encode_small_floats(values: Array, dtype: ElementType) -> Array:
    sign_bit = dtype.exponent + dtype.fraction
    top_code = _largest_code(dtype)
    size = np.abs(values)
    exponent = np.frexp(np.maximum(size, 2.0**dtype.min_exponent))[1] - 1
    # A significand that rounds up to the next power of two carries into the exponent field by itself.
    code = np.rint(np.ldexp(size, dtype.fraction - exponent)) + ((exponent - dtype.min_exponent) << dtype.fraction)
    if not dtype.fraction:  # no pattern is spent on zero
        code -= 1
    if dtype.specials != "ieee":
        lost = (code > top_code) | (code < 0) | np.isnan(values) & (dtype.specials == "none")
        if (lost := lost | (values < 0) & (not dtype.signed)).any():
            high = largest(dtype)
            low = -high if dtype.signed else _values(dtype)[0]
            raise Error(f"{dtype} holds values from {low:g} to {high:g}, not {values[lost].flat[0]:g}.")
    code = np.where(np.isnan(values), (1 << sign_bit) - 1, np.minimum(code, top_code + 1)).astype(np.int64)
    signed_code: Array = code | (np.signbit(values) & dtype.signed).astype(np.int64) << sign_bit
    return signed_code << dtype.unused


def largest(dtype: ElementType) -> float:
    """The largest finite value of a float type of up to 16 bits."""
    return float(_values(dtype)[_largest_code(dtype) << dtype.unused])


@cache
def _largest_code(dtype: ElementType) -> int:
    """Of a finite value."""
    positive = _values(dtype)[: 1 << dtype.exponent + dtype.fraction + dtype.unused]
    return int(np.isfinite(positive).sum() >> dtype.unused) - 1


@cache
def _values(dtype: ElementType) -> Array:
    """The value of every pattern of a float type of up to 16 bits."""
    patterns = np.arange(1 << dtype.bits, dtype=np.uint32)
    if dtype is F16:
        return frozen(patterns.astype(np.uint16).view(np.float16).astype(np.float32))
    code = (patterns >> dtype.unused).astype(np.int32)
    top = (1 << dtype.exponent) - 1
    fraction, field = code & ((1 << dtype.fraction) - 1), (code >> dtype.fraction) & top
    first_normal = min(1, dtype.fraction)
    significand = np.where(field >= first_normal, 1 << dtype.fraction, 0) + fraction
    values = np.ldexp(significand, np.maximum(field - first_normal, 0) + dtype.min_exponent - dtype.fraction)
    if dtype.specials == "ieee":
        values = np.where(field == top, np.where(fraction, np.nan, np.inf), values)
    elif dtype.specials == "nan":
        values[(field == top) & (fraction == (1 << dtype.fraction) - 1)] = np.nan
    negative = (code >> (dtype.exponent + dtype.fraction)) & dtype.signed
    return frozen(np.where(negative, -values, values).astype(np.float32))
