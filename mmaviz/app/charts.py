"""Holds a pyqtgraph chart. pyqtgraph is slow to import, so it loads in slices once the window is up."""

import gc
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from PySide6 import QtCore, QtGui, QtWidgets
from PySide6.QtCore import QEvent, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget
lazy import pyqtgraph

from mmaviz.app import style
from mmaviz.app.guard import guarded
from mmaviz.figure.theme import Theme
from mmaviz.render.fonts import qt_font


def _load_in_slices() -> Iterator[bool]:
    """Not in a thread: pyqtgraph touches every Qt class, and PySide's lazy set-up of a class is not thread-safe."""
    for module in (QtCore, QtGui, QtWidgets):
        for name in dir(module):
            getattr(module, name)
        yield True
    for name in ("pydoc", "multiprocessing.connection", "xml.etree.ElementTree", "subprocess"):  # a third of its time
        import_module(name)
    yield True
    import_module("pyqtgraph")
    gc.freeze()  # a full collection would otherwise walk all these modules, and stall the window for 100 ms
    yield True


_loading = _load_in_slices()


@guarded
class Chart(QWidget):
    """A subclass fills `plot` in `populate` and shows its data in `redraw`."""

    pointed = Signal(object)
    clicked = Signal(object)
    """Both carry the text of a selection, or None."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.heading = style.label(title, bold=True)
        self.plot: Any = None
        self._shown: tuple[Any, ...] | None = None
        self.setMinimumHeight(90)
        self.setMaximumHeight(150)
        self._layout = style.boxed(self, self.heading, margins=(0, 0, 0, 0), vertical=True, spacing=2)
        self._layout.setAlignment(self.heading, Qt.AlignmentFlag.AlignTop)
        self._waiting = QTimer(self, interval=60)
        self._waiting.timeout.connect(self._create)

    def request_redraw(self, *shown: object) -> None:
        """If `shown` is new, and a moment later, so that the picture never waits for a chart."""
        if shown != self._shown:
            self._shown = shown
            self._waiting.start()

    def _create(self) -> None:
        if next(_loading, False):
            return
        self._waiting.stop()
        if self.plot is None:
            self._build()
        self.redraw()

    def _build(self) -> None:
        self.plot = pyqtgraph.PlotWidget(enableMenu=False)
        self.plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot.setMouseEnabled(False, False)
        self.plot.hideButtons()
        self._layout.addWidget(self.plot, 1)
        self.populate(pyqtgraph)
        to_data = self.plot.getViewBox().mapSceneToView
        self.plot.scene().sigMouseMoved.connect(lambda at: self.pointed.emit(self.selection_at(to_data(at))))
        self.plot.scene().sigMouseClicked.connect(
            lambda event: self.clicked.emit(self.selection_at(to_data(event.scenePos())))
        )

    def sizeHint(self) -> QtCore.QSize:
        return QtCore.QSize(200, 150 if self.window().height() > 800 else 110)

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(None)

    def selection_at(self, at: QPointF) -> str | None:
        raise NotImplementedError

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
