import pytest

from tests.scenes import floats, names


def test_search_picks_an_instruction(user):
    user.search("m16n8k8 tf32")
    assert user.session.step.form.name == "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32"
    assert "1,024 multiply-adds" in user.verdict
    user.press("Space")
    assert user.window.player.playing


def test_search_takes_a_formula_a_selection_and_a_gallery_name(user):
    user.search("rows-padded")
    assert "No conflicts" in user.verdict
    user.search("ldmatrix.x4 lane * 64")
    assert "32 wavefronts, 4 would do" in user.verdict
    user.search("lane 5")
    assert user.inspector.startswith("Lane 5")
    assert "0x280" in user.inspector


@pytest.mark.parametrize("pitch, wavefronts", [(64, 32), (40, 4), (48, 8)])
def test_the_formula_takes_effect_as_it_is_typed(user, pitch, wavefronts):
    user.formula(f"lane % 16 * {pitch} + lane / 16 * 8")
    assert f"{wavefronts} wavefronts" in user.verdict
    user.press("Esc", "Ctrl+Z")
    assert "16 wavefronts" in user.verdict


def test_bad_input_keeps_the_last_picture(user):
    user.formula("lane * 64")
    before = user.picture()
    user.type(" + (lane == 3)")
    assert "lane 3" in user.verdict.lower()
    assert user.picture() == before
    user.search("ldmatrx.x4")
    assert "ldmatrix" in user.verdict
    assert "wavefronts" not in user.verdict
    assert user.picture() == before


@pytest.mark.parametrize("button", [0, 1])
def test_a_fix_cures_the_conflict_and_can_be_undone(user, button):
    elements = names(user.session.trace, user.session.step.held.elements)
    user.wait_for_fixes()
    user.click(user.window.bars.verdict.fix_buttons[button])
    assert "16 wavefronts before, 4 after" in user.verdict
    assert "No conflicts" in user.verdict
    assert names(user.session.trace, user.session.step.held.elements) == elements
    user.press("Esc", "Ctrl+Z")
    assert "16 wavefronts, 4 would do" in user.verdict
    user.press("Ctrl+Shift+Z")
    assert "No conflicts" in user.verdict


def test_presets_and_one_edited_cell_reach_the_result(start):
    user = start("m16n8k16")
    values = user.window.side.values
    for tile, preset in (("A", "ones"), ("B", "ones"), ("C", "zeros")):
        values.tile.setFocus()
        while values.tile.currentText() != tile:
            before = values.tile.currentText()
            user.press("Down")
            assert values.tile.currentText() != before
        user.choose(values.preset, preset)
    user.activate()
    user.canvas.setFocus()
    user.click(user.canvas, user.cell("tile a", 9, 2))
    user.press("Return")
    user.type("2.5")
    user.press("Return")
    assert floats(user.session.step.result).tolist() == [[17.5 if row == 9 else 16] * 8 for row in range(16)]
    user.press("Return")
    user.type("x")
    user.press("Return")
    assert "not a number" in user.verdict


def test_the_architecture_switch(start):
    user = start("m16n8k16")
    user.choose(user.window.toolbar.arch, "80")
    assert "On sm_80" in user.verdict
    user.choose(user.window.toolbar.arch, "70")
    assert "sm_70" in user.verdict
    assert user.window.toolbar.arch.currentData() == "80"
