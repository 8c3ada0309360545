"""Drives the window with seeded random actions: `python -m tests.fuzz.window SEED ACTIONS`.

The actions come from a timer, so they go on inside dialogs. Background work ends when it ends, so a seed's
runs may differ; each fault is reported with the actions before it.
"""

import faulthandler
import os
import random
import signal
import sys
import tempfile
import time
import traceback
from collections import defaultdict, deque
from pathlib import Path

import numpy as np
from PySide6 import QtWidgets as W
from PySide6.QtCore import QEvent, QEventLoop, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QKeySequence, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from shiboken6 import isValid

from mmaviz.app.background import Background
from mmaviz.app.stage import Stage
from mmaviz.app.window import Window
from mmaviz.scene.gallery import gallery
from mmaviz.scene.opening import open_target
from mmaviz.scene.storage import write_scene
from tests.fuzz import damaged

_KEYS = """Left Right Up Down Shift+Left Shift+Down Tab Tab Shift+Tab Return Return Esc Space Del Backspace
[ ] L R B W X M Shift+M C Shift+C N P . , + - 0 PgDown PgUp Home End F10 Shift+F10 Shift+Space
Ctrl+Z Ctrl+Z Ctrl+Z Ctrl+Y Ctrl+Y Ctrl+D Ctrl+M Ctrl+T Ctrl+A Ctrl+V"""
_INSTRUCTIONS = """m16n8k16 mma.m16n8k32.s8 mma.sp.m16n8k32.f16 mma.m8n8k4.f64 wgmma.m64n32k16 tcgen05.mma.m128n64k16
ldmatrix.x4.trans stmatrix.x2 movmatrix ld.shared.v4.b32 cp.async tcgen05.ld.32x32b.x2 mma.m16n8k8.tf32"""
_REQUESTS = [
    *_INSTRUCTIONS.split(),
    *("(8,8):(8,1)", "Sw<3,3,3> o (8,64):(64,1)", "((4,8),(2,2)):((32,1),(16,8))", "0x4000004000010040"),
    *("ldmatrix.x4 lane % 16 * 64 + lane / 16 * 8", "lane * pitch + k", "lane 5", "bank 3", "A[1,2]", "m16n8k16 sm_90"),
]
_VALUES = ["lane * 8", "(lane ^ lane / 8) * 16", "lane < 16", "lane % 8 * n", "A[1,2]", "nan", "-0.5", "16x8", "2, 2"]
_VALUES += ["", "0", "1", "2", "8", "64", "128"]
_LISTING = "/*0000*/ LDSM.16.M88.4 R4, [R2] ;\n/*0010*/ HMMA.16816.F32 R8, R4, R12, R8 ;\n/*0020*/ EXIT ;\n"
_LEFT, _NONE, _PLAIN = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
_WEIGHTS = {"key": 22, "click": 16, "point": 8, "drag": 4, "wheel": 4, "button": 9, "choose": 9, "type": 9}
_IN_WINDOW = _WEIGHTS | {"menu": 10, "search": 3, "scene": 3, "keep": 2, "reopen": 2, "spoil": 1, "resize": 1}
_IN_DIALOG = _WEIGHTS | {"dismiss": 12, "resize": 1}
_PATIENCE = 3.0
"""Seconds that a kernel or a listing is given to load."""


class Monkey:
    """Each action yields its name and then acts, since it may not return before its dialog has closed."""

    def __init__(self, seed, folder):
        self.rng, self.folder = random.Random(seed), folder
        self.window = Window(open_target("start"))
        self.window.resize(1280, 720)
        self.faults, self.times, self.done = {}, defaultdict(list), 0
        self._recent, self._timed, self._until = deque(maxlen=8), None, 0.0
        self._scenes = deque(self.rng.sample(sorted(gallery().values()), len(gallery())))
        self._loop = QEventLoop()

    def run(self, actions):
        self.limit = actions
        hook, sys.excepthook = sys.excepthook, self._note
        self.window.show()
        QTimer.singleShot(50, self._tick)
        try:
            self._loop.exec()
        finally:
            sys.excepthook = hook
            self.window.player.pause()
            self.window.hide()
            self.window.deleteLater()
        return list(self.faults.values())

    def _note(self, kind, error, stack):
        place = (kind, *(frame[:2] for frame in map(tuple, traceback.extract_tb(stack)[-2:])))
        if place not in self.faults:
            report = "".join(traceback.format_exception(kind, error, stack, limit=-8))
            self.faults[place] = f"Action {self.done}, after {list(self._recent)}\n{report[-2500:]}"
            print(self.faults[place], file=sys.stderr, flush=True)

    def _tick(self):
        if self._timed:
            self.times[self._timed[0]].append(time.thread_time() - self._timed[1])
            self._timed = None
        stage = next((each for each in self.window.findChildren(Stage) if each.isVisible()), None)
        top = W.QApplication.activePopupWidget() or W.QApplication.activeModalWidget() or stage
        if self.done >= self.limit and not top:
            for each in self.window.findChildren(Background):  # a late answer might ask a question
                each.drop()
            self._loop.quit()
            return
        QTimer.singleShot(1, self._tick)
        if self._is_loading() and time.monotonic() < self._until:
            return
        self.top = top or self.window
        self.window.show()
        if not self.top.isActiveWindow() and not W.QApplication.activePopupWidget():
            self.top.activateWindow()
        weights = _IN_DIALOG if top else _IN_WINDOW
        [kind] = self.rng.choices(list(weights), list(weights.values()))
        if self.done >= self.limit or isinstance(top, W.QMenu):
            kind = "dismiss"
        elif isinstance(top, W.QFileDialog):
            kind = "file"
        for name in getattr(self, f"_{kind}")():
            self.done += 1
            self._recent.append(f"{kind} {name}"[:90])
            label = f"{kind} {name}" if kind in ("menu", "scene", "key") else f"{kind} {name.partition(': ')[0]}"
            self._timed = f"{label} in {type(self.top).__name__}", time.thread_time()

    def _is_loading(self):
        return any(each.job for each in self.window.findChildren(Background))

    def _pick(self, *kinds):
        """No more than one, of those that a user could reach."""
        found = [
            each for kind in kinds for each in self.top.findChildren(kind) if each.isVisible() and each.isEnabled()
        ]
        return self.rng.sample(found, min(1, len(found)))

    def _point_in(self, widget):
        return QPoint(self.rng.randrange(widget.width() or 1), self.rng.randrange(widget.height() or 1))

    def _spot(self):
        """A widget and a point in it: anywhere, in a pane or a chart, or on a cell of the picture."""
        canvas, chance = self.window.canvas, self.rng.random()
        if self.top is self.window and chance < 0.4 and canvas.sheet.grids:
            grid = self.rng.choice(canvas.sheet.grids)
            cell = np.array([self.rng.choice(grid.columns.centers), self.rng.choice(grid.rows.centers)])
            if canvas.rect().contains(at := QPointF(*canvas.camera.points(cell)).toPoint()):
                return canvas, at
        [within] = (chance < 0.75 and self._pick(W.QAbstractScrollArea, W.QTabBar, W.QSlider)) or [self.top]
        at = self._point_in(within)
        widget = within.childAt(at) or within
        return widget, widget.mapFrom(within, at)

    def _text(self, seeds, longest=400):
        return (
            damaged(self.rng, [each or " " for each in seeds])[:longest]
            if self.rng.random() < 0.4
            else self.rng.choice(seeds)
        )

    def _key(self):
        yield (key := self.rng.choice(_KEYS.split()))
        QTest.keySequence(self.top.focusWidget() or self.top, QKeySequence(key))

    def _click(self):
        widget, at = self._spot()
        yield _name(widget)
        twice = self.rng.random() < 0.15
        QTest.mouseClick(widget, _LEFT, pos=at)
        if twice and isValid(widget) and widget.isVisible():
            QTest.mouseDClick(widget, _LEFT, pos=at)

    def _point(self):
        widget, at = self._spot()
        yield _name(widget)
        _move(widget, at, _NONE)

    def _drag(self):
        widget, at = self._spot()
        end = at + QPoint(self.rng.randint(-400, 400), self.rng.randint(-300, 300))
        yield _name(widget)
        QTest.mousePress(widget, _LEFT, pos=at)
        if isValid(widget):
            _move(widget, end, _LEFT)
            QTest.mouseRelease(widget, _LEFT, pos=end)

    def _wheel(self):
        widget, at = self._spot()
        yield _name(widget)
        turn, phase = QPoint(0, 120 * self.rng.choice((-20, -3, -1, 1, 3, 20))), Qt.ScrollPhase.NoScrollPhase
        event = QWheelEvent(at, widget.mapToGlobal(at), QPoint(), turn, _NONE, _PLAIN, phase, False)
        W.QApplication.sendEvent(widget, event)

    def _button(self):
        for button in self._pick(W.QAbstractButton):
            yield button.text()
            button.click()

    def _choose(self):
        for box in self._pick(W.QComboBox, W.QTabBar, W.QSpinBox):
            if isinstance(box, W.QSpinBox):
                yield _name(box)
                box.setValue(self.rng.choice((box.minimum(), box.maximum(), box.value() + 1)))
            elif box.count():
                index = self.rng.randrange(box.count())
                yield f"{_name(box)}: {index}"
                box.setCurrentIndex(index)
                if isinstance(box, W.QComboBox):
                    box.activated.emit(index)

    def _type(self):
        for field in self._pick(W.QLineEdit, W.QPlainTextEdit):
            if not field.isReadOnly():
                is_line = isinstance(field, W.QLineEdit)
                old = field.text() if is_line else field.toPlainText()
                yield f"{_name(field)}: {(text := self._text([old] * 6 + _VALUES))!r}"
                field.setFocus()
                field.selectAll()
                (field.insert if is_line else field.insertPlainText)(text)
                if self.rng.random() < 0.6 and isValid(field):
                    QTest.keyClick(field, Qt.Key.Key_Return)

    def _search(self):
        yield f"box: {(text := self._text(_REQUESTS))!r}"
        self.window.toolbar.search.setText(text)
        self.window.toolbar.search.submitted.emit(text)

    def _scene(self):
        self._scenes.rotate()
        yield self._scenes[0].stem
        self._until = time.monotonic() + _PATIENCE * (self.rng.random() < 0.8)
        self.window.documents.open(self._scenes[0])

    def _keep(self):
        """Through the dialogs alone, few scenes would be saved in the middle of a look around."""
        yield "the scene"
        write_scene(self.window.session.to_save, self.folder / f"file{self.rng.randrange(12)}.yaml", None)

    def _reopen(self):
        if files := sorted(self.folder.glob("*.yaml")):
            yield f"a file: {(path := self.rng.choice(files)).name}"
            self._until = time.monotonic() + _PATIENCE * (self.rng.random() < 0.5)
            self.window.documents.open(path)

    def _spoil(self):
        """Another program damages the open file, or puts another scene in it."""
        if (path := self.window.session.opened.path) and path.parent == self.folder:
            yield "the file"
            path.write_text(
                self._text([each.read_text("utf-8") for each in sorted(self.folder.glob("*.yaml"))], None), "utf-8"
            )

    def _menu(self):
        menu = self.rng.choice(list(self.window.menus.values()))
        while menu:
            menu.aboutToShow.emit()
            action = self.rng.choice([each for each in menu.actions() if not each.isSeparator()])
            menu = next((each for each in menu.findChildren(W.QMenu) if each.menuAction() is action), None)
        yield action.text().replace("&", "")
        if "Paste" in action.text():
            W.QApplication.clipboard().setText(self._text([_LISTING]))
        action.trigger()

    def _resize(self):
        yield "window"
        self.top.resize(*self.rng.choice(((1, 1), (640, 480), (1280, 720), (1280, 720), (1920, 1080), (500, 1000))))

    def _dismiss(self):
        yield "it"
        self.top.close()

    def _file(self):
        """Nothing else is done in a file dialog, so that no other folder is touched."""
        dialog, files = self.top, sorted(self.folder.iterdir())[:200]
        saving = dialog.acceptMode() == W.QFileDialog.AcceptMode.AcceptSave
        # An animation would take most of the run's time.
        if self.rng.random() < 0.2 or not (saving or files) or dialog.defaultSuffix() in ("gif", "mp4", "webp"):
            yield from self._dismiss()
            return
        path = self.folder / f"file{self.rng.randrange(6)}" if saving else self.rng.choice(files)
        yield f"{dialog.windowTitle()}: {path.name}"
        dialog.findChild(W.QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()


def _name(widget):
    return widget.accessibleName() or type(widget.parent() if type(widget) is W.QWidget else widget).__name__


def _move(widget, at, buttons):
    event = QMouseEvent(QEvent.Type.MouseMove, at, widget.mapToGlobal(at), _NONE, buttons, _PLAIN)
    W.QApplication.sendEvent(widget, event)


def _report(monkey):
    every = np.concatenate(list(monkey.times.values()))
    print(f"{monkey.done} actions, {len(monkey.faults)} faults; {np.sum(every > 0.1)} took over 100 ms.")
    print(f"Processor time of the window's thread: median {np.median(every) * 1e3:.1f} ms. The slowest kinds:")
    for name, times in sorted(monkey.times.items(), key=lambda each: -max(each[1]))[:20]:
        print(f"{max(times) * 1e3:7.0f} ms, median {np.median(times) * 1e3:5.0f} of {len(times):4}  {name}")


if __name__ == "__main__":
    faulthandler.enable()
    with tempfile.TemporaryDirectory() as settings, tempfile.TemporaryDirectory() as files:
        os.environ.update(XDG_CONFIG_HOME=settings, XDG_CACHE_HOME=settings, QT_QPA_PLATFORM="offscreen")
        os.chdir(files)
        application = W.QApplication([], quitOnLastWindowClosed=False)
        application.setStyle("Fusion")
        monkey = Monkey(int(sys.argv[1]), Path(files))
        # Stopped early, it still reports; stuck, it says where.
        signal.signal(signal.SIGTERM, lambda *_: setattr(monkey, "limit", 0))
        watchdog = QTimer(interval=1000)
        watchdog.timeout.connect(lambda: faulthandler.dump_traceback_later(15))
        watchdog.start()
        found = monkey.run(int(sys.argv[2]))
        _report(monkey)
    sys.exit(bool(found))
