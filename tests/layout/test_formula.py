import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mmaviz.isa.catalogue import forms_of
from mmaviz.layout.formula import affine_formula
from mmaviz.notation.c_index import evaluate


def assert_round_trip(table):
    lane, i = np.indices(table.shape, sparse=True)
    np.testing.assert_array_equal(evaluate(affine_formula(table, ["lane", "i"]), {"lane": lane, "i": i}), table)


def test_the_usual_ldmatrix_index_reads_as_people_write_it():
    lane = np.arange(32)
    assert affine_formula(lane % 16 * 64 + lane // 16 * 8, ["lane"]) == "lane % 16 * 64 + lane / 16 * 8"


@pytest.mark.parametrize("table", [np.arange(32) % 3, np.arange(32) ^ np.arange(32) >> 2, np.outer(range(4), range(4))])
def test_a_table_that_is_no_sum_of_bit_fields_has_no_formula(table):
    assert affine_formula(table, ["lane", "i"][: table.ndim]) is None


def test_every_fragment_has_formulas_that_give_it_back():
    for fragment in {operand.fragment for form in forms_of("mma") for operand in form.operands.values()}:
        assert_round_trip(fragment.coords[..., 0])
        assert_round_trip(fragment.coords[..., 1])


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(-8, 8), min_size=7, max_size=7), st.integers(-50, 50))
def test_any_sum_of_weighted_bits_round_trips(weights, constant):
    bits = np.arange(128).reshape(32, 4, 1) >> np.arange(7) & 1
    assert_round_trip(bits @ weights + constant)
