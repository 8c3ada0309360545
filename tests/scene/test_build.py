"""Traces against the PTX manual's fragment tables, numpy, and measured bank counts."""

import numpy as np
import pytest

import mmaviz
from mmaviz.analysis.verdict import verdict
from mmaviz.scene.gallery import gallery
from mmaviz.scene.opening import open_file, open_target
from tests.scenes import GEMM, floats, manual_a, manual_b, manual_d, names, trace_of


@pytest.fixture
def gemm(tmp_path):
    (tmp_path / "gemm.yaml").write_text(GEMM)
    return open_file(tmp_path / "gemm.yaml").run.trace


@pytest.mark.parametrize(
    "step, name, place, slots", [(0, "A", manual_a, 8), (1, "B", manual_b, 4), (2, "D", manual_d, 4)]
)
def test_each_lane_ends_with_the_manuals_elements(gemm, step, name, place, slots):
    expected = [f"{name}{list(place(lane, i))}" for lane in range(32) for i in range(slots)]
    assert names(gemm, gemm.steps[step].registers["d"].elements) == expected


def test_the_example_sums_rows_without_conflicts(gemm):
    assert [step.access.wavefronts for step in gemm.steps[:2]] == [4, 2]
    a, d = (floats(gemm.matrices.named(name)) for name in "AD")
    assert a.std() > 0
    np.testing.assert_allclose(d, a[:, :16] @ np.ones((16, 8)), atol=1e-4)


def test_movmatrix_transposes():
    trace = trace_of(instruction="movmatrix")
    expected = [f"A[{lane % 4 * 2 + i}, {lane // 4}]" for lane in range(32) for i in range(2)]
    assert names(trace, trace.steps[0].registers["d"].elements) == expected


def test_the_stored_tile_is_the_product():
    trace = open_target("load-multiply-store").run.trace
    a, b = (floats(trace.matrices.named(name)) for name in "AB")
    base = trace.tiles["Out"].base
    stored = trace.shared_after(len(trace.steps) - 1).raw[base : base + 512].view(np.float32)
    np.testing.assert_allclose(stored.reshape(16, 8), a[:, :16] @ b, atol=1e-4)


@pytest.mark.parametrize("name, wavefronts", [("rows-128", 32), ("rows-padded", 4), ("rows-swizzled", 4)])
def test_128_byte_rows_and_their_cures(name, wavefronts):
    trace = open_target(name).run.trace
    step = trace.steps[0]
    assert (step.access.wavefronts, step.access.ideal, step.access.conflicts) == (wavefronts, 4, wavefronts - 4)
    expected = [f"A[{i // 2 * 8 + lane // 4}, {lane % 4 * 2 + i % 2}]" for lane in range(32) for i in range(8)]
    assert names(trace, step.held.elements) == expected


def test_m8n8k4_is_four_products():
    trace = open_target("four-products").run.trace
    held = trace.steps[0].registers["d"].data.raw.copy().view(np.float16)
    assert held.tolist() == [[4 * (lane % 16 // 4 + 1)] * 8 for lane in range(32)]
    headline = verdict(trace.steps[0], trace).headline
    assert "1,024" in headline
    assert "2,048 FLOP" in headline


@pytest.mark.parametrize("swap_b", [False, True])
def test_permuted_b1_is_right_only_if_b_swaps_too(swap_b):
    keys = mmaviz.load_scene(gallery()["permuted-b1"]).keys()
    if swap_b:
        keys["steps"][2]["b"] = ["fb[1]", "fb[0]"]
    trace = trace_of(**keys)
    a, b = (trace.matrices.named(name).patterns.astype(int) for name in "AB")
    right, crossed = ((each[:, :, None] ^ b).sum(axis=1) for each in (a, np.roll(a, 128, axis=1)))
    assert (right != crossed).any()
    held, expected = trace.steps[2].registers["d"], right if swap_b else crossed
    for i in range(4):
        assert held.patterns[:, held.names.index(f"d[{i}]")].tolist() == expected[manual_d(np.arange(32), i)].tolist()


def test_unused_lanes_are_ignored_only_from_sm_80():
    keys = {"instruction": "ldmatrix.x2", "index": "lane < 16 ? lane * 8 : -1"}
    assert trace_of(**keys, arch="sm_80").steps[0].access.wavefronts == 2
    with pytest.raises(mmaviz.Error, match=r"(?i)lane 16"):
        trace_of(**keys, arch="sm_75")
