import pytest

import mmaviz
from mmaviz.isa.catalogue import catalogue, search
from tests import recordings

ASSEMBLED = [row for row in recordings.rows("catalogue.jsonl") if recordings.is_modelled(row["instruction"])]


@pytest.mark.parametrize("target", ["sm_75", "sm_80", "sm_86", "sm_89", "sm_90a", "sm_100a", "sm_120a"])
def test_accepts_what_ptxas_accepts(target):
    for row in (row for row in ASSEMBLED if target in row["targets"]):
        instruction = mmaviz.instruction(row["instruction"], target)
        assert instruction.name == row["instruction"]
        assert {role: operand.registers for role, operand in instruction.form.operands.items()} == row["registers"]


@pytest.mark.parametrize("target", ["sm_75", "sm_80", "sm_86", "sm_89", "sm_90a", "sm_100a", "sm_120a"])
def test_refuses_what_ptxas_refuses(target):
    for row in (row for row in ASSEMBLED if target not in row["targets"]):
        with pytest.raises(mmaviz.Error):
            print("accepted:", mmaviz.instruction(row["instruction"], target))


def test_volta_multiplies_only_m8n8k4_f16():
    names = [form.name for form in catalogue(70) if not form.name.startswith(("ld.", "st."))]
    assert len(names) == 4 * 3  # layouts of A and B, times the types of D and C
    assert all(".m8n8k4." in name and ".f16.f16." in name for name in names)


def test_search_needs_every_word():
    assert [form.short_name for form in search("TRANS ldmatrix.x2")] == ["ldmatrix.x2.trans"]
    assert search("stmatrix", 80) == []
