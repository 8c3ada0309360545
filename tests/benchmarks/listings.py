"""A long SASS listing: through Python, the command line and the window."""

import re
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import mmaviz
from mmaviz.files import RESOURCES
from tests.benchmarks import ms, process_seconds, row, seconds
from tests.benchmarks.driving import frame, open_window, waits

SIZE = 20_000
body = re.findall(r"/\*[0-9a-f]{4}\*/(.*\n.*\n)", (RESOURCES / "listings/gemm_swizzled.sm_90.sass").read_text())
body = [each for each in body if not re.search("BRA|EXIT|NOP", each)]
text = "code for sm_90\n" + "".join(f"/*{16 * at:04x}*/{body[at % len(body)]}" for at in range(SIZE))


with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "long.sass")
    path.write_text(text)
    reading, command = seconds(partial(mmaviz.read_sass, text)), process_seconds(["-m", "mmaviz", "sass", str(path)])
    row(f"A listing of {SIZE:,} instructions: `read_sass`; `mmaviz sass`", f"{ms(reading)}; {ms(command)}")

    window = open_window()
    figures = "; ".join(map(ms, waits(window, partial(window.documents.open, path))))
    row("The same in the window: opening; longest wait meanwhile", figures, "limits: 1 s; 100 ms")

    bar, lines = window.listing.pane.verticalScrollBar(), window.session.run.listing.listing.instructions
    places = np.random.default_rng(0).integers(SIZE, size=200).tolist()
    frames = [frame(bar.setValue, each) for each in places]
    jumps = [frame(window.listing.go, lines[each]) for each in places[:50]]
    figures = f"{ms(np.percentile(frames, 95))}; {ms(np.median(jumps))}, {ms(max(jumps))}"
    row("Scrolling it (95th percentile); going to a line (median, worst)", figures, "limits: 8 ms; 100 ms")
