import shutil

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication

import mmaviz
from kernels_ref import ladder
from mmaviz.app.kernel.launch_dialog import LaunchDialog


def settle(user):
    user.qtbot.waitUntil(lambda: user.window.kernel.driver.background.job is None, timeout=30_000)
    QApplication.processEvents()
    return user.session.run.moment


def line(user):
    at = settle(user)
    return at.run.instruction(at.index).source_line


def form(user):
    user.qtbot.waitUntil(lambda: isinstance(QApplication.activeModalWidget(), LaunchDialog), timeout=30_000)
    return QApplication.activeModalWidget()


@pytest.fixture
def gemm(start):
    return start("gemm-plain")


@pytest.fixture
def ptx(tmp_path):
    shutil.copy(ladder.FOLDER / "gemm_plain.cu", tmp_path)
    return tmp_path / shutil.copy(ladder.FOLDER / "gemm_plain.ptx", tmp_path)


def test_it_opens_at_the_worst_conflict_with_source_and_ptx(gemm):
    pane = gemm.window.kernel.pane
    assert "32 wavefronts, 4 would do." in gemm.verdict
    assert "ldmatrix_x4(fa" in pane.source.lines[pane.source.current - 1]
    assert "ldmatrix.sync.aligned.m8n8.x4.shared" in pane.ptx.lines[pane.ptx.current - 1]
    assert not gemm.window.bars.address.isVisible()


def test_keys_step_by_instruction_line_mma_and_conflict(gemm):
    first = settle(gemm).index
    gemm.press("PgUp")
    assert gemm.session.step.form.name == "bar.sync"
    gemm.press("PgDown")
    assert settle(gemm).index == first
    for key, expected in (("F10", 44), ("M", 45), ("C", 44), ("Shift+M", 46), ("Shift+F10", 45)):
        gemm.press(key)
        assert line(gemm) == expected
    assert not gemm.session.unsaved


def test_a_click_runs_to_a_line_or_says_why_not(gemm):
    source = gemm.window.kernel.pane.source
    for wanted, said in ((38, "nothing on line 38"), (36, "nothing on line 36")):
        gemm.click(source.viewport(), gemm.line(source, wanted))
        assert said in gemm.verdict
    first = settle(gemm).index
    gemm.click(source.viewport(), gemm.line(source, 37))
    assert (line(gemm), settle(gemm).index > first) == (37, True)


def test_another_block_and_warp_show_their_own_elements(gemm):
    bar = gemm.window.kernel.bar
    bar.block.setValue(2)
    settle(gemm)
    bar.warp.setValue(3)
    assert gemm.session.trace.matrices.name_of(gemm.session.step.held.elements[0, 0]) == "a[112, 0]"


def test_a_row_of_the_table_plays_its_access_and_offers_the_fix(gemm):
    table = gemm.window.kernel.pane.lines
    assert [table.topLevelItem(0).text(column) for column in range(3)] == ["44", "ldmatrix.x4.trans", "14,336"]
    gemm.click(table.viewport(), table.visualItemRect(table.topLevelItem(0)).center())
    assert (line(gemm), gemm.window.player.playing) == (44, True)
    gemm.wait_for_fixes()
    gemm.click(gemm.window.bars.verdict.fix_buttons[0])
    assert [each.trace.steps[0].access.wavefronts for each in (gemm.session.run.other, gemm.session.run)] == [32, 4]
    assert "i ^ ((i >> 3) & 0x38)" in gemm.window.bars.fix.code.toPlainText()
    gemm.click(gemm.window.bars.fix.stop)
    assert gemm.session.run.other is None


def test_a_click_on_a_register_lists_hops_that_lead_to_their_lines(gemm):
    gemm.click(gemm.canvas, gemm.cell("registers d", 5, 1))
    journey = gemm.window.kernel.journey
    assert "Journey of a[1, 3]" in journey.toPlainText()
    cursor = journey.document().find("line 26, st.shared")
    cursor.setPosition(cursor.selectionStart() + 3)
    gemm.click(journey.viewport(), journey.cursorRect(cursor).center())
    assert (line(gemm), gemm.session.step.form.store, gemm.session.view.select) == (26, True, "a[1, 3]")


def test_a_click_on_the_timeline_goes_to_that_warp(start):
    user = start("gemm-wgmma")
    chart = user.window.kernel.chart
    user.qtbot.waitUntil(lambda: chart.plot is not None)
    user.qtbot.wait(100)
    box = chart.plot.getViewBox().sceneBoundingRect().toRect()
    user.click(chart.plot.viewport(), QPoint(box.center().x(), box.bottom() - 2))
    assert settle(user).warp == 4


def test_a_new_file_asks_for_its_launch_which_is_saved(user, ptx, tmp_path):
    user.open(ptx)
    dialog = form(user)
    assert [row.label.text() for row in dialog.rows] == list("abcnk")
    dialog.grid.setText("2 by 2")
    user.push(dialog, "Ok")
    assert "whole numbers" in dialog.problem.text()
    dialog.grid.setText("2, 2")
    for row in dialog.rows[:2]:
        user.choose(row.values, "ones")
    user.push(dialog, "Ok")
    user.activate()
    assert (settle(user).run.launch.blocks, user.session.unsaved) == (4, True)
    user.answering("Ctrl+S", tmp_path / "saved.yaml")
    assert (mmaviz.load_scene(tmp_path / "saved.yaml").result("c") == 128).all()


def test_a_long_run_shows_progress_and_is_cancelled(gemm):
    gemm.press("Ctrl+R")
    dialog = form(gemm)
    dialog.grid.setText("2, 2, 30000")
    gemm.push(dialog, "Ok")
    gemm.activate()
    bar = gemm.window.kernel.bar
    gemm.qtbot.waitUntil(lambda: "of 120,000 blocks" in bar.status.text(), timeout=10_000)
    gemm.click(bar.cancel)
    assert (settle(gemm), "cancelled" in gemm.verdict, bar.again.isVisible()) == (None, True, True)
    gemm.press("Ctrl+Z")
    assert settle(gemm).run.launch.blocks == 4


def test_it_follows_the_file_through_a_fault_and_back(start, ptx):
    user, text = start(ptx), ptx.read_text()
    ptx.write_text(text.replace("bar.sync", "bar.snyc"))
    user.qtbot.waitUntil(lambda: "does not run bar.snyc" in user.verdict, timeout=10_000)
    ptx.write_text(text + "\n")
    form(user).reject()
    user.qtbot.waitUntil(lambda: user.session.run.moment is not None, timeout=10_000)


def test_another_scene_puts_the_kernels_parts_away(gemm):
    gemm.search("ldmatrix.x4")
    assert (gemm.window.kernel.pane.isVisible(), gemm.window.bars.address.isVisible()) == (False, True)
    gemm.search("gemm-padded")
    settle(gemm)
    assert gemm.window.kernel.pane.isVisible()


def test_a_click_on_a_finding_goes_to_its_moment_and_shows_has_beside_needs(start):
    user = start("bug-layout")
    user.press("PgDown")
    assert "There is an error at line" in user.verdict
    findings = user.window.kernel.pane.findings
    user.click(findings.viewport(), findings.visualItemRect(findings.item(0)).center())
    assert line(user) == user.session.run.kernel.outcome.findings[0].source_line
    assert {"tile has", "tile needs"} <= {grid.place for grid in user.canvas.sheet.grids}


def test_a_race_shows_both_accesses(start):
    user = start("bug-race")
    finding, other = user.session.run.kernel.outcome.findings[0], user.session.run.other.moment
    assert (line(user), other.run.instruction(other.index).source_line) == (
        finding.source_line,
        finding.other_source_line,
    )
    assert user.window.canvases.other.isVisible()
    assert other.warp != settle(user).warp


def test_the_form_takes_an_expectation(gemm):
    gemm.press("Ctrl+R")
    dialog = form(gemm)
    dialog.expect.setText("c = a @ b.T")
    gemm.push(dialog, "Ok")
    settle(gemm)
    assert "elements of c are wrong" in gemm.verdict


def test_a_race_shows_both_accesses_but_no_comparison_controls(start):
    user = start("bug-pipeline")
    assert user.window.canvases.other.isVisible()
    assert not user.window.bars.compare.isVisible()
