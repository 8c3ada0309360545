"""The error of each element of D against the exact sum."""

from typing import Any

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor

from mmaviz.app.charts import Chart
from mmaviz.figure.theme import Theme
from mmaviz.machine.trace import MultiplyStep
lazy from mmaviz.analysis.outcomes import errors

_ABOVE = 0xD9730D
"""Not red, which means lost bits in the picture beside it."""


class ErrorChart(Chart):
    _shown: tuple[MultiplyStep, Theme] | None

    def __init__(self) -> None:
        super().__init__("Error over D")
        self.setToolTip(
            "Each result less the exact sum, in units in the last place: blue is below it and orange above."
        )

    def show_step(self, step: MultiplyStep | None, theme: Theme) -> None:
        self.setVisible(step is not None)
        if step is not None:
            self.request_redraw(step, theme)

    def populate(self, pyqtgraph: Any) -> None:
        self.image = pyqtgraph.ImageItem(axisOrder="row-major")
        self._color_map = pyqtgraph.ColorMap
        self.plot.addItem(self.image)
        self.plot.invertY()

    def redraw(self) -> None:
        if self._shown is None:
            return
        step, theme = self._shown
        self.dress(theme)
        error = np.nan_to_num(errors(step), nan=0, posinf=0, neginf=0)
        worst = float(np.abs(error).max())
        self.heading.setText(
            f"Error over {step.result.name}: "
            + (f"up to {worst:,.{3 if worst < 999 else 6}g} ulp" if worst else "none")
        )
        # A few results that cancel have huge relative errors, which would leave the rest blank.
        reach = max(1.0, float(np.percentile(np.abs(error), 90)))
        self.image.setImage(error, levels=(-reach, reach))
        self.image.setColorMap(
            self._color_map([0, 0.5, 1], [QColor(each) for each in (theme.accent, theme.empty, _ABOVE)])
        )
        for side, size in zip(("left", "bottom"), error.shape, strict=True):
            self.plot.getAxis(side).setTicks([[(at + 0.5, str(at)) for at in range(0, size, max(1, size // 4))]])
        self.plot.setRange(xRange=(0, error.shape[1]), yRange=(0, len(error)), padding=0.03)

    def selection_at(self, at: QPointF) -> str | None:
        if self._shown is None:
            return None
        result = self._shown[0].result
        inside = 0 <= at.y() < result.shape[0] and 0 <= at.x() < result.shape[1]
        return f"{result.name}[{int(at.y())}, {int(at.x())}]" if inside else None
