"""Whole processes, each beside its baseline, taking turns."""

import tempfile
from statistics import median

from tests.benchmarks import ms, process_seconds, row

BARE_WINDOW = """
import os, numpy
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QWidget
class Bare(QWidget):
    def paintEvent(self, event):
        QTimer.singleShot(0, lambda: os._exit(0))
application = QApplication([])
window = Bare()
window.resize(1600, 1000)
window.show()
application.exec()
"""
OUR_WINDOW = """
import gc, os
from mmaviz.cli import main
def leave():  # the window turns collection back on when it has painted the picture
    from PySide6.QtCore import QTimer
    QTimer.singleShot(0, lambda: os._exit(0))
gc.enable = leave
main([])
"""


def compare(what, ours, name, baseline, repeats=15):
    turns = [(process_seconds(ours), process_seconds(baseline)) for _ in range(repeats)]
    mine, theirs = (median(times) for times in zip(*turns, strict=True))
    row(what, ms(mine), f"{name}: {ms(theirs)} ({mine / theirs:.2f}×)")


NUMPY = "`import numpy`", ["-c", "import numpy"]
compare("First painted window", ["-c", OUR_WINDOW], "bare PySide6 and numpy window", ["-c", BARE_WINDOW])
compare("`mmaviz where`", ["-m", "mmaviz", "where", "m16n8k16", "A[9,2]"], *NUMPY)
compare("`mmaviz banks`", ["-m", "mmaviz", "banks", "ldmatrix.x4", "--address", "128 * lane"], *NUMPY)
with tempfile.TemporaryDirectory() as folder:
    compare("`mmaviz render m16n8k16`, PNG", ["-m", "mmaviz", "render", "m16n8k16", "-o", f"{folder}/a.png"], *NUMPY)
