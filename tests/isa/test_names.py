"""Pasted texts. disassembled.jsonl pairs what ptxas 13.0 was given with a line of what cuobjdump then printed."""

import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mmaviz
from mmaviz.isa.names import hints

MMA = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
LDMATRIX = "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16"
WGMMA = "wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16"

MACRO = r"""
#define MMA(d, a, b) \
    asm volatile("mma.sync.aligned.m16n8k16" /* not mma.m16n8k8 */ \
                 ".row.col.f32.f16" \
                 ".f16.f32 {%0, %1, %2, %3},\n\t" \
                 "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};\n" : "+f"(d[0]) : "r"(a[0]))
"""
WITH_CVTA = r"""
// once "ldmatrix.sync.aligned.m8n8.x2.shared.b16"
asm("{ .reg .u64 at; cvta.to.shared.u64 at, %4; // generic\n\t"
    "ld.shared.b32 flag, [at]; @p ldmatrix.sync.aligned.x4.trans.m8n8.shared.b16 {%0,%1,%2,%3}, [at]; }" : "=r"(x));
"""
FENCED = rf"""
asm volatile("{{\n.reg .pred p;\nsetp.ne.b32 p, %2, 0;\nwgmma.fence.sync.aligned;\n"
             "{WGMMA} {{a, b, c, d}}, %0, %1, p, 1, 1, %3, %4;\n"
             "wgmma.commit_group.sync.aligned;\n}}" :: "l"(da), "l"(db), "r"(int(scale)), "n"(0), "n"(1));
"""


@pytest.mark.parametrize(
    ("text", "same_as"),
    [
        (MACRO, MMA),
        (MACRO.replace("\n", " "), MMA),
        (WITH_CVTA, LDMATRIX),
        (FENCED, WGMMA),
        (f"asm\u00a0volatile(“{LDMATRIX}\u00a0{{$0, $1, $2, $3}}, [$4];”)", LDMATRIX),
        (f"\t@!%p1 {LDMATRIX} {{%r1, %r2, %r3, %r4}}, [%r5+16]; // B", LDMATRIX),
        (f"{MMA} d, a, b, c;\n{MMA} e, a, b, c;", MMA),
        ("cp.async.ca.shared.global.L2::128B [%0], [%1], 8; cp.async.commit_group;", "cp.async.ca.8"),
        ("SM80_16x8x16_F32F16F16F32_TN", MMA),
        ("using Atom = MMA_Atom<cute::SM80_16x8x16_F32F16F16F32_TN>;", MMA),
        ("SM70_8x8x4_F32F16F16F32_NT", "mma.m8n8k4.col.row.f32.f16.f16.f32"),
        ("SM80_16x8x32_S32S8U8S32_TN_SATURATE", "mma.m16n8k32.satfinite.s32.s8.u8.s32"),
        ("SM80_16x8x256_S32U1U1S32_TN_ANDPOPC", "mma.m16n8k256.b1.and.popc"),
        ("SM90::MMA_16x8x8_F64F64F64F64_TN", "mma.m16n8k8.f64"),
        ("SM90_64x8x16_F32BF16BF16_SS", WGMMA),
        ("SM90::GMMA::MMA_64x8x16_F32BF16BF16_RS<GMMA::Major::K, GMMA::Major::MN>", WGMMA),
        ("SM90::GMMA::SPARSE::GMMA_64x8x32_F32F16F16_SS", "wgmma.sp.m64n8k32.f32.f16.f16"),
        ("SM120_16x8x32_TN<float_e2m1_t, float_e3m2_t, half_t>", "mma.m16n8k32.kind::f8f6f4.f16.e2m1.e3m2.f16"),
        ("SM120_16x8x64_TN_VS<float_e2m1_t, float_e2m1_t, float, float_ue4m3_t, 16>", "mma.m16n8k64.scale_vec::4X"),
        ("Copy_Atom<SM75_U16x8_LDSM_T, half_t>", LDMATRIX),
        ("SM90_U32x2_STSM_N", "stmatrix.x2"),
        ("SM100_U8x16_LDSM_T", "ldmatrix.m16n16.x2.trans.b8"),
        ("SM75_U32x1_MOVM_T", "movmatrix"),
        ("SM80_CP_ASYNC_CACHEALWAYS<cute::uint64_t>", "cp.async.ca.8"),
        ("SM90_TMA_STORE_3D", "tma.store.3d"),
        ("SM100_TMEM_LOAD_16dp256b2x", "tcgen05.ld.16x256b.x2"),
        (
            "SM100_MMA_F16BF16_SS<bfloat16_t, bfloat16_t, float, 64, 24, UMMA::Major::K, UMMA::Major::K>",
            "tcgen05.mma.m64n24k16.f32.bf16.bf16",
        ),
        ("float4", "ld.shared.v4.f32"),
        ("uint2", "ld.shared.v2.u32"),
        ("half2", "ld.shared.b32"),
        ("__nv_bfloat162", "ld.shared.b32"),
        ("double2", "ld.shared.v2.f64"),
    ],
)
def test_pasted_texts(text, same_as):
    assert mmaviz.instruction(text) == mmaviz.instruction(same_as)


def test_sass_leads_back_to_the_ptx_that_it_was_assembled_from():
    for row in map(json.loads, Path(__file__).with_name("disassembled.jsonl").read_text().splitlines()):
        sources = [mmaviz.instruction(text, row["target"]) for text in row["instructions"]]
        assert mmaviz.instruction(row["sass"], row["target"]) in sources
        if ".884.F" not in row["sass"]:  # Volta's layouts are on the operands
            assert mmaviz.instruction(row["sass"].split()[1], row["target"]) in sources


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (FENCED, {"a_in": "shared", "transpose_a": 0, "transpose_b": 1}),
        (
            f"{WGMMA} {{a, b, c, d}}, {{e, f, g, h}}, desc, 1, 1, 1, 1;",
            {"a_in": "registers", "transpose_b": 1, "scale_d": 1},
        ),
        (
            f"{WGMMA} {{a, b, c, d}}, da, db, 0, -1, 1, 0, 0;",
            {"a_in": "shared", "transpose_a": 0, "transpose_b": 0, "scale_d": 0, "scale_a": -1},
        ),
        ("SM90_64x8x16_F32F16F16_RS", {"a_in": "registers"}),
        ("SM90_64x8x16_F32F16F16_SS<Major::MN, Major::K>", {"a_in": "shared", "transpose_a": 1, "transpose_b": 0}),
        ("HGMMA.64x16x16.F32 R24, gdesc[UR4].tnspA, R24, gsb0 ;", {"a_in": "shared", "transpose_a": 1}),
        ("HGMMA.64x16x16.F32 R24, R32, gdesc[UR4].tnspB, R24, gsb0 ;", {"a_in": "registers", "transpose_b": 1}),
        (WGMMA, {}),
        (MACRO, {}),
    ],
)
def test_hints(text, expected):
    assert hints(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WITH_CVTA + MACRO, f"2 different instructions: 'ldmatrix.*' and '{MMA}'"),
        ("LDSM.16.M88.4 R0, [R1];\nHMMA.16816.F32 R4, R0, R8, R4;", "2 different instructions"),
        ("HMMA.16817.F32", "no shape m16n8k17"),
        ("SM80_8x8x4_C64C64C64C64_TN", "several real multiplies"),
        ("SM90_TMA_LOAD_IM2COL_3D", "does not model cp with '.im2col'"),
        ("float3", "no '.v3'"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(mmaviz.Error, match=message):
        mmaviz.instruction(text)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.sampled_from(
        [MACRO, FENCED, "QMMA.SF.SP.16864.F32.E2M1.E4M3.E8", "SM120_16x8x64_TN_VS<e2m1, e2m1, float, ue4m3, 16>"]
    ),
    st.integers(0, 300),
    st.integers(0, 30),
    st.text(max_size=3),
)
def test_a_damaged_text_gives_an_instruction_or_a_message(text, at, lost, inserted):
    at %= len(text)
    with suppress(mmaviz.Error):
        mmaviz.instruction(text[:at] + inserted + text[at + lost :])


def test_plain_ptx_loads_no_reader(python):
    code = "import sys, mmaviz; mmaviz.instruction('ldmatrix.x4'); mmaviz.instruction('m16n8k16'); print(*sys.modules)"
    loaded = python("-c", code).out.split()
    assert "mmaviz.isa.spelling" in loaded
    assert not {"mmaviz.isa.names", "mmaviz.isa.refusal", "mmaviz.isa.wgmma"} & set(loaded)
