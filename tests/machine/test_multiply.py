import os

import numpy as np
import pytest

import mmaviz
from mmaviz.isa.catalogue import forms_of
from mmaviz.machine.formats import integer_range

CARDS = {"V100": "sm_70", "A100": "sm_80", "Ada": "sm_89", "B200": "sm_100"}
SHAPES = {"f16": "m16n8k16", "bf16": "m16n8k16", "tf32": "m16n8k8", "e4m3": "m16n8k32", "e5m2": "m16n8k32"}


@pytest.mark.skipif(not os.environ.get("MMAVIZ_PUBLISHED"), reason="MMAVIZ_PUBLISHED is not set")
def test_matches_the_published_results_of_four_other_gpus():
    published, compared = np.load(os.environ["MMAVIZ_PUBLISHED"]), 0
    for name in (name for name in published.files if ".d_" in name):
        card, inputs, result = name.replace(".d_", ".").split(".")
        shape = "m8n8k4" if card == "V100" else SHAPES[inputs]
        instruction = mmaviz.instruction(f"mma.{shape}.{result}.{inputs}.{inputs}.{result}", CARDS[card])
        form = instruction.form
        row, column, addend = (published[f"{card}.{inputs}.{operand}"] for operand in "abc")
        trials, k = row.shape
        a, b, c = (np.zeros((trials, *shape), np.float32) for shape in ((form.m, form.k), (form.k, 8), (form.m, 8)))
        a[:, 0, :k], b[:, :k, 0], c[:, 0, 0] = row, column, addend
        d = instruction.multiply(a, b, c)[:, 0, 0].astype(np.float32)
        np.testing.assert_array_equal(d.view(np.uint32), published[name].view(np.uint32), name)
        compared += trials
    assert compared == 22_000


@pytest.mark.parametrize(
    "form", [form for form in forms_of("mma") if not (form.sparse or form.scale)], ids=lambda form: form.short_name
)
def test_small_integers_multiply_exactly_on_every_target(form):
    rng = np.random.default_rng(0)

    def draw(dtype, *shape):
        low, high = (-3, 3) if dtype.is_float else integer_range(dtype)
        return rng.integers(max(low, -200), min(high, 255) + 1, shape)

    a, b, c = draw(form.a, 2, form.m, form.k), draw(form.b, 2, form.k, form.n), draw(form.c, 2, form.m, form.n)
    exact = ((a[..., None] ^ b[:, None]).sum(axis=2) if form.bit_op == "xor" else a @ b) + c
    for arch in form.targets:
        np.testing.assert_array_equal(mmaviz.instruction(form.name, f"sm_{arch}").multiply(a, b, c), exact)


def test_satfinite_clamps_where_the_plain_form_wraps():
    a, b, largest = np.ones((8, 16), int), np.ones((16, 8), int), 2**31 - 1
    assert (mmaviz.instruction("m8n8k16.s8.satfinite").multiply(a, b, largest) == largest).all()
    assert (mmaviz.instruction("m8n8k16.s8").multiply(a, b, largest) == largest + 16 - 2**32).all()
