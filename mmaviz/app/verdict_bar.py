"""The sentence above the picture: the verdict with its fixes, or why the last request was refused."""

from collections.abc import Callable
from functools import partial
from html import escape

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QLabel, QLineEdit, QMenu, QPlainTextEdit, QSizePolicy, QWidget

from mmaviz.analysis.fixes import WRITER_TOO, Fix, Ranking, describe_mode, has_conflicts
from mmaviz.analysis.verdict import Verdict
from mmaviz.app import style
from mmaviz.app.background import Background
from mmaviz.app.guard import guarded
from mmaviz.app.search import SearchBox
from mmaviz.app.session import Session
from mmaviz.figure.run_verdict import run_verdict
from mmaviz.figure.theme import Theme, blend, css
from mmaviz.machine.trace import MoveStep, MultiplyStep, Step
from mmaviz.scene.build import Run
from mmaviz.scene.edits import with_fix_compared
from mmaviz.scene.schema import Document
from mmaviz.words import count
lazy from mmaviz.scene.fixing import scene_fixes
lazy from mmaviz.scene.remedies import with_remedy

_LOWEST, _TALLEST = 44, 84
_PAUSE_MS = 60
"""Of quiet before a search for fixes starts, so that it takes no time from typing."""
_FIX_BUTTONS = 410
"""The width kept for them, since they arrive after the sentence."""


@guarded
class VerdictBar(QWidget):
    applied = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._shown: object = None
        self._said: tuple[Verdict, Theme] | None = None
        self._ranking = Ranking()
        self._on_buttons: list[Fix] = []
        self._background = 0
        self.finder = Background(self)
        self.text = QLabel(wordWrap=True)
        self.text.setTextFormat(Qt.TextFormat.RichText)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.fix_buttons = [style.button("Fix") for _ in range(2)]
        for at, button in enumerate(self.fix_buttons):
            button.setObjectName("fix")
            button.clicked.connect(partial(self._press, at))
        self.remedy_buttons = [style.button("Correct") for _ in range(2)]
        for at, button in enumerate(self.remedy_buttons):
            button.setObjectName("fix")
            button.clicked.connect(partial(self._remedy, at))
        self.more = style.button("More fixes", "The whole ranking: fewest wavefronts first, then least memory")
        self.more.clicked.connect(self._list_fixes)
        self._row = style.boxed(
            self, self.text, 1, *self.remedy_buttons, *self.fix_buttons, self.more, margins=(12, 2, 8, 2)
        )
        self.setFixedHeight(_LOWEST)

    def refresh(self, theme: Theme) -> None:
        session, step = self.session, self.session.step
        if self._shown == (key := (step, session.problem, theme)):
            return
        self._shown = key
        said = Verdict("bad", "", "") if session.problem else run_verdict(session.run, session.index)
        self._said = said, theme
        for at, button in enumerate(self.remedy_buttons):
            button.setVisible(at < len(said.remedies))
        for button, remedy in zip(self.remedy_buttons, said.remedies, strict=False):
            button.setText(remedy.title)
            change = f"The index becomes {remedy.index}." if remedy.index else f"Changes step {remedy.step + 1}."
            style.described(button, remedy.title, change)
        self.finder.drop()
        if not session.problem and (search := _search_for(session.document, session.run, step)):
            self.finder.start(lambda _: search(), self._offer, after_ms=_PAUSE_MS)
        self._background = (
            theme.chrome if said.tone == "plain" else int(blend(theme.tone(said.tone), theme.paper, 0.92))
        )
        self._offer(Ranking())
        self._fit(self.height() if self._is_typing() else _LOWEST)
        self.update()

    def _offer(self, ranking: Ranking) -> None:
        """The best swizzle and the best padding get a button each."""
        self._ranking = ranking
        kinds = [bool(fix.padding) for fix in ranking.fixes]
        self._on_buttons = [ranking.fixes[kinds.index(kind)] for kind in dict.fromkeys(kinds)]
        for at, button in enumerate(self.fix_buttons):
            button.setVisible(at < len(self._on_buttons))
        for button, fix in zip(self.fix_buttons, self._on_buttons, strict=False):
            button.setText(fix.title)
            cost = f"Tile {fix.tile.name} then takes {count(fix.wavefronts, 'wavefront')} in all"
            style.described(button, fix.title, f"{cost}; {describe_mode(fix.mode)}. {WRITER_TOO}")
        self.more.setVisible(len(ranking.fixes) > len(self._on_buttons))
        self._write()
        if ranking.note:
            self._fit(self.height())

    def _write(self) -> None:
        if self._said is None:
            return
        said, theme = self._said
        if self.session.problem:
            html = f'<span style="color:{css(theme.bad)}">{escape(self.session.problem)}</span>'
        else:
            color, step = css(theme.tone(said.tone)), self.session.step
            hint = "Click a cell of A to move its non-zeros." * bool(isinstance(step, MultiplyStep) and step.logical)
            html = (
                f'<span style="font-size:14px"><b style="color:{color}">{escape(said.headline)}</b>'
                f"&nbsp; {escape(said.detail)}</span><br>"
                f'<span style="font-size:11px"><b>{escape(self._ranking.note or hint)}</b> '
                f'<span style="color:{css(theme.muted)}">{escape(said.evidence)}</span></span>'
            )
        self.text.setText(html)
        self.text.setToolTip(html)

    def _is_typing(self) -> bool:
        field = self.window().focusWidget()
        return isinstance(field, QLineEdit | QPlainTextEdit) and not isinstance(field, SearchBox)

    def _fit(self, least: int) -> None:
        """Grows rather than cut a verdict off. It does not shrink under typing, so that the picture holds still."""
        if not self.session.problem:
            buttons = sum(each.sizeHint().width() + 8 for each in self.remedy_buttons if not each.isHidden())
            room = self.width() - 20 - buttons - _FIX_BUTTONS * bool(self.finder.job or self._on_buttons)
            self.setFixedHeight(min(max(least, self.text.heightForWidth(max(room, 100)) + 6), _TALLEST))

    def showEvent(self, event: QShowEvent) -> None:
        self._fit(_LOWEST)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._fit(_LOWEST)
            self._row.invalidate()  # a change of height within a resize is otherwise not laid out

    def _list_fixes(self) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for fix in self._ranking.fixes:
            text = f"{fix.title}\t{count(fix.wavefronts, 'wavefront')} in all · {describe_mode(fix.mode)}"
            menu.addAction(text).triggered.connect(lambda _=False, fix=fix: self._apply(fix))
        corner = self.more.mapToGlobal(self.more.rect().bottomRight())
        menu.popup(corner - QPoint(menu.sizeHint().width(), 0))

    def _press(self, at: int) -> None:
        if at < len(self._on_buttons):
            self._apply(self._on_buttons[at])

    def _remedy(self, at: int) -> None:
        for remedy in self._said[0].remedies[at : at + 1] if self._said else ():
            self.session.edit(remedy.title, with_remedy(self.session.document, self.session.run, remedy))

    def _apply(self, fix: Fix) -> None:
        if fix not in self._ranking.fixes:
            return
        if self.session.run.kernel:
            self.session.restyle(fix.title, fix=self._ranking.fixes.index(fix) + 1, time=None)
        else:
            self.session.edit(fix.title, with_fix_compared(self.session.document, self.session.run, fix))
        self.applied.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(self._background))
            painter.drawRoundedRect(self.rect(), 7, 7)


def _search_for(document: Document, run: Run, step: Step) -> Callable[[], Ranking] | None:
    """None where there is nothing to fix, or a fix is on view."""
    if run.kernel and run.moment:
        is_slow = run.moment.said.tone == "bad" and not (run.moment.fix or run.moment.findings)
        return partial(run.kernel.fixes, run.moment) if is_slow else None
    if not isinstance(step, MoveStep) or run.other or not has_conflicts(step):
        return None

    def search() -> Ranking:
        return scene_fixes(document, run, step.tile)

    return search
