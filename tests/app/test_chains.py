"""Chains are built and changed in the window."""

import pytest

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
