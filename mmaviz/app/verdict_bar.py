"""The sentence above the picture: the verdict with its fixes, or why the last request was refused."""

from functools import partial
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from mmaviz.analysis.fixes import WRITER_TOO, Fix
from mmaviz.app import style
from mmaviz.app.session import Session
from mmaviz.figure.sides import run_verdict
from mmaviz.figure.theme import Theme, blend, css
from mmaviz.scene.edits import with_fix
from mmaviz.words import count


class VerdictBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._shown: object = None
        self._fixes: tuple[Fix, ...] = ()
        self._background = 0
        self.text = QLabel(wordWrap=True)
        self.text.setTextFormat(Qt.TextFormat.RichText)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.fix_buttons = [style.button("Fix") for _ in range(2)]
        for at, button in enumerate(self.fix_buttons):
            button.setObjectName("fix")
            button.clicked.connect(partial(self._apply, at))
        style.boxed(self, self.text, 1, *self.fix_buttons, margins=(12, 2, 8, 2))
        self.setFixedHeight(44)

    def refresh(self, theme: Theme) -> None:
        session = self.session
        if self._shown == (key := (session.step, session.problem, theme)):
            return
        self._shown = key
        if session.problem:
            tone, self._fixes = "bad", ()
            html = f'<span style="color:{css(theme.bad)}">{escape(session.problem)}</span>'
        else:
            said = run_verdict(session.run, session.index)
            tone, self._fixes = said.tone, said.fixes
            note = f"{WRITER_TOO} " * bool(said.fixes) + said.evidence
            html = (
                f'<span style="font-size:14px"><b style="color:{css(theme.tone(tone))}">{escape(said.headline)}</b>'
                f"&nbsp; {escape(said.detail)}</span><br>"
                f'<span style="font-size:11px; color:{css(theme.muted)}">{escape(note)}</span>'
            )
        self.text.setText(html)
        self.text.setToolTip(html)
        self._background = theme.chrome if tone == "plain" else int(blend(theme.tone(tone), theme.paper, 0.92))
        for at, button in enumerate(self.fix_buttons):
            button.setVisible(at < len(self._fixes))
        for button, fix in zip(self.fix_buttons, self._fixes, strict=False):
            button.setText(fix.title)
            style.described(
                button,
                fix.title,
                f"Tile {fix.tile.name} then takes {count(fix.wavefronts, 'wavefront')} in all. {WRITER_TOO}",
            )
        self.update()

    def _apply(self, at: int) -> None:
        if at < len(self._fixes):
            self.session.edit(self._fixes[at].title, with_fix(self.session.document, self.session.run, self._fixes[at]))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(self._background))
            painter.drawRoundedRect(self.rect(), 7, 7)
