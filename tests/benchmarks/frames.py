"""From an input event to the flushed frame."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent

from tests.benchmarks import ms, row
from tests.benchmarks.driving import application, frame, open_window, wait, waits

TARGETS = (
    "start",
    "rows-128",
    "m16n8k16",
    "mma.m16n8k256.b1",
    "wgmma.m64n256k16",
    "tcgen05.mma.m128n256k16",
    "block-tile",
)
generator = np.random.default_rng(0)


def hover(canvas):
    grid = canvas.sheet.grids[generator.integers(len(canvas.sheet.grids))]
    point = np.array([generator.choice(grid.columns.centers), generator.choice(grid.rows.centers)])
    at, none = QPointF(*canvas.camera.points(point)), Qt.MouseButton.NoButton
    return QMouseEvent(QEvent.Type.MouseMove, at, at, none, none, Qt.KeyboardModifier(0))


def p95(times):
    return ms(np.percentile(times, 95))


def frames_of(window, name, target, repeats=300):
    canvas, player = window.canvas, window.player
    opener = window.requests.ask if isinstance(target, str) else window.documents.open
    _, opening = waits(window, lambda: opener(target))
    assert not window.session.problem, window.session.problem
    hovers = []
    for _ in range(repeats):
        hovers.append(frame(application.sendEvent, canvas, hover(canvas)))
        window.side.inspector.pending.stop()  # its text follows in a turn of its own
    canvas.set_hover(None)
    wait(0.1)
    moments = np.linspace(0.01, player.beats(0) - 0.01, repeats).tolist()
    plays = [frame(player.seek, 0, moment) for moment in moments]
    player.seek(0, None)
    zooms = [frame(canvas.zoom_by, 1.1 if step < 20 else 1 / 1.1) for step in range(40)]
    row(f"{name}: hover, animation, zoom; opening", f"{p95(hovers)}, {p95(plays)}, {p95(zooms)}; {ms(opening)}")


if __name__ == "__main__":
    window = open_window()
    unchanged = [frame(window.canvas.update) for _ in range(300)]
    row("Repainting a picture that has not changed", p95(unchanged), "the floor of any frame")
    for target in TARGETS:
        frames_of(window, f"`{target}`", target)
    window.requests.ask("start")
    field = window.bars.address.formula
    field.setFocus()
    typed = []
    for pitch in range(2, 42):
        wait(0.15)
        field.selectAll()
        typed.append(frame(field.insert, f"lane % 16 * {8 * pitch} + lane / 16 * 8"))
    row("Keystroke in the formula to verdict and picture (median)", ms(np.median(typed)), "limit: 16 ms")
