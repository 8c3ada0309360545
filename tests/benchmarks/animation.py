"""Five seconds of animation: as a whole process, and how long the window waits meanwhile."""

import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QWidget

from mmaviz.app.exporting import run_with_progress
from mmaviz.render.options import Options
from mmaviz.scene.opening import open_target
from tests.benchmarks import ms, row, typical

CASES = [("start", "gif"), ("wgmma", "gif"), *[("start", "mp4")] * bool(shutil.which("ffmpeg"))]


def longest_wait(target, path):
    opened, window, times = open_target(target, None), QWidget(), [time.perf_counter()]
    timer = QTimer(window, interval=1)
    timer.timeout.connect(lambda: times.append(time.perf_counter()))
    timer.start()
    run_with_progress(window, opened.document, opened.run, path, Options(seconds=5))
    timer.stop()
    return max(later - earlier for earlier, later in pairwise([*times, time.perf_counter()]))


application = QApplication([])
with tempfile.TemporaryDirectory() as folder:
    for target, kind in CASES:
        path = Path(folder, f"a.{kind}")
        command = [sys.executable, "-m", "mmaviz", "render", target, "--seconds", "5", "-o", path]
        whole = typical(partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL), 3)
        figures = f"{ms(whole)}, {path.stat().st_size / 1e6:.1f} MB; {ms(longest_wait(target, path))}"
        row(f"A 5-second {kind.upper()} of `{target}`; the window's longest wait", figures, "limits: 3 s; 100 ms")
