"""Scenes of every family against numpy's product of their tiles. Small integers keep every sum exact."""

import ml_dtypes
import numpy as np
import pytest

from mmaviz.errors import Error
from mmaviz.scene.build import build
from mmaviz.scene.opening import open_file
from mmaviz.scene.storage import write_scene
from tests.narrow_types import NARROW
from tests.scenes import document_of, trace_of

TYPES = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "tf32": np.float32,
    "f32": np.float32,
    "s8": np.int8,
    "s32": np.int32,
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
    **NARROW,
}
LAYOUTS = [f"{major}-major {swizzle}" for major in ("K", "MN") for swizzle in ("128B", "64B", "32B", "none")]
WGMMA = "wgmma.m64n64k16.f32.f16.f16"


def integers(*names, **keyed):
    return {name: {"values": "integers", **keyed.get(name, {})} for name in (*names, *keyed)}


def values(trace, names):
    def decoded(matrix):
        # The PTX manual puts an fp4 that counts as a byte in bits 2 to 5.
        shift = 2 * (matrix.dtype.name == "e2m1_b8")
        numbers = np.ascontiguousarray(matrix.patterns >> shift).view(TYPES[matrix.dtype.name]).astype(float)
        assert numbers.std() > 0
        return numbers

    return [decoded(trace.matrices.named(name)) for name in names]


def in_memory(trace, name, dtype):
    tile = trace.tiles[name]
    return trace.memories_after(len(trace.steps) - 1)[tile.space].raw[tile.base : tile.base + tile.size].view(dtype)


@pytest.mark.parametrize(
    "run, keys",
    [
        *(("mma.sp.m16n8k16.f32.f16.f16.f32", {"selector": selector}) for selector in range(4)),
        ("mma.sp.m16n8k32.f32.bf16.bf16.f32", {"selector": 1}),
        ("mma.sp.m16n8k16.f32.tf32.tf32.f32", {}),
        ("mma.sp.m16n8k64.s32.s8.s8.s32", {}),
        ("mma.sp.m16n8k64.f32.e4m3.e5m2.f32", {}),
        ("wgmma.sp.m64n16k32.f32.f16.f16", {"selector": 1}),
        ("wgmma.sp.m64n16k32.f32.f16.f16", {"a_in": "shared"}),
        ("wgmma.sp.m64n24k64.s32.s8.s8", {}),
        ("tcgen05.mma.sp.m128n64k32.f32.f16.f16", {}),
        ("tcgen05.mma.sp.m128n64k64.f32.e2m1.e3m2", {}),
    ],
)
def test_a_sparse_product_is_that_of_a_with_its_zeros(run, keys):
    trace = trace_of(tiles=integers(*"ABC"), steps=[{"run": run, "a": "A", "b": "B", "c": "C", **keys}])
    a, b, c, d = values(trace, "ABCD")
    assert (a != 0).reshape(len(a), -1, 4).sum(axis=2).max() == 2
    np.testing.assert_array_equal(d, a @ b + c)


@pytest.mark.parametrize("layout", ["row-major", "column-major"])
def test_a_plain_sparse_a_is_refused_for_its_core_matrices(layout):
    with pytest.raises(Error, match=r"No descriptor fits A.*core matrices"):
        trace_of(instruction="wgmma.sp.m64n16k32.f32.f16.f16", tiles={"A": {"layout": layout}})


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shared", [False, True])
def test_wgmma_accumulates_k_steps_in_every_layout(layout, shared):
    a_keys = {"shape": [64, 64], "layout": layout} if shared else {"shape": [64, 16]}
    steps = [{"run": WGMMA, "a": "A", "b": "B", "c": "d" if k else "C", "k": k, "into": "d"} for k in range(4)]
    trace = trace_of(tiles=integers("C", A=a_keys, B={"shape": [64, 64], "layout": layout}), steps=steps)
    a, b, c, d = values(trace, [*"ABC", "D4"])
    np.testing.assert_array_equal(d, (a if shared else np.tile(a, 4)) @ b + c)
    assert {role: each.mn_major for role, each in trace.steps[0].stored.items()} == dict.fromkeys(
        "ab" if shared else "b", layout.startswith("MN")
    )


@pytest.mark.parametrize("sign_a, sign_b, with_c", [(-1, 1, 1), (1, -1, 0), (-1, -1, 1)])
def test_wgmma_negates_and_leaves_out_c(sign_a, sign_b, with_c):
    step = {"run": WGMMA, "a": "A", "b": "B", "c": "C", "scale_a": sign_a, "scale_b": sign_b, "scale_d": with_c}
    a, b, c, d = values(trace_of(tiles=integers(*"ABC"), steps=[step]), "ABCD")
    np.testing.assert_array_equal(d, sign_a * sign_b * a @ b[:16] + with_c * c)


def tma_into_wgmma(swizzle):
    return {
        "tiles": {**integers("B", G={"shape": [64, 256], "dtype": "f16"}), "A": {}},
        "steps": [
            {
                "run": "tma.load.2d",
                "global": "G",
                "tile": "A",
                "box": [64, swizzle // 2],
                "at": [8, 64],
                "swizzle": swizzle,
            },
            {"run": WGMMA, "a": "A", "b": "B", "k": swizzle // 32 - 1},
        ],
    }


@pytest.mark.parametrize("swizzle", [32, 64, 128])
def test_wgmma_reads_what_tma_wrote_with_zeros_past_the_edge(swizzle):
    g, b, d = values(trace_of(**tma_into_wgmma(swizzle)), "GBD")
    k = swizzle // 2 - 16
    np.testing.assert_array_equal(d, np.pad(g[8:, 64 + k : 80 + k], ((0, 8), (0, 0))) @ b[k : k + 16])


def test_a_tma_store_says_that_it_writes_past_the_last_column():
    step = {"run": "tma.store.1d", "global": "G", "tile": "S", "box": [1, 32], "at": [0, 0]}
    (stored,) = trace_of(arch="sm_90", tiles={"G": {"shape": [1, 21]}, "S": {}}, steps=[step]).steps
    assert "8 elements, not written" in stored.facts and "3 elements past the last column" in stored.facts


@pytest.mark.parametrize(
    "instruction, k, block",
    [
        ("mma.m16n8k32.kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e2m1.e3m2.f32.ue8m0", 32, 32),
        ("mma.m16n8k64.kind::mxf4nvf4.block_scale.scale_vec::2X.f32.e2m1.e2m1.f32.ue8m0", 64, 32),
        ("mma.m16n8k64.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3", 64, 16),
        (
            "mma.sp::ordered_metadata.m16n8k128.kind::mxf4nvf4.block_scale.scale_vec::2X.f32.e2m1.e2m1.f32.ue8m0",
            128,
            64,
        ),
        ("tcgen05.mma.m128n64k64.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.ue4m3", 64, 16),
    ],
)
def test_each_block_of_k_has_its_own_scale(instruction, k, block):
    a, b, sfa, sfb, d = values(trace_of(instruction=instruction, tiles=integers(*"AB")), [*"AB", "SFA", "SFB", "D"])
    np.testing.assert_array_equal(d, (a[:, :k] * sfa.repeat(block, 1)) @ (b[:k] * sfb.repeat(block, 0)))


def tcgen05_then_load(m, k, types):
    return {
        "tiles": integers(*"ABC"),
        "steps": [
            {"run": f"tcgen05.mma.m{m}n32k{k}.f32.{types}", "a": "A", "b": "B", "c": "C", "k": 1, "column": 64},
            {"run": "tcgen05.ld.32x32b.x32", "at": [32, 64], "into": "d"},
        ],
    }


@pytest.mark.parametrize("m", [64, 128])
@pytest.mark.parametrize("k, types", [(16, "f16.f16"), (8, "tf32.tf32"), (32, "e3m2.e2m1"), (32, "e2m1.e2m3")])
def test_tcgen05_ld_fetches_the_second_warps_rows_of_the_product(m, k, types):
    trace = trace_of(**tcgen05_then_load(m, k, types))
    a, b, c, d = values(trace, "ABCD")
    expected = a[:, k : 2 * k] @ b[k : 2 * k] + c
    np.testing.assert_array_equal(d, expected)
    held = trace.steps[1].registers["d"].data.raw.copy().view(np.float32)
    np.testing.assert_array_equal(held[: m // 4], expected[m // 4 : m // 2])


def wmma_chain(first, second, out):
    return {
        "tiles": {**integers(*"ABC"), "Out": {}},
        "steps": [
            {"run": f"wmma.load.a.{first}.m32n8k16.f16", "tile": "A", "into": "fa"},
            {"run": f"wmma.load.b.{second}.m32n8k16.f16", "tile": "B", "into": "fb"},
            {"run": "wmma.load.c.row.m32n8k16.f32", "tile": "C", "into": "fc"},
            {"run": f"wmma.mma.{first}.{second}.m32n8k16.f32.f32", "a": "fa", "b": "fb", "c": "fc", "into": "d"},
            {"run": f"wmma.store.d.{out}.m32n8k16.f32", "tile": "Out", "from": "d"},
        ],
    }


@pytest.mark.parametrize("first, second, out", [("row", "col", "row"), ("col", "row", "col")])
def test_wmma_loads_multiplies_and_stores(first, second, out):
    trace = trace_of(**wmma_chain(first, second, out))
    a, b, c = values(trace, "ABC")
    np.testing.assert_array_equal(in_memory(trace, "Out", np.float32), (a @ b + c).ravel("C" if out == "row" else "F"))


def async_into_mma(size):
    copy = {"global_index": "lane / 2 * 64 + lane % 2 * 8 + 16", "index": "lane * 8", "size": size}
    return {
        "tiles": {**integers("B", G={"shape": [16, 64]}), "A": {"shape": [16, 16]}},
        "steps": [
            {"run": "cp.async.cg.16", "global": "G", "tile": "A", **copy},
            {"run": "ldmatrix.x4", "tile": "A", "row": "lane % 16", "column": "lane / 16 * 8", "into": "fa"},
            {"run": "mma.m16n8k16.f32.f16.f16.f32", "a": "fa", "b": "B", "c": 0},
        ],
    }


@pytest.mark.parametrize("size", [16, 6])
def test_cp_async_feeds_a_multiply_with_zeros_past_its_size(size):
    g, b, d = values(trace_of(**async_into_mma(size)), "GBD")
    np.testing.assert_array_equal(d, (g[:, 16:32] * (np.arange(16) % 8 < size // 2)) @ b)


@pytest.mark.parametrize(
    "keys",
    [
        tma_into_wgmma(64),
        tcgen05_then_load(64, 32, "e3m2.e2m1"),
        wmma_chain("col", "row", "col"),
        async_into_mma(6),
        {"instruction": "mma.m16n8k64.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3"},
        {"instruction": "mma.sp.m16n8k16.f32.f16.f16.f32", "compare": {"arch": "sm_80"}, "view": {"explain": True}},
    ],
)
def test_a_saved_scene_opens_the_same(keys, tmp_path):
    document = document_of(keys)
    write_scene(document, tmp_path / "scene.yaml")
    opened = open_file(tmp_path / "scene.yaml")
    assert opened.document == document
    np.testing.assert_array_equal(*(values(run.trace, "D") for run in (opened.run, build(document))))
