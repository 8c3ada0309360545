"""Holds a pyqtgraph chart. pyqtgraph is slow to import, so it loads in the background once the window is up."""

from importlib import import_module
from threading import Thread
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from mmaviz.app import style
from mmaviz.figure.theme import Theme
from mmaviz.render.fonts import qt_font

_import = Thread(target=import_module, args=("pyqtgraph",))


class Chart(QWidget):
    """A subclass fills `plot` in `populate` and shows its data in `redraw`."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.heading = style.label(title, bold=True)
        self.plot: Any = None
        self._layout = style.boxed(self, self.heading, margins=(0, 0, 0, 0), vertical=True, spacing=2)
        self._layout.setAlignment(self.heading, Qt.AlignmentFlag.AlignTop)
        self._waiting = QTimer(self, interval=40)
        self._waiting.timeout.connect(self._create)

    def load(self) -> None:
        if self.plot is None:
            self._waiting.start()

    def _create(self) -> None:
        if _import.ident is None:
            _import.start()
        if _import.is_alive():
            return
        import pyqtgraph

        self._waiting.stop()
        self.plot = pyqtgraph.PlotWidget(enableMenu=False)
        self.plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot.setMouseEnabled(False, False)
        self.plot.hideButtons()
        self._layout.addWidget(self.plot, 1)
        self.populate(pyqtgraph)
        self.redraw()

    def dress(self, theme: Theme) -> None:
        self.plot.setBackground(QColor(theme.paper))
        for side in ("left", "bottom"):
            axis = self.plot.getAxis(side)
            axis.setPen(QColor(theme.border))
            axis.setTextPen(QColor(theme.muted))
            axis.setTickFont(qt_font(10, False, True))

    def populate(self, pyqtgraph: Any) -> None:
        raise NotImplementedError

    def redraw(self) -> None:
        raise NotImplementedError
