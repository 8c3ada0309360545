"""Chains are built and changed in the window."""

import pytest

from mmaviz.app.catalogue_dialog import CatalogueDialog
from mmaviz.scene.chains import NEXT_STEPS
from mmaviz.scene.opening import open_file


def add(user, *titles):
    for title in titles:
        user.window.editor.add.setCurrentText(title)
        user.window.editor.add.activated.emit(0)


def retype(user, old, new):
    editor = user.window.editor
    assert old in editor.text.toPlainText()
    editor.text.setPlainText(editor.text.toPlainText().replace(old, new))
    editor.apply()


def test_every_offered_step_runs(start):
    user = start("ldmatrix.x4")
    user.press("Ctrl+U")
    before = len(user.session.trace.steps)
    order = [0, 5, 4, 0, 1, 3, 2, 6, 7]
    for at in order:
        add(user, list(NEXT_STEPS)[at])
        assert user.session.problem is None
    assert set(order) == set(range(len(NEXT_STEPS)))
    assert user.session.view.step == len(user.session.trace.steps) == before + len(order)


def test_typed_text_runs_keeps_its_comments_and_is_undone_as_one(start, tmp_path):
    (path := tmp_path / "own.yaml").write_text(
        "format: 1\ntiles: {A: {}}\nsteps:\n  - {run: ldmatrix.x4, tile: A, address: 128 * lane, into: fa}\n"
    )
    user = start(path)
    user.press("Ctrl+U", "Ctrl+Home")
    user.type("# mine ")
    user.window.editor.text.insertPlainText("\n")
    retype(user, "128 * lane", "144 * lane")
    assert user.session.step.access.wavefronts == 4
    user.press("Ctrl+S")
    assert path.read_text().startswith("# mine")
    assert open_file(path).run.trace.steps[0].access.wavefronts == 4
    user.press("Esc", "Ctrl+Z")
    assert user.session.step.access.wavefronts == 32
    assert "128 * lane" in user.window.editor.text.toPlainText()


@pytest.mark.parametrize("old, new", [("a: fa", "a: nothing"), ("c: 0", "c: [0"), ("c: 0", "colour: 0")])
def test_a_line_at_fault_is_marked_and_its_text_stays(start, old, new):
    user = start("load-multiply-store")
    user.press("Ctrl+U")
    document = user.session.document
    retype(user, old, new)
    [mark] = user.window.editor.text.extraSelections()
    assert new in mark.cursor.block().text()
    assert user.session.document == document
    user.window.transport.buttons["forward"].click()
    assert new in user.window.editor.text.toPlainText()


def test_registers_are_reordered_in_a_field(start):
    user = start("accumulator-as-a")
    assert user.session.run.findings[0].severity == "error"
    user.window.bars.options.controls["A from"].setFocus()
    user.press("Ctrl+A")
    user.type("left[0], left[1] right[0:2]")
    user.press("Return")
    assert (user.session.problem, user.session.run.findings) == (None, [])


def test_a_search_asks_nothing_and_undo_comes_back(user):
    user.formula("lane % 16 * 16")
    before = user.session.document
    user.search("m16n8k8 tf32")
    assert (user.session.step.form.k, user.session.unsaved) == (8, False)
    user.press("Ctrl+Z")
    assert (user.session.document, user.session.unsaved) == (before, True)


def test_a_search_asks_before_it_hides_words(user):
    user.session.restyle("caption", caption="Mine")
    user.press("Ctrl+L")
    user.type("m16n8k16")
    user.answering("Return", "Cancel")
    assert user.caption == "Mine"


@pytest.mark.parametrize("after, is_kept", [("stmatrix.x4", True), ("ld.shared.v4.b32", False)])
def test_a_formula_goes_along_only_to_its_own_kind(user, after, is_kept):
    user.search("ldmatrix.x4 lane * 64")
    user.search(after)
    assert (user.session.document.index == "lane * 64") == is_kept


def errors(user):
    assert user.session.problem is None
    return [each for each in user.session.run.findings if each.severity == "error"]


def test_a_transpose_in_registers_is_built_from_the_menu_and_mended(start):
    user = start("ldmatrix.x4")
    user.press("Ctrl+U")
    add(user, *["Transpose with movmatrix"] * 4, "Store with stmatrix")
    [error] = errors(user)
    assert (error.misplaced, error.remedies[0].title) == (128, "Swap t2[0] and t3[0]")
    user.click(user.window.bars.verdict.remedy_buttons[0])
    assert "the transpose of A" in user.verdict


def test_two_accumulators_become_an_operand_from_the_menu(start):
    user = start("m16n8k16")
    user.press("Ctrl+U")
    add(user, "Multiply two new tiles", "Pack to f16", "Multiply, as A")
    assert errors(user) == []
    user.enter("A from", "p1[0], p1[2], p1[1], p1[3]")
    assert [each.misplaced for each in errors(user)] == [128]


def test_a_load_reads_the_tile_that_was_just_copied(start):
    user = start("m16n8k16")
    user.press("Ctrl+U")
    add(user, "Copy a tile in with TMA", "Load with ldmatrix", "Multiply, as A")
    _, copy, load, _ = user.session.document.steps
    assert (load.tile, errors(user)) == (copy.tile, [])


def test_the_registers_of_a_lone_mma_are_permuted_in_its_fields(start):
    user = start("m16n8k256 b1")
    user.enter("A from", "A[3], A[2], A[1], A[0]")
    user.enter("D into", "d[2], d[3], d[0], d[1]")
    assert [each.kind for each in errors(user)] == ["k-order"]
    user.enter("B from", "B[1], B[0]")
    assert errors(user) == []


def test_text_that_does_not_run_comes_back_with_undo(start):
    user = start("ldmatrix.x4")
    user.press("Ctrl+U")
    retype(user, "c: 0", "c: mywork")
    user.formula("lane % 16 * 32")
    assert "mywork" not in user.window.editor.text.toPlainText()
    user.press("Esc", "Ctrl+Z")
    [mark] = user.window.editor.text.extraSelections()
    assert "mywork" in mark.cursor.block().text()
    user.press("Ctrl+L")
    user.type("m16n8k16")
    user.answering("Return", "Cancel")
    assert "mywork" in user.window.editor.text.toPlainText()


def test_save_takes_the_last_keystroke_and_refuses_text_that_does_not_run(start, tmp_path):
    (path := tmp_path / "own.yaml").write_text("format: 1\ntiles: {A: {}}\nsteps: [{run: movmatrix, from: A}]\n")
    user = start(path)
    user.press("Ctrl+U")
    user.window.editor.text.appendPlainText("title: Mine")
    user.window.documents.save()
    assert open_file(path).document.title == "Mine"
    user.window.editor.text.appendPlainText("colour: bank")
    assert not user.window.documents.save()
    assert user.session.problem.startswith("Not saved")
    assert user.session.unsaved
    user.session.open(open_file(path))
    assert "colour" not in user.window.editor.text.toPlainText()


def test_a_loop_in_a_scene_file_gets_its_slider(start, tmp_path):
    code = "for (int i = 1; i <= 4; i++) x = lane * i;"
    (path := tmp_path / "loop.yaml").write_text(f"format: 1\ninstruction: ld.shared.b32\nindex: {code}\n")
    user = start(path)
    user.window.bars.variables.controls["i"].slider.setValue(3)
    assert user.session.step.access.wavefronts == 4


def test_sass_typed_on_one_line_is_a_listing(user):
    user.search("FFMA R4, R9, R10, R4; FFMA R5, R9, R10, R5;")
    user.qtbot.waitUntil(lambda: user.session.run.shown is not None)
    assert user.session.document.listing.text.count(";\n") == 2
    assert user.session.run.shown.instruction.text.startswith("FFMA R")


def test_an_instruction_is_picked_from_the_catalogue(user):
    user.press("Ctrl+B")
    dialog = user.window.findChild(CatalogueDialog)
    branch = dialog.tree.topLevelItem(1)
    branch.setExpanded(True)
    assert branch.text(0) == f"mma, bf16 ({branch.childCount()})"
    dialog.filter.setText("movmatrix")
    user.push(dialog, "Open")
    assert user.session.step.form.family == "movmatrix"


def test_a_step_that_lacks_the_operand_on_view_is_shown_whole(start, tmp_path):
    (path := tmp_path / "own.yaml").write_text("format: 1\ninstruction: m16n8k16\nview: {operand: b}\n")
    user = start(path)
    user.press("Ctrl+U")
    add(user, "Load with ldmatrix")
    assert (user.session.view.step, user.session.view.operand) == (2, None)
    assert "memory" in {grid.place for grid in user.canvas.sheet.grids}
