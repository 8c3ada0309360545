import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.scenes import manual_a


@pytest.fixture
def mma(start):
    """With no labels, so that the middle of a cell shows its colour."""
    user = start("m16n8k16")
    user.window.resize(1600, 1000)
    user.choose(user.window.toolbar.labels, "none")
    user.activate()
    user.canvas.setFocus()
    return user


def test_hovering_lights_the_same_element_in_its_lane(mma):
    before = mma.picture()
    QTest.mouseMove(mma.window.windowHandle(), mma.canvas.mapTo(mma.window, mma.cell("tile a", 9, 2)))
    assert mma.inspector.startswith("A[9, 2]")
    assert mma.unfaded(before, "tile a") == {(9, 2)}
    assert mma.unfaded(before, "registers a") == {(5, 2)}
    QTest.mouseMove(mma.window.windowHandle(), QPoint(1, 1))
    assert mma.picture() == before


def test_an_element_of_d_lights_its_row_its_column_and_their_lanes(mma):
    before = mma.picture()
    mma.click(mma.canvas, mma.cell("tile d", 9, 2))
    assert mma.unfaded(before, "tile a") == {(9, k) for k in range(16)}
    assert mma.unfaded(before, "tile b") == {(k, 2) for k in range(16)}
    assert {lane for lane, _ in mma.unfaded(before, "registers a")} == {4, 5, 6, 7}
    assert {lane for lane, _ in mma.unfaded(before, "registers b")} == {8, 9, 10, 11}
    mma.press("Esc")
    assert mma.picture() == before


def test_the_keyboard_moves_between_cells_and_selects_a_lane(mma):
    before = mma.picture()
    mma.click(mma.canvas, mma.cell("tile a", 0, 1))
    mma.press("Down", "Right")
    assert mma.inspector.startswith("A[1, 2]")
    mma.press("L")
    assert mma.unfaded(before, "tile a") == {manual_a(5, i) for i in range(8)}


def test_stepping_both_ways(user):
    user.press("Home", ".", ".", ".")
    assert user.caption.startswith("Wavefront 3 of 16")
    third = user.picture()
    user.press(",")
    assert user.caption.startswith("Wavefront 2 of 16")
    assert user.picture() != third
    user.click(user.window.transport.buttons["forward"])
    assert user.picture() == third
    user.press("PgDown")
    assert "multiply-adds" in user.verdict
    user.press("PgUp")
    assert "16 wavefronts" in user.verdict


def test_play_pause_and_play_to_the_end(start, qtbot):
    user = start("stmatrix.x4")
    user.press("Space")
    qtbot.waitUntil(lambda: user.session.view.time > 0, timeout=30_000)
    user.press("Space")
    assert not user.window.player.playing
    assert user.caption.startswith("Wavefront")
    user.choose(user.window.transport.speed, "4.0")
    user.click(user.window.transport.buttons["play"])
    qtbot.waitUntil(lambda: not user.window.player.playing, timeout=30_000)
    assert "512 bytes" in user.caption


def test_scrubbing(start):
    user = start("rows-128")
    timeline = user.window.transport.timeline
    user.drag(timeline, QPoint(1, 10), QPoint(round(timeline.width() * 8.5 / 32), 10))
    assert user.caption.startswith("Wavefront 9 of 32")


def test_zoom_pan_and_fit(user):
    fitted, scale = user.picture(), user.canvas.camera.scale
    user.press("+", "+", "+", "+", "-")
    assert user.canvas.camera.scale > scale
    before, middle = user.cell("memory", 0, 0), user.canvas.rect().center()
    user.drag(user.canvas, middle, middle + QPoint(40, 25))
    assert (user.cell("memory", 0, 0) - before - QPoint(40, 25)).manhattanLength() <= 2
    assert user.session.view.select is None

    at = QPointF(middle + QPoint(60, 30))
    point, scale = user.canvas.camera.to_sheet(at.x(), at.y()), user.canvas.camera.scale
    plain = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(user.canvas, QWheelEvent(at, at, QPoint(), QPoint(0, 120), *plain))
    assert user.canvas.camera.scale > scale
    assert user.canvas.camera.to_sheet(at.x(), at.y()) == pytest.approx(point, abs=1)
    user.press("0")
    assert user.picture() == fitted


def test_the_theme_is_remembered(start):
    user = start()
    assert user.picture().pixelColor(0, 0).lightness() > 128
    user.menu("View", "Theme", "Dark")
    assert user.picture().pixelColor(0, 0).lightness() < 128
    assert start().picture().pixelColor(0, 0).lightness() < 128


def test_the_window_fits_1280_by_720(user):
    user.window.resize(1280, 720)
    QApplication.processEvents()
    assert user.window.size().toTuple() == (1280, 720)
