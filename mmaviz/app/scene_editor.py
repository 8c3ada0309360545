"""The scene as text, beside the picture. It runs as it is typed."""

import re
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QEvent, QSignalBlocker, QTimer
from PySide6.QtGui import QColor, QTextCursor, QTextFormat
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from mmaviz.app import style
from mmaviz.app.guard import guarded
from mmaviz.app.session import Session
from mmaviz.app.unsaved import Draft
from mmaviz.errors import Error
from mmaviz.figure.theme import Theme, blend
from mmaviz.render.fonts import qt_font
from mmaviz.scene.build import build
from mmaviz.scene.chains import NEXT_STEPS, with_next_step
from mmaviz.scene.edits import with_steps_written
from mmaviz.scene.paths import found_from
from mmaviz.scene.schema import Document, View
from mmaviz.scene.storage import parse_scene, scene_text

_PAUSE_MS = 300
_NAME = Path("The scene")


@guarded
class _Text(QPlainTextEdit):
    def event(self, event: QEvent) -> bool:
        return not style.is_for_the_menu(event) and super().event(event)


class SceneEditor(QWidget):
    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__()
        self.session, self.theme = session, theme
        self._shown: Document | None = None
        """Without its view, which goes on changing under the same text."""
        self._view = View()
        """The one in the text."""
        self._drafted: Draft | None = None
        self.text = _Text(tabChangesFocus=True)
        self.text.setObjectName("code")
        self.text.setFont(qt_font(12, False, True))
        self.text.setAccessibleName("The scene as text")
        self.add = style.choice("Add a step after the last", {title: title for title in NEXT_STEPS})
        self.add.setPlaceholderText("Add a step…")
        self.add.setCurrentIndex(-1)
        self.close_button = style.button("Hide", "Hide the text (Ctrl+U)")
        note = style.label('It runs as you type. Registers go in any order: a: ["fa[1]", "fa[0]"]', "note", 11)
        note.setWordWrap(True)
        tools = style.strip("", self.add, 1, self.close_button, spacing=5)
        style.boxed(self, self.text, 1, note, tools, margins=(12, 4, 4, 6), vertical=True, spacing=5)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self.apply)
        self.text.textChanged.connect(self._pause.start)
        self.add.activated.connect(self._add_step)
        session.settling.connect(self._settle)

    @property
    def _folder(self) -> Path:
        return (self.session.opened.path or Path()).parent

    def refresh(self, theme: Theme) -> None:
        self.theme, session = theme, self.session
        document = replace(session.document, view=View())
        if document != self._shown or (self._drafted and not session.last_draft):
            self._shown, self._view = document, session.saved.view if session.opened.original else View()
            if draft := session.draft:
                self._set_text(draft.text, draft.fault)
                QTimer.singleShot(0, self, lambda: session.refuse(draft.fault))  # not from within the change
            else:
                written = replace(with_steps_written(document, session.run), view=self._view)
                self._write(written, session.opened.original)
        self._drafted = session.last_draft

    def _settle(self) -> None:
        if self._pause.isActive():
            self.apply()

    def apply(self) -> None:
        self._pause.stop()
        session, content = self.session, self.text.toPlainText().encode(errors="replace")
        try:
            file = parse_scene(content, _NAME)
            document = found_from(file.document, self._folder)
            is_new_view = document.view != self._view
            with file.naming_lines():
                build(document if is_new_view else replace(document, view=View()), wait=False)
        except Error as error:
            self._mark(str(error))
            session.last_draft = Draft(replace(session.document, view=View()), self.text.toPlainText(), str(error))
            session.refuse(str(error))
            return
        self._mark("")
        session.last_draft = self._drafted = None
        self._shown, self._view = replace(document, view=View()), document.view
        session.keep_text(content)
        session.edit("scene's text", document if is_new_view else replace(document, view=session.view), typing=True)

    def _add_step(self) -> None:
        title, content = self.add.currentData(), self.text.toPlainText().encode(errors="replace")
        self.add.setCurrentIndex(-1)
        self._settle()
        with self.session.refusing():
            self._write(with_next_step(parse_scene(content, _NAME).document, self.session.trace, title), content)
            self.apply()
            if not self.session.problem:
                self.session.look(step=len(self.session.trace.steps), time=None)
        self.text.moveCursor(QTextCursor.MoveOperation.End)
        self.text.setFocus()

    def _write(self, document: Document, original: bytes | None) -> None:
        self._set_text(scene_text(document, self._folder, original).decode().rstrip())

    def _set_text(self, text: str, fault: str = "") -> None:
        self._pause.stop()
        position = self.text.verticalScrollBar().value()
        with QSignalBlocker(self.text):
            self.text.setPlainText(text)
        self.text.verticalScrollBar().setValue(position)
        self._mark(fault)

    def _mark(self, fault: str) -> None:
        marks = []
        if line := re.search(r", line (\d+):", fault):
            marks.append(mark := QTextEdit.ExtraSelection())
            mark.cursor = QTextCursor(self.text.document().findBlockByNumber(int(line[1]) - 1))
            mark.format.setBackground(QColor(int(blend(self.theme.bad, self.theme.paper, 0.85))))
            mark.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
        self.text.setExtraSelections(marks)
