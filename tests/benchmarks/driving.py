"""A real window at 1600×1000, and how long it keeps a user waiting."""

import time
from itertools import pairwise

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from mmaviz.app.background import Background
from mmaviz.app.window import Window
from mmaviz.scene.opening import open_target

application = QApplication([])
application.setStyle("Fusion")


def open_window(target="start", settle=1.5):
    window = Window(open_target(target))
    window.resize(1600, 1000)
    window.show()
    wait(settle)
    return window


def wait(seconds):
    """QTest.qWait would poll, and keep the interpreter from the background jobs."""
    loop = QEventLoop()
    QTimer.singleShot(int(seconds * 1000), loop.quit)
    loop.exec()


def frame(action, *arguments):
    """Seconds from an action to its flushed picture."""
    start = time.perf_counter()
    action(*arguments)
    application.processEvents()
    return time.perf_counter() - start


def is_busy(window):
    return any(each.job for each in window.findChildren(Background))


def waits(window, action, linger=0.3, clock=time.perf_counter):
    """Seconds until the action's work is shown; the longest turn of the event loop up to a little after."""
    turns, loop, timer = [clock()], QEventLoop(), QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    start = done = time.perf_counter()

    def turn():
        nonlocal done
        turns.append(clock())
        if len(turns) < 4 or is_busy(window):
            done = time.perf_counter()
        elif time.perf_counter() > done + linger:
            loop.quit()

    timer.timeout.connect(turn)
    timer.start()
    QTimer.singleShot(0, action)
    loop.exec()
    timer.stop()
    return done - start, max(after - before for before, after in pairwise(turns))
