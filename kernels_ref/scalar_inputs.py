"""Operands for the scalar instructions: edges, random bits, and values that tie, cancel or underflow together."""

from collections.abc import Iterable

import numpy as np

from kernels_ref.scalar_probes import Column
from mmaviz.arrays import Array
from mmaviz.isa.types import F32, F64, ElementType
from mmaviz.machine import formats
from mmaviz.ptx.scalar.floats import float_type, sign_bit
from mmaviz.ptx.scalar.operands import element, raw, type_bits

_POSITIONS = 5


def operands(columns: Iterable[Column], lanes: int, seed: int) -> dict[Column, Array]:
    rng, wanted = np.random.default_rng(seed), sorted(set(columns))
    with np.errstate(all="ignore"):
        rows = {name: _rows(name, lanes, rng) for name in dict(wanted)}
    return {(name, at): rows[name][at] for name, at in wanted}


def _rows(name: str, lanes: int, rng: np.random.Generator) -> Array:
    """[position, lane]"""
    if name == "pred" or name[0] == "e" or name == "ue8m0x2":
        return _random(type_bits(name), (_POSITIONS, lanes), rng).astype(raw(name))
    part = element(name)
    shape = _POSITIONS, lanes * type_bits(name) // type_bits(part)
    rows = _floats(float_type(name), shape, rng) if "f" in name else _integers(type_bits(part), shape, rng)
    rows[1] = np.where(rng.random(shape[1]) < 0.06, rows[0], rows[1])
    return rows.astype(raw(part)).view(raw(name))


def _random(bits: int, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    return rng.integers(0, 1 << bits, shape, np.uint64)


def _mix(kinds: list[Array], rng: np.random.Generator) -> Array:
    """In half of the lanes all operands are of one kind."""
    picks: Array = np.asarray(rng.integers(len(kinds), size=kinds[0].shape))
    chosen: Array = np.where(rng.random(picks.shape[1]) < 0.5, picks[0], picks)
    return np.asarray(np.choose(chosen, kinds))


def _near_ties(words: Array, bits: int, rng: np.random.Generator) -> Array:
    """Some of the low bits are cleared, and then the word moves by one or stays."""
    cleared = rng.integers(0, bits + 1, words.shape, np.uint64)
    return np.asarray((words >> cleared << cleared) + rng.choice([-1, 0, 0, 1], words.shape).astype(np.uint64))


def _integers(bits: int, shape: tuple[int, int], rng: np.random.Generator) -> Array:
    short = _random(bits, shape, rng) >> rng.integers(0, bits, shape, np.uint64)
    edges = np.array([0, 0, 1, 2, (1 << bits - 1) - 1, 1 << bits - 1, (1 << bits) - 1, (1 << bits) - 1], np.uint64)
    powers = _near_ties(1 << rng.integers(0, bits, shape, np.uint64), 0, rng)
    counts = [_random(width, shape, rng) for width in (5, 7)]
    ties = _near_ties(short, bits // 2, rng)
    return _mix([_random(bits, shape, rng), rng.choice(edges, shape), *counts, powers, short, -short, ties], rng)


def _floats(dtype: ElementType, shape: tuple[int, int], rng: np.random.Generator) -> Array:
    def encoded(values: Array) -> Array:
        return formats.encode(values, dtype).astype(np.uint64)

    def spread(low: int, high: int) -> Array:
        return encoded(np.ldexp(1 + rng.random(shape), rng.integers(low, high, shape)))

    sign, normal = sign_bit(dtype), 1 << dtype.fraction
    infinity, one = sign - normal, sign // 2 - normal
    edges = [0, 0, 1, normal - 1, normal, one - 1, one, infinity - 1, infinity, infinity, infinity + 1, sign - 1]
    kinds = [
        _random(dtype.bits, shape, rng),
        rng.choice(np.array(edges, np.uint64), shape),
        rng.choice(np.array([0, 0, 0, infinity], np.uint64), shape) + _random(dtype.fraction, shape, rng),
        spread(-3, 3),
        _near_ties(spread(-3, 10), dtype.fraction, rng),
        _near_ties(spread(-27, min(66, 2 - dtype.min_exponent)), dtype.fraction, rng),
        _near_ties(spread(*(max(-152, dtype.min_exponent - 2) + np.array([0, 28]))), dtype.fraction, rng),
        _near_ties(infinity - 1 - _random(dtype.fraction + 2, shape, rng), dtype.fraction, rng),
    ]
    if dtype is F64:  # just under the smallest normal f32, where a conversion starts to flush
        kinds.append(encoded(np.full(shape, 2.0**F32.min_exponent)) - _near_ties(_random(31, shape, rng), 31, rng))
    rows = _mix(kinds, rng) & sign - 1 | _random(1, shape, rng) * sign
    # Make a sum cancel, or bring a product or a quotient to the smallest normal number.
    a, tiny = formats.decode(rows[0], dtype).astype(np.float64), 2.0**dtype.min_exponent
    related = _near_ties(encoded(np.choose(rng.integers(3, size=a.shape), [-a, tiny / a, a / tiny])), 0, rng)
    rows[1] = np.where(rng.random(a.shape) < 0.2, related & 2 * sign - 1, rows[1])
    product = a * formats.decode(rows[1], dtype)
    rows[2] = np.where(rng.random(a.shape) < 0.15, encoded(-product), rows[2])
    return np.asarray(rows)
