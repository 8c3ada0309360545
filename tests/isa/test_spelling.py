from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mmaviz
from mmaviz.isa.catalogue import catalogue

MMA = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
LDMATRIX = "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("m16n8k16", MMA),
        ("16x8x16", MMA),
        ("16×8×16", MMA),
        (MMA.upper(), MMA),
        (f"{MMA} {{%0, %1, %2, %3}}, {{%4, %5, %6, %7}}, {{%8, %9}}, {{%0, %1, %2, %3}};", MMA),
        ("mma.m16n8k16.bf16", "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32"),
        ("\u00a0ldmatrix.x4.trans ", LDMATRIX),
        ("ldmatrix.sync.aligned.x4.trans.m8n8.shared::cta.b16", LDMATRIX),
    ],
)
def test_the_ways_people_write_an_instruction(text, name):
    assert mmaviz.instruction(text).name == name


def test_each_form_is_found_by_both_its_names():
    for form in catalogue():
        assert mmaviz.instruction(form.unique_name).form == mmaviz.instruction(form.short_name).form == form
        assert mmaviz.instruction(form.name).name == form.name


NARROW = "mma.sync.aligned.m16n8k{}.row.col.kind::{}.block_scale.f32.e2m1.e2m1.f32.ue8m0"
DOUBLE = "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64"
INTEGER = "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32"


# ptxas 13.0 accepts the texts of the next test, and refuses those of the one after.
@pytest.mark.parametrize(
    ("text", "name"),
    [
        (f"{DOUBLE}.rn", DOUBLE),
        (DOUBLE.replace("col", "col.rz"), f"{DOUBLE}.rz"),
        (f"{INTEGER}.satfinite", INTEGER.replace("col", "col.satfinite")),
        ("mma.aligned.sync.f32.f16.f16.f32.row.col.m16n8k16", MMA),
        (NARROW.format(32, "mxf8f6f4"), NARROW.format(32, "mxf8f6f4").replace("scale", "scale.scale_vec::1X")),
        (NARROW.format(64, "mxf4"), NARROW.format(64, "mxf4").replace("scale", "scale.scale_vec::2X")),
        ("ld.relaxed.cluster.shared::cluster.b32", "ld.shared.b32"),
        ("ld.acquire.gpu.shared.b32", "ld.shared.b32"),
        ("ld.shared.cv.b32", "ld.shared.b32"),
        ("st.release.sys.shared.b32", "st.shared.b32"),
        ("st.volatile.shared.b32", "st.shared.b32"),
    ],
)
def test_optional_qualifiers(text, name):
    assert mmaviz.instruction(text).name == name


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{MMA}.rn", "is for f64"),
        (f"{DOUBLE}.rn.rz", "no other rounding"),
        (f"{MMA}.satfinite", "does not take .satfinite"),
        (f"{MMA}.volatile", "no '.volatile'"),
        (NARROW.format(64, "mxf4nvf4"), "also needs .scale_vec::2X"),
        ("mma.sync.aligned.m16n8k32.row.col.f32.e2m1.e2m1.f32", "also needs .kind::f8f6f4"),
        (LDMATRIX.replace("shared", "shared::cluster"), "no '.shared::cluster'"),
        ("wmma.mma.sync.aligned.row.col.m16n16k16.shared.f32.f32", "wmma.mma does not take .shared"),
        ("wmma.load.a.sync.aligned.row.m8n8k4.rn.f64", "wmma.load does not take .rn"),
        ("wmma.load.a.sync.aligned.row.m16n16k16.global.shared.f16", "exclude each other"),
        ("tcgen05.ld.sync.aligned.32x32b.x1.collector::a::fill.b32", "tcgen05.ld does not take .collector::a::fill"),
        ("tcgen05.mma.cta_group::1.kind::f16.collector::a::fill.collector::a::use", "exclude each other"),
        ("ld.relaxed.shared.b32", "scope"),
        ("ld.weak.cta.shared.b32", "scope"),
        ("ld.volatile.shared.ca.b32", "exclude each other"),
        ("st.acquire.gpu.shared.b32", "no '.acquire'"),
        ("ld.shared.v4.f16", "no '.f16'"),
    ],
)
def test_qualifiers_out_of_place(text, cause):
    with pytest.raises(mmaviz.Error, match=cause):
        mmaviz.instruction(text)


@pytest.mark.parametrize(
    ("text", "cause", "nearest"),
    [
        ("ldmatirx.x4", "opcode is unknown", "ldmatrix.x4"),
        ("ldmatrix.x3", "no '.x3'", "ldmatrix.x2"),
        ("ldmatrix.x4.tarns", "no '.tarns'", "ldmatrix.x4.trans"),
        ("mma.m16n8k61.f32.f16.f16.f32", "no shape m16n8k61", "mma.m16n8k16.f32.f16.f16.f32"),
        ("mma.m16n8k32.f32.f16.f16.f32", "no shape m16n8k32", "mma.m16n8k16.f32.f16.f16.f32"),
        ("mma.m16n8k16.f16.bf16.bf16.f16", "must be .f32.bf16.bf16.f32", "mma.m16n8k16.f32.bf16.bf16.f32"),
        ("wgmma.m64n40k32.s32.s8.s8", "N is 8, 16, 24, 32, 48", "wgmma.m64n48k32.s32.s8.s8"),
        ("wgmma.m64n64k32.f32.f16.f16", "K is 16", "wgmma.m64n64k16.f32.f16.f16"),
        (MMA.replace("row.col", "col.row"), "takes only .row.col", "mma.m16n8k16.f32.f16.f16.f32"),
    ],
)
def test_a_misspelling_gets_its_cause_and_the_nearest_legal_forms(text, cause, nearest):
    with pytest.raises(mmaviz.Error) as raised:
        mmaviz.instruction(text)
    explanation, offered = str(raised.value).removesuffix(".").split("Nearest: ")
    suggestions = offered.replace(" or ", ", ").split(", ")
    assert cause in explanation and nearest in suggestions
    for suggestion in suggestions:
        mmaviz.instruction(suggestion)


@pytest.mark.parametrize(
    ("text", "arch", "message"),
    [
        ("stmatrix.x4", "sm_80", "sm_80 does not have stmatrix.x4: it runs on sm_90 and later"),
        ("ldmatrix.x4", "sm_61", "Choose from: sm_70"),
        ("", None, "Give an instruction"),
        (None, None, "An instruction is a text"),
        ("zzz", None, "It knows mma, wgmma, ldmatrix"),
        ("ld.shared::cluster.b32", "sm_80", "clusters need sm_90"),
        ("ld.global.b32", None, "does not model ld with '.global'"),
        ("wgmma.fence.sync.aligned;", None, "does not model wgmma with '.fence'"),
        pytest.param("mma." * 6000, None, "limited to", id="too long"),
    ],
)
def test_other_refusals(text, arch, message):
    with pytest.raises(mmaviz.Error, match=message):
        mmaviz.instruction(text, arch)


def test_the_default_architecture_is_hopper():
    assert mmaviz.instruction("m16n8k16").arch == "sm_90"


WORDS = sorted({word for form in catalogue() for word in form.name.split(".")})


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.sampled_from(["mma", "ldmatrix", "st", ""]), st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=7)
)
def test_any_text_gives_an_instruction_or_a_message(opcode, words):
    with suppress(mmaviz.Error):
        assert mmaviz.instruction(".".join([opcode, *words])).form in catalogue()
