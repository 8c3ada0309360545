"""Drives the window with mouse and key events, as a user would."""

import time

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialogButtonBox, QLineEdit

from mmaviz.app.code_view import LINE_HEIGHT
from mmaviz.app.window import Window
from mmaviz.scene.opening import open_target

LEFT = Qt.MouseButton.LeftButton


class User:
    def __init__(self, qtbot, target):
        self.qtbot = qtbot
        self.window = Window(open_target(str(target)))
        self.session, self.canvas = self.window.session, self.window.canvas
        self.window.show()
        self.activate()
        qtbot.waitUntil(lambda: self.window.finished)

    def activate(self):
        """Offscreen, nothing hands the focus back when a popup or a dialog closes."""
        self.window.activateWindow()
        self.qtbot.waitUntil(lambda: QApplication.activeWindow() is self.window)
        QApplication.processEvents()

    def press(self, *keys):
        for key in keys:
            QTest.keySequence(QApplication.activePopupWidget() or QApplication.focusWidget(), key)
            self.wait_for_files()

    def wait_for_files(self):
        QApplication.processEvents()
        while self.window.documents.loading.job or self.window.reloader.loading.job or self.session.building.job:
            self.qtbot.wait(1)
            time.sleep(0.005)
        QApplication.processEvents()

    def open(self, path):
        self.window.documents.open(path)
        self.wait_for_files()

    def type(self, text):
        for character in text:
            QTest.keyClicks(QApplication.activePopupWidget() or QApplication.focusWidget(), character)
            QApplication.processEvents()

    def search(self, text):
        self.press("Ctrl+L")
        self.type(text)
        self.press("Return")
        self.activate()

    def formula(self, text):
        self.press("Ctrl+I")
        self.type(text)

    def enter(self, option, text):
        self.click(self.window.bars.options.controls[option])
        self.press("Ctrl+A", "Delete")
        self.type(text)
        self.press("Return")

    def wait_for_fixes(self):
        self.qtbot.waitUntil(lambda: not self.window.bars.verdict.finder.job, timeout=20_000)
        QApplication.processEvents()

    def click(self, widget, at=None):
        assert widget.isVisible()
        QTest.mouseClick(widget, LEFT, pos=at or widget.rect().center())
        self.wait_for_files()

    def drag(self, widget, start, end):
        QTest.mousePress(widget, LEFT, pos=start)
        QTest.mouseMove(widget, end)
        QTest.mouseRelease(widget, LEFT, pos=end)

    def choose(self, combo, value):
        steps = combo.findData(value) - combo.currentIndex()
        self.click(combo)
        for _ in range(abs(steps)):
            QTest.keyClick(combo.view(), Qt.Key.Key_Down if steps > 0 else Qt.Key.Key_Up)
        QTest.keyClick(combo.view(), Qt.Key.Key_Return)
        QApplication.processEvents()

    def menu(self, *path):
        menu = self.window.menuBar()
        for text in path:
            [action] = [each for each in menu.actions() if each.text().replace("&", "") == text]
            self.click(menu, menu.actionGeometry(action).center())
            if opened := QApplication.activePopupWidget():
                self.qtbot.waitUntil(lambda menu=menu: QApplication.activePopupWidget() is not menu)
                menu = QApplication.activePopupWidget() or opened

    def answering(self, key, *answers):
        """Press the key, then answer each dialog: with a button's name, a path, or a function."""
        pending, failures = list(answers), []

        def answer():
            if not (dialog := QApplication.activeModalWidget()):
                return
            try:
                reply = pending.pop(0)
                if callable(reply):
                    reply(dialog)
                elif isinstance(reply, str):
                    self.push(dialog, reply)
                else:
                    field = dialog.findChild(QLineEdit, "fileNameEdit")
                    field.setText(str(reply))
                    QTest.keyClick(field, Qt.Key.Key_Return)
            except Exception as failure:
                failures.append((dialog.windowTitle(), failure))
                dialog.reject()

        timer = QTimer(interval=10)
        timer.timeout.connect(answer)
        timer.start()
        self.press(key)
        timer.stop()
        assert not failures
        assert not pending
        if self.window.isVisible():
            self.activate()

    def push(self, dialog, name):
        self.click(dialog.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton[name]))

    def cells(self, place):
        """The middle of each cell of a grid, on the canvas: [row, column, 2]."""
        grid = next(each for each in self.canvas.sheet.grids if each.place == place)
        centers = np.stack(np.meshgrid(grid.columns.centers, grid.rows.centers), axis=-1)
        return self.canvas.camera.points(centers).astype(int)

    def cell(self, place, row, column):
        return QPoint(*self.cells(place)[row, column].tolist())

    def line(self, code, number):
        return QPoint(
            code.viewport().width() // 2, int((number - 0.5 - code.verticalScrollBar().value()) * LINE_HEIGHT)
        )

    def picture(self):
        return self.canvas.grab().toImage()

    def unfaded(self, before, place):
        """The cells of a grid whose colour is as it was."""
        now, cells = self.picture(), self.cells(place)
        return {
            at
            for at in np.ndindex(cells.shape[:2])
            if now.pixel(*cells[at].tolist()) == before.pixel(*cells[at].tolist())
        }

    @property
    def verdict(self):
        return self.window.bars.verdict.text.text()

    @property
    def caption(self):
        return self.window.transport.caption.text()

    @property
    def inspector(self):
        self.qtbot.waitUntil(lambda: not self.window.side.inspector.pending.isActive())
        return self.window.side.inspector.toPlainText()


@pytest.fixture
def start(qtbot):
    users = []

    def opened(target="start"):
        users.append(User(qtbot, target))
        return users[-1]

    yield opened
    for user in users:
        user.window.player.pause()
        user.window.hide()
        user.window.deleteLater()


@pytest.fixture
def user(start):
    return start()
