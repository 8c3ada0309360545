"""IEEE arithmetic that numpy lacks: the fused multiply-add of f64, exact sums and products, and directed rounding."""

import numpy as np

from mmaviz.arrays import Array

_QUIET = np.uint64(1 << 51)
_INVALID = np.uint64(0xFFF8 << 48).view(np.float64)
_STICKY = -200
"""A term this many binades below the other counts only by its sign."""


def fma(x: Array, y: Array, c: Array, rounding: str) -> Array:
    """`rounding` is "rz", "rm", "rp", or "" for nearest even."""
    high, low = two_product(x, y)
    result, excess = _three_sum(c, high, low)
    if rounding:
        result = direct(result, np.sign(excess), rounding)
    # Those steps are exact only well inside the range, and do not sign a zero.
    edge = ~((np.abs(high) > 1e-250) & (np.abs(result) > 1e-250) & np.isfinite(excess))
    if edge.any():
        result[edge] = _fma_at_the_edges(x[edge], y[edge], c[edge], rounding)
    return result


def _three_sum(c: Array, high: Array, low: Array) -> tuple[Array, Array]:
    """The nearest sum, and a number with the sign of what that leaves."""
    total, error = two_sum(c, high)
    # Rounding the tail to odd makes the last addition the only rounding that counts (Boldo and Melquiond).
    return two_sum(total, sum_to_odd(error, low))


def two_sum(x: Array, y: Array) -> tuple[Array, Array]:
    total = x + y
    y_part = total - x
    return total, (x - (total - y_part)) + (y - y_part)


def sum_to_odd(x: Array, y: Array) -> Array:
    """An inexact sum gets an odd last bit, so that it rounds to fewer bits as the exact sum would."""
    return to_odd(*two_sum(x, y))


def to_odd(nearest: Array, rest: Array) -> Array:
    """Where rounding left a rest, go to the neighbour of the exact value whose last bit is odd."""
    inexact = np.abs(rest) > 0
    toward_zero = nearest.view(f"i{nearest.itemsize}") - (inexact & (np.signbit(rest) != np.signbit(nearest)))
    return np.asarray((toward_zero | inexact).view(nearest.dtype))


def two_product(x: Array, y: Array) -> tuple[Array, Array]:
    (x_high, x_low), (y_high, y_low) = _halves(x), _halves(y)
    high = x * y
    return high, ((x_high * y_high - high) + x_high * y_low + x_low * y_high) + x_low * y_low


def _halves(x: Array) -> tuple[Array, Array]:
    spread = x * (2.0**27 + 1)
    high = spread - (spread - x)
    return high, x - high


def direct(nearest: Array, excess_sign: Array, rounding: str) -> Array:
    """Step from the nearest value where the exact one lies on the side that the mode rounds to."""
    side = -np.sign(nearest) if rounding == "rz" else {"rp": 1.0, "rm": -1.0}[rounding]
    return np.where((excess_sign == side) & (excess_sign != 0), np.nextafter(nearest, side * np.inf), nearest)


def _fma_at_the_edges(x: Array, y: Array, c: Array, rounding: str) -> Array:
    finite = np.isfinite(x) & np.isfinite(y)
    product = np.where(finite & ~np.isfinite(c), 0.0, x * y)
    result = -(-product - c) if rounding == "rm" else product + c
    result = pass_nans(result, x, c, y)  # as on an H200, B's NaN beats C's, which beats A's
    if (extreme := finite & np.isfinite(c) & (x != 0) & (y != 0)).any():
        result[extreme] = _rescaled_fma(x[extreme], y[extreme], c[extreme], rounding)
    return result


def _rescaled_fma(x: Array, y: Array, c: Array, rounding: str) -> Array:
    """For any finite operands with a product that is not zero: sums near 1, then scales back."""
    (x, x_exponent), (y, y_exponent), (c, c_exponent) = np.frexp(x), np.frexp(y), np.frexp(c)
    exponent = x_exponent + y_exponent
    top = np.where(c == 0, exponent, np.maximum(exponent, c_exponent))
    x, c = np.ldexp(x, np.maximum(exponent - top, _STICKY)), np.ldexp(c, np.maximum(c_exponent - top, _STICKY))
    nearest, excess = _three_sum(c, *two_product(x, y))
    result = np.ldexp(nearest, top)
    lost = nearest - np.ldexp(result, -top)  # to a subnormal's fewer bits, or to overflow
    if rounding:
        result = direct(result, np.sign(np.where(lost == 0, excess, lost)), rounding)
        return np.where(nearest == 0, -0.0 if rounding == "rm" else 0.0, result)
    # What looked like a tie between two subnormals is none if the first rounding left something.
    beyond_tie = (np.abs(lost) == np.ldexp(1.0, -1075 - top)) & (lost * excess > 0)
    return np.asarray(np.where(beyond_tie, np.nextafter(result, lost * np.inf), result))


def pass_nans(result: Array, *operands: Array) -> Array:
    """A NaN result becomes the last operand that is a NaN, quieted, or else the NaN of an invalid operation."""
    invalid = np.isnan(result)
    if not invalid.any():
        return result
    result = np.where(invalid, _INVALID, result)
    for operand in operands:
        result = np.where(np.isnan(operand), (operand.view(np.uint64) | _QUIET).view(np.float64), result)
    return result
