"""Fragments against the index formulas of the PTX ISA manual, "Matrix Fragments for mma"."""

import numpy as np
import pytest

from mmaviz.isa.catalogue import forms_of

# By (m, k, bits of an input): A's (row, column), and B's row. g is the lane's group, t its place in it, i the element.
INPUTS = {
    (8, 4, 64): (lambda g, t, i: (g, t), lambda t, i: t),
    (8, 16, 8): (lambda g, t, i: (g, 4 * t + i), lambda t, i: 4 * t + i),
    (8, 32, 4): (lambda g, t, i: (g, 8 * t + i), lambda t, i: 8 * t + i),
    (8, 128, 1): (lambda g, t, i: (g, 32 * t + i), lambda t, i: 32 * t + i),
    **{(16, 4, bits): (lambda g, t, i: (g + 8 * i, t), lambda t, i: t) for bits in (32, 64)},
    **{
        (16, 8, bits): (lambda g, t, i: (g + 8 * (i in (1, 3)), t + 4 * (i >= 2)), lambda t, i: t + 4 * i)
        for bits in (32, 64)
    },
    (16, 8, 16): (lambda g, t, i: (g + 8 * (i >= 2), 2 * t + (i & 1)), lambda t, i: 2 * t + i),
    (16, 16, 16): (
        lambda g, t, i: (g + 8 * (i in (2, 3, 6, 7)), 2 * t + (i & 1) + 8 * (i >= 4)),
        lambda t, i: 2 * t + (i & 1) + 8 * (i >= 2),
    ),
    (16, 16, 64): (lambda g, t, i: (g + 8 * (i % 2), 2 * i - 2 * (i % 2) + t), lambda t, i: t + 4 * i),
    (16, 16, 8): (lambda g, t, i: (g + 8 * (i >= 4), 4 * t + (i & 3)), lambda t, i: 4 * t + i),
    (16, 32, 4): (lambda g, t, i: (g + 8 * (i >= 8), 8 * t + (i & 7)), lambda t, i: 8 * t + (i & 7)),
    (16, 32, 8): (
        lambda g, t, i: (g + 8 * (4 <= i < 8 or i >= 12), 4 * t + (i & 3) + 16 * (i >= 8)),
        lambda t, i: 4 * t + (i & 3) + 16 * (i >= 4),
    ),
    (16, 64, 4): (
        lambda g, t, i: (g + 8 * (8 <= i < 16 or i >= 24), 8 * t + (i & 7) + 32 * (i >= 16)),
        lambda t, i: 8 * t + (i & 7) + 32 * (i >= 8),
    ),
    (16, 128, 1): (lambda g, t, i: (g + 8 * (i >= 32), 32 * t + (i & 31)), lambda t, i: 32 * t + i),
    # The manual omits A's `& 31` for i < 64; the H200 recordings need it.
    (16, 256, 1): (
        lambda g, t, i: (g + 8 * (32 <= i < 64 or i >= 96), 32 * t + (i & 31) + 128 * (i >= 64)),
        lambda t, i: 32 * t + (i & 31) + 128 * (i >= 32),
    ),
}


def usual_place(form, role, lane, i):
    g, t = divmod(lane, 4)
    a_place, b_row = INPUTS[form.m, form.k, form.a.bits]
    if role == "a":
        return a_place(g, t, i)
    return (b_row(t, i), g) if role == "b" else (g + 8 * (i >= 2), 2 * t + (i & 1))


def quad_pair_place(form, role, lane, i):
    t, upper = lane % 4, 4 * (lane >= 16)
    if role == "a":
        return (t + upper, i) if form.layouts[0] == "row" else (i + upper, t)
    if role == "b":
        return (t, i + upper) if form.layouts[1] == "row" else (i, t + upper)
    if getattr(form, role).name == "f16":
        return t + upper, i
    return (lane & 1) + (i & 2) + upper, (i & 4) + (lane & 2) + (i & 1)


@pytest.mark.parametrize(
    "form", [form for form in forms_of("mma") if not form.sparse], ids=lambda form: form.short_name
)
def test_fragments_follow_the_manual(form):
    products, place = (4, quad_pair_place) if (form.m, form.a.name) == (8, "f16") else (1, usual_place)
    sizes = {"a": form.m * form.k, "b": form.k * form.n, "c": form.m * form.n, "d": form.m * form.n}
    for role, size in sizes.items():
        expected = [[place(form, role, lane, i) for i in range(size * products // 32)] for lane in range(32)]
        fragment = form.operand(role).fragment
        np.testing.assert_array_equal(fragment.coords, expected, role)
        np.testing.assert_array_equal(fragment.product, np.arange(32) // 4 % products, role)
