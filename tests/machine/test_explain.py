"""An explanation is checked with exact fractions, against the inputs and against the bits of `multiply`."""

import math
from fractions import Fraction

import numpy as np
import pytest

import mmaviz
from kernels_ref.inputs import Source, bits, kinds_for, small
from mmaviz.machine import formats
from mmaviz.machine.explain import exact_product, explain
from mmaviz.machine.multiply import multiply
from mmaviz.machine.sparse import kept_columns, metadata_for

FORMS = [
    ("m16n8k16.f32.f16.f16.f32", 80),
    ("m16n8k16.f16.f16.f16.f16", 90),
    ("m16n8k16.f32.bf16.bf16.f32", 89),
    ("m16n8k8.f32.tf32.tf32.f32", 80),
    ("m8n8k4.f32.f16.f16.f32", 70),
    ("m8n8k4.f32.f16.f16.f32", 90),
    ("m8n8k4.f16.f16.f16.f16", 90),
    ("m16n8k32.f32.e4m3.e5m2.f32", 89),
    ("m16n8k32.f32.e4m3.e5m2.f32", 90),
    ("m16n8k16.f16.e5m2.e5m2.f16", 90),
    ("m16n8k8.f64", 90),
    ("m8n8k4.f64.rm", 80),
    ("m16n8k32.s32.s8.u8.s32", 90),
    ("m16n8k32.satfinite.s32.s8.s8.s32", 90),
    ("m8n8k128.b1.xor.popc", 80),
    ("mma.sp.m16n8k32.f32.f16.f16.f32", 80),
    ("mma.sp.m16n8k64.f32.e4m3.e4m3.f32", 90),
    ("mma.sp.m16n8k64.s32.s4.s4.s32", 90),
    ("wgmma.m64n16k32.f32.e4m3.e4m3", 90),
    ("wgmma.sp.m64n8k16.f32.tf32.tf32", 90),
    ("m16n8k32.kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e4m3.e5m2.f32.ue8m0", 120),
    ("m16n8k64.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3", 120),
    ("mma.sp::ordered_metadata.m16n8k128.kind::mxf4.block_scale.scale_vec::2X.f32.e2m1.e2m1.f32.ue8m0", 120),
    ("tcgen05.mma.m64n8k16.f32.f16.f16", 100),
]


def problems(form, rng):
    shapes = {"a": (form.m, form.stored_k), "b": (form.k, form.n), "c": (form.m, form.n)}
    for kind in [small, bits] if form.scale else kinds_for(form):
        drawn = kind(*(Source(rng, getattr(form, role), (1, *shape)) for role, shape in shapes.items()))
        matrices = {role: each[0] for role, each in zip("abc", drawn, strict=True)}
        if form.sparse:
            matrices["metadata"] = metadata_for(
                form, rng.integers(form.chunk, size=(form.m, 1)) == np.arange(form.k) % form.chunk
            )
        if form.scale:
            for role, shape in {"sfa": (form.m, form.scale_vec), "sfb": (form.scale_vec, form.n)}.items():
                matrices[role] = formats.encode(2.0 ** rng.integers(-6, 8, shape), form.scale)
        yield matrices, {name: int(rng.choice(values)) for name, values in form.immediates.items()}


def exact_element(form, matrices, immediates, row, column):
    """None where an input is not finite."""
    a, b, c = (formats.decode(matrices[role], getattr(form, role)) for role in "abc")
    if form.scale:
        a = a * formats.decode(matrices["sfa"], form.scale).repeat(form.stored_k // form.scale_vec, axis=1)
        b = b * formats.decode(matrices["sfb"], form.scale).repeat(form.k // form.scale_vec, axis=0)
    ks = kept_columns(form, matrices["metadata"])[row] if form.sparse else np.arange(form.k)
    a, b, c = a[row].tolist(), b[ks, column].tolist(), c[row, column].item() if immediates.get("scale_d", 1) else 0
    if not all(map(math.isfinite, [*a, *b, c])):
        return None
    total = sum(x ^ y if form.bit_op == "xor" else Fraction(x) * Fraction(y) for x, y in zip(a, b, strict=True))
    return total * immediates.get("scale_a", 1) * immediates.get("scale_b", 1) + Fraction(c)


def check_rounding(stage):
    if isinstance(stage.total, float):
        np.testing.assert_equal(stage.result, stage.total)
    elif stage.rounding == "exactly":
        assert stage.result == stage.total
    elif stage.rounding == "wrapped to s32":
        assert (stage.total - int(stage.result)) % 2**32 == 0
    elif stage.rounding == "clamped to s32":
        assert stage.result == min(max(stage.total, -(2**31)), 2**31 - 1)
    elif abs(stage.total) <= (limits := np.finfo(f"float{stage.rounding.split(' to f')[1][:2]}")).max.item():
        value, neighbours = Fraction(stage.result), limits.dtype.type(stage.result)
        unit = Fraction(np.spacing(abs(neighbours)).item()) * (1024 if "13 fraction bits" in stage.rounding else 1)
        if stage.rounding.startswith("to nearest"):
            assert abs(value - stage.total) <= unit / 2
        elif stage.rounding.startswith("toward zero"):
            assert 0 <= abs(stage.total) - abs(value) < unit
        else:
            assert 0 <= stage.total - value < unit


@pytest.mark.parametrize(("text", "arch"), FORMS)
def test_the_stages_add_up_and_end_in_the_bits_of_the_product(text, arch):
    form, rng = mmaviz.instruction(text, f"sm_{arch}").form, np.random.default_rng(1)
    for matrices, immediates in problems(form, rng):
        d, precise = multiply(form, arch, matrices, immediates), exact_product(form, matrices, immediates)
        for row, column in rng.integers((form.m, form.n), size=(4, 2)).tolist():
            found, results = explain(form, arch, matrices, immediates, row, column), {}
            for stage in found.stages:
                for term in (term for term in stage.terms if term.label in results):
                    np.testing.assert_equal(float(term.value), results.pop(term.label) + 0.0)
                if isinstance(stage.total, Fraction):
                    assert stage.total == sum(term.kept for term in stage.terms)
                with np.errstate(over="ignore"):
                    check_rounding(stage)
                results[stage.title] = stage.result
            assert found.pattern == d[row, column]
            np.testing.assert_equal(list(results.values()), [formats.decode(d, form.d)[row, column].item()])
            exact = exact_element(form, matrices, immediates, row, column)
            assert isinstance(found.exact, float) if exact is None else found.exact == exact
            if exact is not None and 1e-200 < abs(exact) < 1e200:
                assert precise[row, column] == pytest.approx(float(exact), rel=2**-52, abs=0)


def test_a_sparse_term_is_named_by_its_logical_k():
    form = mmaviz.instruction("mma.sp.m16n8k16.f32.f16.f16.f32").form
    matrices = {"a": np.zeros((16, 8), np.uint16), "b": np.zeros((16, 8), np.uint16), "c": np.zeros((16, 8), np.uint32)}
    (stage,) = explain(form, 90, matrices | {"metadata": np.full((16, 4), 0b1101, np.uint8)}, {}, 0, 0).stages
    assert [term.label for term in stage.terms] == ["C", *(f"k={k}" for k in range(1, 16, 2))]


def test_an_element_outside_the_tile_is_refused():
    with pytest.raises(mmaviz.Error, match=r"no element \[16, 0\]"):
        explain(mmaviz.instruction("m16n8k16").form, 90, {}, {}, 16, 0)
