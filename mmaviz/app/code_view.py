"""A read-only text with numbered lines. Only the lines in sight are drawn, however long the text is."""

from collections.abc import Callable, Mapping, Sequence

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetricsF, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from mmaviz.app import style
from mmaviz.app.guard import guarded
from mmaviz.figure.theme import Theme, blend
from mmaviz.render.fonts import qt_font

LINE_HEIGHT = 16
_LONGEST = 400


@guarded
class CodeView(QAbstractScrollArea):
    """Lines count from 1."""

    chosen = Signal(int)

    def __init__(self, name: str, help_text: str, theme: Theme) -> None:
        super().__init__()
        self.theme = theme
        self.lines: Sequence[str] = ()
        self.current = self.cursor_line = 0
        self.is_related: Callable[[int], bool] = lambda line: False
        self.marks: Mapping[int, int] = {}
        """The colour of a bar beside a line."""
        self._font = qt_font(11, False, True)
        self._advance = QFontMetricsF(self._font).horizontalAdvance("0")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setMinimumHeight(3 * LINE_HEIGHT)
        style.described(self, name, help_text)

    @property
    def _rows(self) -> int:
        return max(1, self.viewport().height() // LINE_HEIGHT)

    @property
    def _gutter(self) -> float:
        return (len(self.number(len(self.lines))) + 2) * self._advance

    def number(self, line: int) -> str:
        """What the gutter says."""
        return str(line)

    def show_text(self, lines: Sequence[str]) -> None:
        if lines is not self.lines:
            self.lines = lines
            self._set_ranges()

    def show_line(self, line: int) -> None:
        self.current = self.cursor_line = line
        self._reveal()

    def _skip_indent(self) -> None:
        """Where the line on view would not fit with it. No line in sight loses its start."""
        text = "".join(self.lines[self.cursor_line - 1 : self.cursor_line])[:_LONGEST].expandtabs(2).rstrip()
        excess = len(text) - int((self.viewport().width() - self._gutter) / self._advance)
        top = self.verticalScrollBar().value()
        seen = [line[:_LONGEST].expandtabs(2) for line in self.lines[top : top + self._rows + 1] if line.strip()]
        indent = min((len(line) - len(line.lstrip()) for line in seen), default=0)
        self.horizontalScrollBar().setValue(max(0, min(excess, indent)))

    def _reveal(self) -> None:
        bar = self.verticalScrollBar()
        if self.cursor_line and not bar.value() < self.cursor_line - 1 < bar.value() + self._rows - 1:
            bar.setValue(self.cursor_line - 1 - self._rows // 2)
        self._skip_indent()
        self.viewport().update()

    def _set_ranges(self) -> None:
        self.verticalScrollBar().setRange(0, max(0, len(self.lines) - self._rows))
        self.verticalScrollBar().setPageStep(self._rows)
        widest = min(_LONGEST, max(map(len, self.lines[:500]), default=0))
        self.horizontalScrollBar().setRange(0, max(0, widest + 12 - int(self.viewport().width() / self._advance)))
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._set_ranges()
        self.verticalScrollBar().setValue(self.cursor_line - 1 - self._rows // 2)
        self._skip_indent()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, first, width = self.theme, self.verticalScrollBar().value(), self.viewport().width()
        gutter = self._gutter
        left, shown = self.horizontalScrollBar().value(), int(width / self._advance)
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), QColor(theme.paper))
            painter.setFont(self._font)
            for row, text in enumerate(self.lines[first : first + self._rows + 1]):
                line, top = first + row + 1, row * LINE_HEIGHT
                if line == self.current or self.is_related(line):
                    strength = 0.8 if line == self.current else 0.94
                    painter.fillRect(
                        QRectF(0, top, width, LINE_HEIGHT), QColor(int(blend(theme.accent, theme.paper, strength)))
                    )
                if line in self.marks:
                    painter.fillRect(QRectF(0, top, 3, LINE_HEIGHT), QColor(self.marks[line]))
                if line == self.cursor_line != self.current and self.hasFocus():
                    painter.setPen(QColor(theme.accent))
                    painter.drawRect(QRectF(0, top, width - 1, LINE_HEIGHT - 1))
                text = text[:_LONGEST].replace(" \t", " ").expandtabs(2)
                code = len(text.partition("//")[0]) * (not text.lstrip().startswith(".loc"))
                painter.setPen(QColor(self.marks.get(line, theme.muted)))
                number = self.number(line)
                painter.drawText(QPointF(gutter - (len(number) + 1) * self._advance, top + 12), number)
                for color, start, end in ((theme.ink, left, code), (theme.muted, max(left, code), len(text))):
                    painter.setPen(QColor(color))
                    painter.drawText(
                        QPointF(gutter + (start - left) * self._advance, top + 12),
                        text[start : min(end, left + shown)],
                    )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        line = self.verticalScrollBar().value() + int(event.position().y() // LINE_HEIGHT) + 1
        if line <= len(self.lines):
            self.cursor_line = line
            self.chosen.emit(line)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.cursor_line = min(
                max(1, self.cursor_line + (1 if event.key() == Qt.Key.Key_Down else -1)), len(self.lines)
            )
            self._reveal()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.chosen.emit(self.cursor_line)
        else:
            super().keyPressEvent(event)
