"""What each warp of the block executes, in the order in which mmaviz ran it."""

from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor

from mmaviz.analysis.kernel import navigation
from mmaviz.analysis.kernel.block_run import KINDS, BlockRun
from mmaviz.app.charts import Chart
from mmaviz.app.kernel.driver import Driver
from mmaviz.arrays import Array
from mmaviz.figure.theme import Theme, css

_COLUMNS, _ROW, _MOST_RULED = 2000, 8, 8
_NAMES = ("", "other", "barrier", "shuffle", "copy", "load", "store", "mma", "bank conflict")


class WarpChart(Chart):
    _shown: tuple[BlockRun, Theme] | None

    def __init__(self, driver: Driver) -> None:
        super().__init__("")
        self.driver = driver
        self.heading.setTextFormat(Qt.TextFormat.RichText)
        self.setContentsMargins(12, 0, 12, 2)
        self.setAccessibleName("Timeline of the warps")
        self.setToolTip("One row for each warp, one column for each instruction. This is an order, not a time.")
        self.clicked.connect(self._go)

    def refresh(self, theme: Theme) -> None:
        at = self.driver.session.run.moment
        self.setVisible(at is not None)
        self.setFixedHeight(104 if self.window().height() > 800 else 74)
        if at:
            self.request_redraw(at.run, theme)
            self._place_cursor()

    def populate(self, pyqtgraph: Any) -> None:
        self.image = pyqtgraph.ImageItem()
        self.line = pyqtgraph.InfiniteLine(angle=90)
        self.dot = pyqtgraph.ScatterPlotItem(size=8)
        for item in (self.image, self.line, self.dot):
            self.plot.addItem(item)
        self.plot.invertY()
        self.plot.setMouseEnabled(True, False)

    def redraw(self) -> None:
        if self._shown is None:
            return
        run, theme = self._shown
        shades = theme.shades[:, 2].tolist()
        colors = [
            theme.paper,
            theme.idle,
            theme.muted,
            shades[5],
            shades[6],
            shades[0],
            shades[4],
            shades[2],
            theme.bad,
        ]
        key = " &nbsp;".join(
            f'<span style="color:{css(color)}">■</span> {name}'
            for name, color in list(zip(_NAMES, colors, strict=True))[1:]
        )
        self.heading.setText(f'Warps &nbsp;<span style="font-weight:400; font-size:11px">{key}</span>')
        self.dress(theme)
        steps, warps = run.recording.warps.shape
        table = np.array(colors)[:, None] >> np.array([16, 8, 0]) & 255
        rows = activity(run).repeat(_ROW, axis=1)
        rows[:, _ROW - 1 :: _ROW] *= warps > _MOST_RULED
        self.image.setImage(table.astype(np.uint8)[rows], levels=(0, 255))
        self.image.setRect(QRectF(0.5, 0, steps, warps))
        self.line.setPen(QColor(theme.ink))
        self.dot.setBrush(QColor(theme.paper))
        self.dot.setPen(QColor(theme.ink))
        numbered = range(0, warps, -(-warps // max(2, (self.height() - 44) // 13)))
        self.plot.getAxis("left").setTicks([[(warp + 0.5, str(warp)) for warp in numbered]])
        self.plot.setLimits(xMin=0.5, xMax=steps + 0.5, minXRange=min(steps, 20))
        self.plot.setRange(xRange=(0.5, steps + 0.5), yRange=(0, warps), padding=0)
        self._place_cursor()

    def _place_cursor(self) -> None:
        if self.plot is not None and (at := self.driver.session.run.moment):
            self.line.setPos(at.index + 1)
            self.dot.setData([at.index + 1], [at.warp + 0.5])

    def selection_at(self, at: QPointF) -> str | None:
        return f"{max(0, round(at.x()) - 1)} {max(0, int(at.y()))}"

    def _go(self, text: str) -> None:
        step, warp = map(int, text.split())
        self.driver.go(
            lambda run, _: navigation.nearest(run, step, min(warp, run.launch.warps - 1)), "That warp executes nothing."
        )


def activity(run: BlockRun) -> Array:
    """[column, warp]: an index into the names. Where steps share a column, the most telling shows."""
    table = np.where(run.conflicts > 0, len(KINDS) + 1, run.kinds[:, None] + 1) * run.recording.warps
    starts = np.linspace(0, len(table), min(len(table), _COLUMNS), endpoint=False).astype(int)
    return np.asarray(np.maximum.reduceat(table, starts))
