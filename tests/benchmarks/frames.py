"""From an input event to the flushed frame, in the whole window at 1600×1000."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from mmaviz.app.window import Window
from mmaviz.scene.opening import open_target
from tests.benchmarks import ms, row, seconds

TARGETS = (
    "start",
    "rows-128",
    "m16n8k16",
    "mma.m16n8k256.b1",
    "wgmma.m64n256k16",
    "tcgen05.mma.m128n256k16",
    "block-tile",
)

application = QApplication([])
application.setStyle("Fusion")
window = Window(open_target("start"))
window.resize(1600, 1000)
window.show()
QTest.qWait(1500)
canvas, session = window.canvas, window.session
generator = np.random.default_rng(0)


def frame(action, *arguments):
    def run():
        action(*arguments)
        application.processEvents()

    return seconds(run)


def hover():
    grid = canvas.sheet.grids[generator.integers(len(canvas.sheet.grids))]
    point = np.array([generator.choice(grid.columns.centers), generator.choice(grid.rows.centers)])
    at, none = QPointF(*canvas.camera.points(point)), Qt.MouseButton.NoButton
    application.sendEvent(canvas, QMouseEvent(QEvent.Type.MouseMove, at, at, none, none, Qt.KeyboardModifier(0)))


def p95(times):
    return ms(np.percentile(times, 95))


for target in TARGETS:
    opening = frame(lambda name: session.open(open_target(name)), target)
    QTest.qWait(400)
    hovers = [frame(hover) for _ in range(300)]
    canvas.set_hover(None)
    moments = np.linspace(0.01, window.player.beats(0) - 0.01, 300).tolist()
    plays = [frame(window.player.seek, 0, moment) for moment in moments]
    window.player.seek(0, None)
    zooms = [frame(canvas.zoom_by, 1.1 if step < 20 else 1 / 1.1) for step in range(40)]
    row(
        f"`{target}`: hover, animation, zoom (95th percentile); opening",
        f"{p95(hovers)}, {p95(plays)}, {p95(zooms)}; {ms(opening)}",
    )

session.open(open_target("start"))
typed = [
    frame(
        window.bars.address.formula.textEdited.emit,
        window.bars.address.formula.setText(f"lane % 16 * {8 * pitch} + lane / 16 * 8") or "",
    )
    for pitch in range(2, 42)
]
row("Keystroke in the formula to verdict and picture (median)", ms(np.median(typed)))
