import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mmaviz.errors import Error
from mmaviz.isa.types import B1, BF16, E4M3, E5M2, F16, S4, S8, TF32, U4, U8
from mmaviz.machine import formats

ORACLES = {F16: np.float16, BF16: ml_dtypes.bfloat16, E4M3: ml_dtypes.float8_e4m3fn, E5M2: ml_dtypes.float8_e5m2}


def every_value(dtype):
    patterns = np.arange(1 << dtype.bits).astype(formats.unsigned(dtype.bits))
    with np.errstate(invalid="ignore"):
        return patterns, patterns.view(ORACLES[dtype]).astype(np.float32)


@pytest.mark.parametrize("dtype", ORACLES, ids=str)
def test_every_pattern_decodes_as_in_ml_dtypes(dtype):
    patterns, expected = every_value(dtype)
    values, number = formats.decode(patterns, dtype), ~np.isnan(expected)
    np.testing.assert_array_equal(np.isnan(values), ~number)
    np.testing.assert_array_equal(values[number].view(np.uint32), expected[number].view(np.uint32))


@pytest.mark.parametrize("dtype", ORACLES, ids=str)
def test_every_value_tie_and_near_tie_rounds_as_in_ml_dtypes(dtype):
    _, values = every_value(dtype)
    finite = np.sort(values[np.isfinite(values)])
    ties = finite[:-1] / 2 + finite[1:] / 2
    given = np.concatenate([values[~np.isnan(values)], ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)])
    expected = given.astype(ORACLES[dtype]).view(formats.unsigned(dtype.bits))
    np.testing.assert_array_equal(formats.encode(given, dtype), expected)


@pytest.mark.parametrize("dtype", [F16, BF16, E5M2], ids=str)
def test_overflow_gives_infinity_and_nan_stays_nan(dtype):
    encoded = formats.encode(np.array([1e39, -1e39, np.nan]), dtype)
    np.testing.assert_array_equal(encoded.view(ORACLES[dtype]).astype(np.float32), [np.inf, -np.inf, np.nan])


@pytest.mark.parametrize("value", [465.0, np.inf])
def test_e4m3_has_no_infinity_to_overflow_to(value):
    with pytest.raises(Error, match="from -448 to 448"):
        formats.encode(np.array([value]), E4M3)


def test_tf32_ignores_the_low_13_bits():
    assert formats.decode(np.array([0x3F801FFF, 0x3F802000], np.uint32), TF32).tolist() == [1.0, 1 + 2**-10]


@pytest.mark.parametrize(
    ("dtype", "oracle"), [(S4, ml_dtypes.int4), (U4, ml_dtypes.uint4), (S8, np.int8), (U8, np.uint8)], ids=str
)
def test_integers_are_twos_complement(dtype, oracle):
    patterns = np.arange(1 << dtype.bits).astype(np.uint8)
    values = patterns.view(oracle).astype(int)
    np.testing.assert_array_equal(formats.decode(patterns, dtype), values)
    np.testing.assert_array_equal(formats.encode(values, dtype), patterns)


@pytest.mark.parametrize(("dtype", "value"), [(S4, 8), (U4, -1), (B1, 2), (S8, 0.5), (U8, np.nan)], ids=str)
def test_an_integer_that_does_not_fit_is_refused(dtype, value):
    with pytest.raises(Error, match="holds whole numbers"):
        formats.encode(np.array([value]), dtype)


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 2**64 - 1), st.sampled_from([1, 4, 8, 16, 32, 64]))
def test_the_first_element_is_in_the_lowest_bits(word, bits):
    elements = formats.unpack(np.array([word], np.uint64), bits)
    assert elements.tolist() == [word >> shift & (1 << bits) - 1 for shift in range(0, 64, bits)]
    assert formats.pack(elements, bits).tobytes() == word.to_bytes(8, "little")
