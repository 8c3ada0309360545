import pytest

import mmaviz
from mmaviz.scene.build import build
from mmaviz.scene.edits import with_fix
from mmaviz.scene.opening import open_target

INDEX = "(lane % 16) * 64 + k + (lane / 16) * 8"


def test_an_undeclared_name_is_an_error_in_a_scene():
    with pytest.raises(mmaviz.Error, match="'k'"):
        mmaviz.Scene(instruction="ldmatrix.x4", index=INDEX)


def test_a_bad_value_anywhere_in_the_range_is_named():
    with pytest.raises(mmaviz.Error, match=r"With k = 4: .*lane 0.*misaligned"):
        mmaviz.Scene(instruction="ldmatrix.x4", index=INDEX, variables={"k": {"from": 0, "to": 16, "step": 4}})


def test_too_many_combinations_are_refused():
    with pytest.raises(mmaviz.Error, match="limit of 512"):
        mmaviz.Scene(instruction="ldmatrix.x4", index=INDEX, variables={"k": {"from": 0, "to": 1 << 29}})


def test_a_fix_keeps_the_name_and_holds_over_its_range():
    opened = open_target("free-names")
    fixed = with_fix(opened.document, opened.run, mmaviz.Scene._of(opened).fixes()[0])
    variants = build(fixed).trace.steps[0].variants
    assert "k" in fixed.index
    assert [access.wavefronts for access in variants] == [4] * 4


@pytest.mark.parametrize("name", ["free-names", "convert", "thread-value"])
def test_pasted_scenes_round_trip(name, tmp_path):
    scene = mmaviz.Scene._of(open_target(name))
    scene.save(tmp_path / "scene.yaml")
    assert mmaviz.load_scene(tmp_path / "scene.yaml") == scene


def test_a_loop_in_the_code_gives_its_counter_a_range():
    code = f"for (int k = 0; k < 64; k += 16) {{ int index = {INDEX}; }}"
    step = mmaviz.Scene(instruction="ldmatrix.x4", index=code)._opened.run.trace.steps[0]
    assert [access.addresses[0] for access in step.variants] == [0, 32, 64, 96]
