import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mmaviz.errors import Error
from mmaviz.layout.swizzle import Swizzle
from mmaviz.notation.c_index import evaluate

OFFSETS = np.arange(0, 1 << 13, 7)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.integers(0, 3), st.integers(0, 4), st.integers(0, 3), st.booleans())
def test_a_swizzle_and_its_formula_xor_one_bit_field_into_another(bits, base, gap, upward):
    distance = bits + gap
    source, target = (base, base + distance) if upward else (base + distance, base)
    expected = OFFSETS ^ (OFFSETS >> source) % (1 << bits) << target
    swizzle = Swizzle(bits, base, -distance if upward else distance)
    np.testing.assert_array_equal(swizzle(OFFSETS), expected)
    np.testing.assert_array_equal(swizzle(expected), OFFSETS)
    np.testing.assert_array_equal(evaluate(swizzle.formula("x | 0"), {"x": OFFSETS}), expected)


@pytest.mark.parametrize(("numbers", "message"), [((3, 3, 2), "not a swizzle"), ((3, 30, 3), "does not fit")])
def test_impossible_swizzles_are_refused(numbers, message):
    with pytest.raises(Error, match=message):
        Swizzle(*numbers)
