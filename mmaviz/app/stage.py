"""The full-screen view: title, picture and caption, driven by the arrow keys."""

from collections.abc import Callable
from typing import cast

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QKeyEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from mmaviz.app import style
from mmaviz.app.canvases import Canvases
from mmaviz.app.guard import guarded
from mmaviz.app.tour import Tour
from mmaviz.figure.theme import Theme

_Key = Qt.Key


@guarded
class Stage(QWidget):
    def __init__(self, parent: QWidget, tour: Tour, theme: Theme) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.tour, self.session, self.theme = tour, tour.session, theme
        self._bad = f"color: #{theme.bad:06x}"
        self.setObjectName("page")
        self.setWindowTitle("mmaviz")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setGeometry(parent.screen().geometry())
        size = max(18, self.height() // 40)
        self.title, self.counter = style.label(size=size + 4, bold=True), style.label(name="note", size=size - 4)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.caption = style.label(size=size)
        self.caption.setWordWrap(True)
        self.caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
        # Two lines, so that the picture does not jump from one caption to the next.
        self.caption.setMinimumHeight(2 * self.caption.fontMetrics().lineSpacing())
        self.canvases = Canvases(self.session, theme, callout_size=size - 2)
        for canvas in self.canvases.both:
            canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        heading = style.strip("", self.title, 1, self.counter)
        style.boxed(self, heading, self.canvases, 1, self.caption, margins=(28, 16, 28, 12), vertical=True)
        self.session.changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        session, shots = self.session, len(self.session.document.shots)
        at, total = (session.shot, shots) if shots else (session.index, len(session.trace.steps))
        self.title.setText(session.document.title or session.step.form.short_name)
        self.counter.setText(f"{at + 1} / {total}")
        self.caption.setText(session.problem or self.tour.player.caption)
        if (look := self._bad if session.problem else "") != self.caption.styleSheet():
            self.caption.setStyleSheet(look)
        self.canvases.refresh(self.theme)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        tour, shots = self.tour, len(self.session.document.shots)
        actions: dict[tuple[int, ...], Callable[[], object]] = {
            (_Key.Key_Right, _Key.Key_Down, _Key.Key_PageDown, _Key.Key_N): lambda: tour.move(1),
            (_Key.Key_Left, _Key.Key_Up, _Key.Key_PageUp, _Key.Key_P): lambda: tour.move(-1),
            (_Key.Key_Home,): lambda: tour.show(0) if shots else tour.move(-self.session.index),
            (_Key.Key_End,): lambda: tour.show(shots - 1) if shots else tour.move(len(self.session.trace.steps)),
            (_Key.Key_Space,): tour.toggle,
            (_Key.Key_Escape, _Key.Key_F11): self.close,
        }
        next((action for keys, action in actions.items() if event.key() in keys), event.ignore)()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.tour.stop()
        cast(QWidget, self.parentWidget()).activateWindow()
