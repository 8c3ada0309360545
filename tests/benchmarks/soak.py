"""What an idle window costs, and whether its memory grows."""

import gc
import resource
import shutil
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from mmaviz.scene.gallery import gallery
from tests.benchmarks import row
from tests.benchmarks.driving import open_window, wait, waits

IDLE_SECONDS, CHANGES = 4, 1000


def show(path):
    waits(window, lambda: window.documents.open(path), linger=0)


def megabytes():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


window = open_window()

with tempfile.TemporaryDirectory() as folder:
    file = Path(shutil.copy(gallery()["start"], folder))
    for what, path in ("scene file", file), ("kernel", gallery()["gemm-padded"]), ("listing", gallery()["volta-steps"]):
        show(path)
        wait(2)
        before = time.process_time()
        wait(IDLE_SECONDS)
        row(f"Idle window with a {what}", f"{(time.process_time() - before) / IDLE_SECONDS:.2%} of a core")

# A whole GEMM takes seconds to run, so only one of them is among the scenes.
paths = [path for name, path in gallery().items() if not name.startswith("gemm-") or name == "gemm-padded"]
for path in paths * 2:
    show(path)
sizes = [megabytes()]
for _ in range(4):
    for path in islice(cycle(paths), CHANGES // 4):
        show(path)
    sizes.append(megabytes())
row(f"Memory at every {CHANGES // 4} of {CHANGES:,} scene changes", ", ".join(f"{each:.0f}" for each in sizes) + " MB")
