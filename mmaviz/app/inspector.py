"""Says all that is known of what is under the pointer, or selected, or else of the step."""

import re
from html import escape

from PySide6.QtCore import QMimeData, QTimer
from PySide6.QtWidgets import QTextBrowser

from mmaviz.analysis.selection import find_selection
from mmaviz.app.session import Session
from mmaviz.figure.theme import Theme, css
from mmaviz.machine.trace import ListingStep, Step
from mmaviz.render.fonts import MONO
lazy from mmaviz.analysis.details import Details, selection_details, step_details
lazy from mmaviz.analysis.listing.details import line_details

_HINT = "Point at a cell, a lane, a register or a bank. Click to keep it selected."
_LAG_MS = 25
_BREAK = "\u200b"


def _breakable(text: str) -> str:
    """As HTML. A metric's or an instruction's name is wider than the panel, and Qt would break it at any letter."""
    return escape(re.sub(r"[\w.:]{24,}", lambda name: re.sub(r"_+|\.(?=\D)", rf"\g<0>{_BREAK}", name[0]), text))


class Inspector(QTextBrowser):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._shown: tuple[Step, str | None, Theme] | None = None
        self.pending = QTimer(self, singleShot=True, interval=_LAG_MS)
        self.pending.timeout.connect(self._write)
        self.setMinimumHeight(40)
        self.setAccessibleName("Inspector")
        self.document().setDocumentMargin(0)

    def createMimeDataFromSelection(self) -> QMimeData:
        """A copied name must work in the profiler."""
        copied = super().createMimeDataFromSelection()
        text = copied.text().replace(_BREAK, "")
        copied.clear()
        copied.setText(text)
        return copied

    def refresh(self, hover: str | None, theme: Theme) -> None:
        """A moment later, so that the picture never waits for its text."""
        if self._shown != (key := (self.session.step, hover or self.session.view.select, theme)):
            self._shown = key
            if not self.pending.isActive():
                self.pending.start()

    def _details(self, text: str | None) -> Details:
        session = self.session
        selection, shown = find_selection(text, session.trace), session.run.shown
        if shown and (not selection or isinstance(session.step, ListingStep)):
            return line_details(shown, selection.elements if selection else None)
        if not selection:
            details = step_details(session.trace, session.index)
            return Details(details.heading, details.rows, (_HINT, *details.notes))
        details = selection_details(session.trace, session.index, selection)
        if (other := session.run.other) and (there := find_selection(text, other.trace)):
            beside = selection_details(other.trace, session.run.counterpart(session.index), there)
            rows_there = [row for row in beside.rows if row not in details.rows]
            return Details(details.heading, [*details.rows, ("", ""), ("at right", beside.heading), *rows_there])
        return details

    def _write(self) -> None:
        if self._shown is None:
            return
        details, muted = self._details(self._shown[1]), css(self._shown[2].muted)
        rows = "".join(
            f'<tr><td style="color:{muted}; white-space:pre">{escape(key)}  </td>'
            f"<td style=\"font-family:'{MONO}'\">{_breakable(value)}</td></tr>"
            for key, value in details.rows
        )
        notes = "".join(
            f'<p style="color:{muted}; font-size:11px; margin:6px 0">{_breakable(note)}</p>' for note in details.notes
        )
        self.setHtml(
            f"<p style=\"font-family:'{MONO}'; font-size:{15 if len(details.heading) < 26 else 12}px; "
            f'margin-bottom:4px">{_breakable(details.heading)}</p>'
            f'<table cellspacing="0" cellpadding="1" style="font-size:12px">{rows}</table>{notes}'
        )
