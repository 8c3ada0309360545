import numpy as np
import pytest

import mmaviz
from mmaviz.isa.catalogue import forms_of
from mmaviz.machine import formats
from mmaviz.machine.multiply import multiply
from mmaviz.machine.sparse import kept_columns, metadata_for

SPARSE = [form for form in forms_of("mma") if form.sparse and not form.scale]


@pytest.mark.parametrize("form", SPARSE, ids=lambda form: form.short_name)
def test_a_packed_matrix_of_small_integers_multiplies_exactly_on_every_target(form):
    rng = np.random.default_rng(0)
    a, b, c = (rng.integers(4, size=shape) for shape in ((form.m, form.k), (form.k, form.n), (form.m, form.n)))
    units = min(4, form.chunk)
    ranks = rng.random((form.m, form.k // form.chunk, units)).argsort()
    a *= (ranks < units // 2).repeat(form.chunk // units, axis=-1).reshape(a.shape)
    metadata = metadata_for(form, a != 0)
    values = {"a": np.take_along_axis(a, kept_columns(form, metadata), axis=1), "b": b, "c": c}
    matrices = {role: formats.encode(each, getattr(form, role)) for role, each in values.items()}
    for arch in form.targets:
        d = multiply(form, arch, matrices | {"metadata": metadata})
        np.testing.assert_array_equal(formats.decode(d, form.d), a @ b + c)


@pytest.mark.parametrize(
    ("text", "nibble", "message"),
    [
        ("mma.sp.m16n8k16.f16", 0b0101, "must differ"),
        ("mma.sp::ordered_metadata.m16n8k16.f16", 0b0001, "must be the smaller"),
        ("mma.sp.m16n8k8.tf32", 0b1000, "only 0x4 and 0xe"),
    ],
)
def test_metadata_that_ptx_leaves_undefined_is_refused(text, nibble, message):
    nibbles = np.full((16, 4), 4)
    nibbles[9, 2] = nibble
    with pytest.raises(mmaviz.Error, match=f"row 9, chunk 2.*{message}"):
        kept_columns(mmaviz.instruction(text).form, nibbles)
