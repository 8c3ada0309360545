"""PTX's rules for where a wmma fragment may lie and what may read it."""

import pytest

import mmaviz
from tests.scene.test_families import wmma_chain
from tests.scenes import trace_of


@pytest.mark.parametrize(
    ("step", "run", "cause"),
    [
        (0, "wmma.load.a.col.m32n8k16.f16", r"row-major f16 A of m32n8k16, but fa\[0\] holds the column-major"),
        (0, "wmma.load.a.row.m16n16k16.f16", "holds the row-major f16 A of m16n16k16"),
        (1, "wmma.load.a.col.m32n8k16.f16", "needs the column-major f16 B"),
        (2, "wmma.load.c.row.m32n8k16.s32", "holds the s32 accumulator"),
        (4, "wmma.store.d.row.m8n32k16.f32", "holds the f32 accumulator of m32n8k16"),
    ],
)
def test_a_fragment_is_read_only_as_what_made_it(step, run, cause):
    chain = wmma_chain("row", "col", "row")
    chain["steps"][step]["run"] = run
    with pytest.raises(mmaviz.Error, match=cause):
        trace_of(**chain)


@pytest.mark.parametrize(
    ("columns", "at", "cause"), [(32, [0, 8], "multiple of 32 bytes, not 16"), (20, [0, 0], "multiple of 8, not 20")]
)
def test_a_misaligned_fragment_is_refused(columns, at, cause):
    step = {"run": "wmma.load.a.row.m16n16k16.f16", "tile": "A", "at": at}
    with pytest.raises(mmaviz.Error, match=cause):
        trace_of(tiles={"A": {"shape": [16, columns]}}, steps=[step])
