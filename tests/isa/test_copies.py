import pytest

import mmaviz
from mmaviz.isa.catalogue import forms_of

LOAD = "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"


@pytest.mark.parametrize("opcode", ["cp", "wmma"])
def test_both_names_lead_back_to_the_form(opcode):
    for form in forms_of(opcode):
        assert mmaviz.instruction(form.name).form == mmaviz.instruction(form.short_name).form == form


@pytest.mark.parametrize(
    ("text", "short_name"),
    [
        ("tma", "tma.load.2d"),
        ("TMA store", "tma.store.2d"),
        ("tma.load.5d", "tma.load.5d"),
        (LOAD, "tma.load.2d"),
        (
            LOAD.replace("cluster.global", "cta.global.tile") + ".L2::cache_hint [a], [m, {x, y}], [b], p;",
            "tma.load.2d",
        ),
        ("cp.async.bulk.tensor.3d.global.shared::cta", "tma.store.3d"),
        ("cp.async", "cp.async.cg.16"),
        ("cp.async.ca.shared.global.L2::128B [%r1 + 16], [%rd2], 8, %r3;", "cp.async.ca.8"),
        ("wmma.load.b.sync.aligned.m8n32k16.row.global.f16", "wmma.load.b.row.m8n32k16.f16"),
        ("wmma.m32n8k16.bf16", "wmma.mma.m32n8k16.f32.bf16.bf16.f32"),
        ("wmma.m32n8k16.f16", "wmma.mma.m32n8k16.f32.f32"),
    ],
)
def test_spellings(text, short_name):
    assert mmaviz.instruction(text).form.short_name == short_name


@pytest.mark.parametrize(
    ("text", "arch", "cause"),
    [
        ("tma", "sm_89", "sm_90"),
        ("cp.async", "sm_75", "sm_80"),
        ("cp.async.cg.4", None, "not a legal"),
        ("tma.load.6d", None, "not a legal"),
        ("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes", None, "only cp.async.bulk.tensor"),
        ("wmma.load.a.sync.aligned.col.m8n8k32.s4", None, "not a legal"),
        ("wmma.m16n16k16", "sm_70", "does not model"),
        ("wmma.m8n32k16.s8", "sm_75", "does not model"),
        ("wmma.m16n16k16.bf16", "sm_75", "does not have"),
    ],
)
def test_refusals(text, arch, cause):
    with pytest.raises(mmaviz.Error, match=cause):
        mmaviz.instruction(text, arch)
