"""From a conflict to its fix, in the window."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from mmaviz.figure.shapes import Outlines
from tests.analysis.test_fixes import SCATTERED
from tests.scenes import names


def test_pitches_swizzles_and_shared_addresses_get_their_counts(user):
    for pitch, said in ((32, "16 wavefronts"), (40, "No conflicts: 4"), (48, "8 wavefronts")):
        user.window.requests.ask(f"ldmatrix.x4 lane % 16 * {pitch} + lane / 16 * 8")
        assert said in user.verdict
    plain = "(lane % 16 * 64 + lane / 16 * 8)"
    for mask, said in ((0, "32 wavefronts"), (8, "16 wavefronts"), (24, "8 wavefronts"), (56, "No conflicts: 4")):
        user.window.requests.ask(f"{plain} ^ ({plain} >> 3 & {mask})")
        assert said in user.verdict
    user.window.documents.may_discard = lambda: True
    for index, said in (("4 * (lane / 2)", "No conflicts: 2"), ("4 * (lane % 8)", "No conflicts: 4")):
        user.window.requests.ask(f"ld.shared.v4.f32 {index}")
        assert said in user.verdict


def test_the_colliding_lanes_are_ringed_in_memory_and_in_the_banks(user):
    sheet = user.canvas.sheet
    rings = [item.rects for item in sheet.items if isinstance(item, Outlines)]
    assert len(rings) == 2
    for rects in rings:
        inside = [sheet.cell_at(x + 1, y + part * height / 8) for x, y, _, height in rects for part in (1, 3, 5, 7)]
        assert {int(grid.cells[row, column]["supplier"]) for grid, row, column in inside} == {0, 2, 4, 6}
        assert {column for *_, column in inside} == {0}


def test_a_fix_shows_before_and_after_with_its_code_and_sweep(user):
    user.wait_for_fixes()
    user.click(user.window.bars.verdict.fix_buttons[0])
    bar = user.window.bars.fix
    assert user.window.canvases.other.x() < user.canvas.x()
    assert user.window.canvases.other.sheet.step.access.wavefronts == 16
    user.click(bar.copy)
    assert all(part in QApplication.clipboard().text() for part in ("the writer", "Sw<2,3,3> o", "SWIZZLE_64B"))
    user.qtbot.waitUntil(lambda: bar.sweep.plot is not None, timeout=20_000)
    sweep = dict(zip(*bar.sweep.curve.getData(), strict=True))
    assert (sweep[32], sweep[40], sweep[48]) == (16, 4, 8)
    user.click(bar.stop)
    assert "No conflicts: 4 wavefronts" in user.verdict
    assert not bar.isVisible()


def test_only_the_latest_formula_gets_buttons(user):
    user.formula("lane * 8")
    user.wait_for_fixes()
    assert not user.window.bars.verdict.fix_buttons[0].isVisible()
    user.type("0")
    assert "8 wavefronts" in user.verdict
    assert not user.window.bars.verdict.fix_buttons[0].isVisible()
    user.wait_for_fixes()
    assert user.window.bars.verdict.fix_buttons[0].isVisible()


@pytest.mark.parametrize("stop", [False, True])
def test_an_xor_from_the_list_keeps_the_elements_until_the_formula_is_edited(user, stop):
    user.window.requests.ask(SCATTERED)
    elements = names(user.session.trace, user.session.step.held.elements)
    user.wait_for_fixes()
    user.click(user.window.bars.verdict.more)
    menu = QApplication.activePopupWidget()
    assert "custom XOR" in menu.actions()[0].text()
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(menu.actions()[0]).center())
    user.activate()
    assert "32 wavefronts before, 4 after" in user.verdict
    assert names(user.session.trace, user.session.step.held.elements) == elements
    if stop:
        user.click(user.window.bars.fix.stop)
    user.formula("lane * 256")
    assert "32 wavefronts, 4 would do" in user.verdict
    assert not user.session.step.tile.layout.swizzle
    assert not user.window.canvases.other.isVisible()
