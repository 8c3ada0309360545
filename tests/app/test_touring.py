"""Playing, presenting, editing and reloading a tour."""

import pytest
from PySide6.QtWidgets import QApplication, QMessageBox

from mmaviz.app.shot_dialog import ShotDialog
from mmaviz.app.stage import Stage
from mmaviz.scene.opening import open_file

TOUR = """format: 1
instruction: ldmatrix.x4
shots:
  - {caption: one}
  - {caption: two, color: bank, zoom: "A[0:4,0:4]", callouts: [{select: "A[1,3]", text: here}]}
  - {caption: three, play: true, time: 0.25}
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "tour.yaml").write_text(TOUR)
    return tmp_path / "tour.yaml"


def captions(document):
    return [each.caption for each in document.shots]


def focused(user, kind):
    widget = user.window.findChildren(kind)[-1]
    widget.activateWindow()
    user.qtbot.waitUntil(lambda: QApplication.activeWindow() is widget)
    return widget


def replace_file(user, path, text):
    path.with_suffix(".new").write_text(text)
    path.with_suffix(".new").replace(path)
    user.window.reloader.watch.check()
    user.wait_for_files()


def test_keys_go_from_shot_to_shot_and_that_is_no_edit(start, path):
    user = start(path)
    assert user.caption == "one"
    fit = user.canvas.camera.scale
    user.press("N")
    assert (user.caption, user.window.touring.bar.counter.currentText()) == ("two", "Shot 2 of 3")
    assert user.canvas.camera.scale > 2 * fit
    assert not user.session.unsaved
    user.press("P", "P")
    assert (user.caption, user.canvas.camera.scale) == ("one", fit)


def test_a_tour_plays_through_and_stops(start, path):
    user = start(path)
    user.window.player.speed = 30
    seen = []
    user.session.changed.connect(lambda: seen.append(user.caption))
    user.press("Shift+Space")
    user.qtbot.waitUntil(lambda: not user.window.touring.tour.playing)
    assert list(dict.fromkeys(seen)) == ["one", "two", "three"]
    assert user.session.view.time == 0.25


def test_full_screen_follows_the_arrows_and_ends_on_escape(start, path):
    user = start(path)
    user.press("F11")
    stage = focused(user, Stage)
    assert stage.isFullScreen()
    user.press("Right", "Right", "Left")
    assert (stage.caption.text(), stage.counter.text()) == ("two", "2 / 3")
    user.press("Esc")
    assert not any(each.isVisible() for each in user.window.findChildren(Stage))
    assert user.caption == "two"


def test_full_screen_shows_a_problem_in_the_bad_colour(start, path):
    user = start(path)
    user.press("F11")
    stage = focused(user, Stage)
    for problem in ("line 3: broken", ""):
        user.session.problem = problem
        stage.refresh()
        color = stage.caption.palette().color(stage.caption.foregroundRole()).rgb() & 0xFFFFFF
        assert (color == user.window.theme.bad) == bool(problem)
    user.press("Esc")


def test_a_zoom_by_hand_becomes_a_shot_that_shows_the_same_place(start):
    user = start("m16n8k16")
    user.canvas.zoom_by(4, user.cell("tile a", 8, 8).toPointF())
    before = user.canvas.camera
    user.press("Ctrl+T")
    [shot] = user.session.document.shots
    after = user.canvas.camera
    assert shot.zoom
    assert user.session.unsaved
    assert after.scale == pytest.approx(before.scale, rel=0.4)
    assert user.canvas.rect().contains(user.cell("tile a", 8, 8))
    user.press("Ctrl+Z")
    assert not user.session.document.shots
    assert not user.session.unsaved


def test_words_are_typed_checked_saved_and_undone(start, path):
    user = start(path)
    user.press("F2")
    dialog = focused(user, ShotDialog)
    user.press("Ctrl+A")
    user.type("<b>new</b>\tA[99,0]\ta & b")
    user.press("Return")
    assert "outside" in dialog.problem.text()
    user.press("Shift+Tab")
    user.type("lane 5")
    user.press("Return")
    user.activate()
    assert (user.caption, user.session.unsaved) == ("<b>new</b>", True)
    user.press("N", "Ctrl+Shift+T", "Ctrl+S")
    saved = open_file(path).document
    assert captions(saved) == ["<b>new</b>", "three"]
    assert [(each.select, each.text) for each in saved.shots[0].callouts] == [("lane 5", "a & b")]
    user.window.reloader.watch.check()
    user.wait_for_files()
    assert (user.session.problem, user.session.unsaved) == (None, False)
    user.press("Ctrl+Z", "Ctrl+Z")
    assert captions(user.session.document) == ["one", "two", "three"]


def test_a_changed_file_is_reloaded_at_the_same_shot(start, path):
    user = start(path)
    user.press("N")
    path.write_text(TOUR.replace("two", "second"))
    user.qtbot.waitUntil(lambda: user.caption == "second")
    replace_file(user, path, TOUR.replace("color: bank", "color: plaid"))
    assert "line 5" in user.session.problem
    assert user.caption == "second"
    replace_file(user, path, TOUR)
    assert (user.caption, user.session.problem, user.session.unsaved) == ("two", None, False)


def test_a_scene_without_shots_keeps_its_step_and_selection(start, path):
    path.write_text("format: 1\ninstruction: ldmatrix.x4\n")
    user = start(path)
    user.press("L")
    select = user.session.view.select
    replace_file(user, path, "format: 1\ntitle: New\ninstruction: ldmatrix.x4\n")
    assert select
    assert (user.session.document.title, user.session.view.select) == ("New", select)


def test_a_changed_file_never_costs_unsaved_edits(start, path):
    user = start(path)
    user.press("Ctrl+Shift+T")
    replace_file(user, path, TOUR.replace("two", "second"))
    assert "changed on disk" in user.session.problem
    assert captions(user.session.document) == ["two", "three"]
    user.press("F5")
    assert captions(user.session.document) == ["one", "second", "three"]
    user.press("Ctrl+Z")
    assert (captions(user.session.document), user.session.unsaved) == (["two", "three"], True)


@pytest.mark.parametrize(("answer", "kept"), [("Cancel", ["one", "second", "three"]), ("Save", ["two", "three"])])
def test_save_asks_before_replacing_a_changed_file(start, path, monkeypatch, answer, kept):
    monkeypatch.setattr(QMessageBox, "exec", lambda _: QMessageBox.StandardButton[answer])
    user = start(path)
    user.press("Ctrl+Shift+T")
    replace_file(user, path, TOUR.replace("two", "second"))
    user.press("Ctrl+S")
    assert captions(open_file(path).document) == kept


def test_saving_twice_asks_nothing(start, path, monkeypatch):
    monkeypatch.setattr(QMessageBox, "exec", lambda _: QMessageBox.StandardButton.Cancel)
    user = start(path)
    for keys in ("Ctrl+Shift+T", "Ctrl+S") * 2:
        user.press(keys)
    assert captions(open_file(path).document) == ["three"]


def test_shots_change_places(start, path):
    user = start(path)
    user.press("Ctrl+Shift+N", "Ctrl+Shift+N", "Ctrl+Shift+N")
    assert (captions(user.session.document), user.caption) == (["two", "three", "one"], "one")
    user.press("Ctrl+Shift+P")
    assert (captions(user.session.document), user.session.shot) == (["two", "one", "three"], 1)


def test_a_file_is_followed_through_the_loss_of_its_folder(start, tmp_path, qtbot):
    (folder := tmp_path / "build").mkdir()
    (path := folder / "tour.yaml").write_text(TOUR)
    user = start(path)
    for word in ("first", "again"):
        path.unlink()
        folder.rmdir()
        qtbot.wait(150)
        folder.mkdir()
        path.write_text(TOUR.replace("one", word))
        qtbot.waitUntil(lambda word=word: user.caption == word)
