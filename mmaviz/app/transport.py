"""The caption, the play buttons and the timeline."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPixmap, QPolygonF
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from mmaviz.app import style
from mmaviz.app.guard import guarded
from mmaviz.app.player import SPEEDS, Player
from mmaviz.arrays import Array
from mmaviz.figure.theme import Theme, blend
from mmaviz.render.fonts import qt_font

_BAR, _RIGHT, _LEFT = ((0, 0), (2, 0), (2, 10), (0, 10)), ((0, 0), (8, 5), (0, 10)), ((8, 0), (0, 5), (8, 10))
_NARROW = 70
_SYMBOLS = {
    "start": ((-1, _BAR), (1, ((5, 0), (0, 5), (5, 10))), (6, ((5, 0), (0, 5), (5, 10)))),
    "back": ((0, _LEFT), (9, _BAR)),
    "play": ((2, _RIGHT),),
    "pause": ((1, _BAR), (2, _BAR), (6, _BAR), (7, _BAR)),
    "forward": ((-1, _BAR), (2, _RIGHT)),
}


def _icon(name: str, color: int) -> QIcon:
    pixmap = QPixmap(56, 56)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(color))
        for shift, corners in _SYMBOLS[name]:
            painter.drawPolygon(QPolygonF([QPointF(4 * (x + shift + 2), 4 * (y + 2)) for x, y in corners]))
    return QIcon(pixmap)


@guarded
class Timeline(QWidget):
    """A segment for each step. Drag to scrub; a click on another step shows it at rest."""

    def __init__(self, player: Player, theme: Theme) -> None:
        super().__init__()
        self.player, self.theme = player, theme
        self._shown: object = None
        self.setFixedHeight(30)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        style.described(self, "Timeline", "Click a step to see it; drag to scrub")

    def edges(self) -> Array:
        return np.linspace(0, self.width(), len(self.player.session.trace.steps) + 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        session, theme, edges = self.player.session, self.theme, self.edges()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(qt_font(12, False, True))
            first, last = np.searchsorted(edges, (event.rect().left(), event.rect().right()), "right").tolist()
            for index in range(max(0, first - 1), min(last, len(edges) - 1)):
                box = QRectF(edges[index] + 0.5, 0.5, max(1, edges[index + 1] - edges[index] - 5), self.height() - 1)
                current = index == session.index
                painter.setBrush(QColor(theme.paper))
                painter.setPen(
                    QColor(theme.ink if current and self.hasFocus() else theme.accent if current else theme.border)
                )
                painter.drawRoundedRect(box, 5, 5)
                if current:
                    self._progress(painter, box)
                painter.setPen(QColor(theme.ink if current else theme.muted))
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, self._name(index, painter, int(box.width())))

    def _name(self, index: int, painter: QPainter, width: int) -> str:
        """In a narrow box, the number alone."""
        session, metrics, number = self.player.session, painter.fontMetrics(), str(index + 1)
        keys, name = session.run.expanded.steps[index], session.trace.steps[index].form.short_name
        if width < _NARROW:
            return number * (metrics.horizontalAdvance(number) < width)
        text = f"{number}  k step {keys.k or 0}" if keys.warps else f"{number}  {name}  {keys.tile or ''}".strip()
        return metrics.elidedText(
            name if session.document.is_of_code else text, Qt.TextElideMode.ElideRight, width - 10
        )

    def refresh(self) -> None:
        """While only time passes, only the step on view is painted again."""
        session = self.player.session
        if self._shown == (key := (session.run, session.index, self.theme)):
            left, right = self.edges()[session.index : session.index + 2].tolist()
            self.update(int(left), 0, int(right - left) + 1, self.height())
        else:
            self._shown = key
            self.update()

    def _progress(self, painter: QPainter, box: QRectF) -> None:
        beats = self.player.beats(self.player.session.index)
        inner = box.adjusted(1.5, 1.5, -1.5, -1.5)
        done = inner.width() * self.player.time / beats
        painter.fillRect(
            QRectF(inner.x(), inner.y(), done, inner.height()),
            QColor(int(blend(self.theme.accent, self.theme.paper, 0.85))),
        )
        for beat in range(1, beats):
            painter.fillRect(
                QRectF(int(inner.x() + inner.width() * beat / beats), inner.bottom() - 3, 1, 3),
                QColor(self.theme.border),
            )
        if self.player.session.view.time is not None:
            painter.fillRect(QRectF(inner.x() + done - 1, 0, 2, self.height()), QColor(self.theme.accent))

    def _place(self, event: QMouseEvent) -> tuple[int, float]:
        edges, x = self.edges(), event.position().x()
        index = min(max(int(np.searchsorted(edges, x)) - 1, 0), len(edges) - 2)
        part = min(max((x - edges[index]) / max(1, edges[index + 1] - edges[index] - 5), 0), 1)
        return index, round(float(part * self.player.beats(index)), 3)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index, time = self._place(event)
        self.player.seek(index, time if index == self.player.session.index else None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.player.seek(*self._place(event))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        moves: dict[int, Callable[[], None]] = {
            Qt.Key.Key_Left: self.player.back,
            Qt.Key.Key_Right: self.player.forward,
        }
        moves.get(event.key(), event.ignore)()


class Transport(QWidget):
    def __init__(self, player: Player, theme: Theme) -> None:
        super().__init__()
        self.player = player
        self.caption = style.label(size=14)
        self.caption.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.timeline = Timeline(player, theme)
        self.buttons: dict[str, QPushButton] = {}
        for name, help_text, action in (
            ("start", "To the start (Home)", lambda: player.seek(0, 0.0)),
            ("back", "Back one beat (,)", player.back),
            ("play", "Play or pause (Space)", player.toggle),
            ("forward", "Forward one beat (.)", player.forward),
        ):
            self.buttons[name] = QPushButton()
            style.described(self.buttons[name], help_text)
            self.buttons[name].setFixedSize(36, 30)
            self.buttons[name].clicked.connect(action)
        self.speed = style.choice("Speed", {str(speed): f"{speed:g}×" for speed in SPEEDS})
        style.choose(self.speed, "1.0")
        self.speed.currentIndexChanged.connect(lambda at: setattr(player, "speed", SPEEDS[at]))
        self.edit = style.button("Edit steps", "Show the scene as text, to add steps or change them (Ctrl+U)")
        self.row = style.strip("", *self.buttons.values(), self.timeline, 1, self.speed, self.edit, spacing=5)
        style.boxed(self, self.caption, self.row, margins=(12, 6, 12, 8), vertical=True, spacing=5)
        player.toggled.connect(lambda: self.set_theme(self.timeline.theme))
        self.set_theme(theme)

    def set_theme(self, theme: Theme) -> None:
        self.timeline.theme = theme
        for name, button in self.buttons.items():
            button.setIcon(_icon("pause" if name == "play" and self.player.playing else name, theme.ink))

    def refresh(self) -> None:
        caption = self.player.caption
        if caption != self.caption.text():
            # A derived caption keeps to one line, or the picture would jump from beat to beat.
            self.caption.setWordWrap(bool(self.player.session.view.caption))
            self.caption.setText(caption)
            self.caption.setToolTip(style.tip(caption))
        self.edit.setVisible(not self.player.session.document.is_of_code)
        self.timeline.refresh()
