"""The f64 multiply against IEEE 754's definition, worked in exact rationals."""

import math
import sys
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mmaviz

MODES = ["rn", "rz", "rm", "rp"]
FINITE = st.floats(allow_nan=False, allow_infinity=False)


def fma(x, y, c, mode):
    if math.isinf(c):
        return c
    exact = Fraction(x) * Fraction(y) + Fraction(c)
    if exact == 0:
        signs = {math.copysign(1, x) * math.copysign(1, y), math.copysign(1, c)}
        return -0.0 if signs == {-1} or (len(signs) == 2 and mode == "rm") else 0.0
    sign, size = (1.0, exact) if exact > 0 else (-1.0, -exact)
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    ulp = Fraction(2) ** max(exponent - 52, -1074)
    away = mode == ("rp" if exact > 0 else "rm")
    rounded = (round if mode == "rn" else math.ceil if away else math.floor)(size / ulp) * ulp
    if rounded >= 2**1024:
        return sign * (math.inf if away or mode == "rn" else sys.float_info.max)
    return sign * float(rounded)


def check(a, b, c, mode):
    expected = c.copy()
    for row, column, k in np.ndindex(8, 8, 4):
        expected[row, column] = fma(a[row, k], b[k, column], expected[row, column], mode)
    d = mmaviz.instruction(f"mma.m8n8k4.f64.{mode}").multiply(a, b, c)
    np.testing.assert_array_equal(d.view(np.uint64), expected.view(np.uint64))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("centre", [0, -415, -490, -530, 490, 505])
@pytest.mark.parametrize("significant_bits", [2, 27, 53])
def test_random_chains_round_once_at_each_step(mode, centre, significant_bits):
    rng = np.random.default_rng([MODES.index(mode), abs(centre), significant_bits])

    def draw(shape, exponent):
        significand = rng.integers(-(1 << significant_bits), 1 << significant_bits, shape)
        spread = rng.integers(-30, 10, shape)
        return np.ldexp(significand.astype(float), exponent + spread - significant_bits)

    check(draw((8, 4), centre), draw((4, 8), centre), draw((8, 8), 2 * centre), mode)


@pytest.mark.parametrize("mode", MODES)
def test_cancelling_the_rounded_product_leaves_its_error(mode):
    rng = np.random.default_rng(1)
    a, b = rng.standard_normal((8, 4)) * [1, 0, 0, 0], rng.standard_normal((4, 8))
    check(a, b, -np.outer(a[:, 0], b[0]), mode)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(FINITE, FINITE, FINITE, st.sampled_from(MODES))
def test_any_finite_operands(x, y, c, mode):
    expected = c
    for _ in range(4):
        expected = fma(x, y, expected, mode)
    d = mmaviz.instruction(f"mma.m8n8k4.f64.{mode}").multiply(np.full((8, 4), x), np.full((4, 8), y), c)
    assert d[0, 0].hex() == expected.hex()


TINY, LARGEST = 2.0**-1074, sys.float_info.max
ALMOST_1 = (1 - 2.0**-30, 1 + 2.0**-30)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("x", "y", "c"),
    [
        (ALMOST_1[0] * 2.0**-53, ALMOST_1[1], 1 + 2.0**-52),  # just short of a tie
        (ALMOST_1[0] * 2.0**-537, ALMOST_1[1] * 2.0**-538, TINY),  # the same, between two subnormals
        (2.0**-537, 2.0**-538, TINY),  # a true tie there
        (-TINY, TINY, TINY),
        (2.0**512 - 2.0**470, 2.0**512 - 2.0**470, 0.0),  # the factors' upper halves overflow, the product does not
        (LARGEST, 2.0, -LARGEST),
    ],
)
def test_ties_and_the_ends_of_the_range(x, y, c, mode):
    a = np.zeros((8, 4))
    a[:, 3] = x
    check(a, np.full((4, 8), y), np.full((8, 8), c), mode)


def test_a_batch_gives_what_its_products_give_alone():
    rng, instruction = np.random.default_rng(2), mmaviz.instruction("mma.m16n8k16.f64")
    a, b, c = (rng.standard_normal((6, *shape)) for shape in ((16, 16), (16, 8), (16, 8)))
    assert (
        instruction.multiply(a, b, c).tobytes()
        == np.stack([*map(instruction.multiply, a, b, c, strict=True)]).tobytes()
    )
