"""The wavefronts of a tile's accesses at each pitch."""

from typing import Any

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor

from mmaviz.analysis.fix_search import pitch_sweep
from mmaviz.analysis.fixes import accesses_of
from mmaviz.app.charts import Chart
from mmaviz.figure.theme import Theme
from mmaviz.machine.trace import Trace
from mmaviz.render.fonts import qt_font


class PitchChart(Chart):
    _shown: tuple[Trace, Trace, str, Theme] | None

    def __init__(self) -> None:
        super().__init__("Wavefronts by pitch")
        self.setMinimumHeight(100)
        self.setMaximumHeight(170)
        self.setToolTip(
            "All the tile's accesses with no swizzle, at each pitch in elements. The dashed line is the ideal."
        )

    def show_fix(self, before: Trace, after: Trace, tile: str, theme: Theme) -> None:
        self.setVisible(before.tiles[tile].layout.pitch is not None)
        self.request_redraw(before, after, tile, theme)

    def populate(self, pyqtgraph: Any) -> None:
        self.ideal = pyqtgraph.InfiniteLine(angle=0)
        self.curve = pyqtgraph.PlotDataItem(symbol="o", symbolSize=5, symbolPen=None, antialias=True)
        self.marks = pyqtgraph.ScatterPlotItem(size=10, pen=None, symbol="d")
        self.names = [pyqtgraph.TextItem(anchor=(-0.1, down)) for down in (0.5, 0.15)]
        for name in self.names:
            name.setFont(qt_font(10, False, False))
        for item in (self.ideal, self.curve, self.marks, *self.names):
            self.plot.addItem(item)

    def redraw(self) -> None:
        if self._shown is None:
            return
        before, after, name, theme = self._shown
        accesses = accesses_of(before, before.tiles[name])
        if not (sweep := pitch_sweep(before.tiles[name], accesses)):
            self.hide()
            return
        self.dress(theme)
        pitches, costs = [fix.layout.pitch or 0 for fix in sweep], [fix.wavefronts for fix in sweep]
        self.curve.setData(pitches, costs, pen=QColor(theme.muted), symbolBrush=QColor(theme.muted))
        points = [
            (
                each.tiles[name].layout.pitch or 0,
                sum(access.wavefronts for access in accesses_of(each, each.tiles[name])),
            )
            for each in (before, after)
        ]
        colors = [QColor(theme.bad), QColor(theme.tone("good"))]
        self.marks.setData(pos=points, brush=colors)
        for item, text, point, color in zip(self.names, ("before", "after"), points, colors, strict=True):
            item.setText(text, color)
            item.setPos(*point)
        ideal, top = sum(access.ideal for access in accesses), max(*costs, points[0][1])
        self.ideal.setPos(ideal)
        self.ideal.setPen(QColor(theme.ink), style=Qt.PenStyle.DashLine)
        self.plot.getAxis("left").setTicks([[(level, str(level)) for level in {ideal, top}]])
        self.plot.getAxis("bottom").setTicks([[(each, str(each)) for each in pitches[:: max(1, len(pitches) // 4)]]])
        margin = (pitches[-1] - pitches[0]) * 0.08
        self.plot.setRange(
            xRange=(pitches[0] - margin, pitches[-1] + margin), yRange=(ideal - 0.5 * top, top * 1.22), padding=0
        )

    def selection_at(self, at: QPointF) -> str | None:
        return None
