import pytest

import mmaviz
from mmaviz.isa.catalogue import catalogue, search
from tests import recordings

TARGETS = ["sm_75", "sm_80", "sm_86", "sm_89", "sm_90a", "sm_100a", "sm_120a"]
ASSEMBLED = recordings.rows("catalogue.jsonl")


def ways_to_write(targets):
    return dict.fromkeys(name for target in targets for name in (target, target.removesuffix("a")))


def refusal(text, arch):
    with pytest.raises(mmaviz.Error) as raised:
        print("accepted:", mmaviz.instruction(text, arch))
    return str(raised.value)


def test_accepts_what_ptxas_accepts():
    for row in (row for row in ASSEMBLED if row["targets"]):
        for arch in (*ways_to_write(row["targets"]), None):
            instruction = mmaviz.instruction(row["instruction"], arch)
            assert instruction.name == row["instruction"]
            assert instruction.arch in ways_to_write(row["targets"])
        assert {role: instruction.form.operands[role].registers for role in row["registers"]} == row["registers"]


def test_a_target_that_lacks_an_instruction_is_told_which_have_it():
    for row in (row for row in ASSEMBLED if row["targets"]):
        for arch in ways_to_write(target for target in TARGETS if target not in row["targets"]):
            lacking, _, having = refusal(row["instruction"], arch).partition(": it runs on ")
            assert lacking.startswith(f"{arch.removesuffix('a')} does not have ")
            named = [target for target in TARGETS if target.removesuffix("a") in having]
            assert (TARGETS[TARGETS.index(named[0]) :] if "and later" in having else named) == row["targets"]


def test_refuses_what_no_target_has():
    for row in (row for row in ASSEMBLED if not row["targets"]):
        for arch in (*ways_to_write(TARGETS), None):
            assert "is not a legal instruction: " in refusal(row["instruction"], arch)


def test_volta_multiplies_only_m8n8k4_f16():
    names = [form.name for form in catalogue(70) if not form.name.startswith(("ld.", "st."))]
    assert len(names) == 4 * 3  # layouts of A and B, times the types of D and C
    assert all(".m8n8k4." in name and ".f16.f16." in name for name in names)


def test_search_needs_every_word():
    assert [form.short_name for form in search("TRANS ldmatrix.x2 b16")] == ["ldmatrix.x2.trans"]
    assert search("stmatrix", 80) == []
