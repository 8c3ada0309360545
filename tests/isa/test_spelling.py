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
        assert mmaviz.instruction(form.name).form == mmaviz.instruction(form.short_name).form == form


@pytest.mark.parametrize(
    ("text", "cause", "nearest"),
    [
        ("ldmatirx.x4", "opcode is unknown", "ldmatrix.x4"),
        ("ldmatrix.x3", "no '.x3'", "ldmatrix.x2"),
        ("ldmatrix.x4.tarns", "no '.tarns'", "ldmatrix.x4.trans"),
        ("mma.m16n8k61.f32.f16.f16.f32", "no '.m16n8k61'", "mma.m16n8k16.f32.f16.f16.f32"),
        ("mma.m16n8k32.f32.f16.f16.f32", "no shape m16n8k32", "mma.m16n8k16.f32.f16.f16.f32"),
        ("mma.m16n8k16.f16.bf16.bf16.f16", "no form has the types", "mma.m16n8k16.f32.bf16.bf16.f32"),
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
        ("zzz", None, "It knows mma, ldmatrix"),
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
