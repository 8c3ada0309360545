"""The window's one state, its one change signal and its undo stack."""

from pathlib import Path
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from mmaviz.errors import Error
from mmaviz.machine.trace import Step, Trace
from mmaviz.scene.build import Run, build, check_view
from mmaviz.scene.edits import with_view
from mmaviz.scene.opening import Opened
from mmaviz.scene.schema import Document, View


class Session(QObject):
    changed = Signal()

    def __init__(self, opened: Opened) -> None:
        super().__init__()
        self.history = QUndoStack(self)
        self.history.setUndoLimit(200)
        self.opened, self._saved = opened, opened.document
        self.problem: str | None = None
        """Why the last request was refused. The state before it stays up."""

    @property
    def document(self) -> Document:
        return self.opened.document

    @property
    def run(self) -> Run:
        return self.opened.run

    @property
    def trace(self) -> Trace:
        return self.opened.run.trace

    @property
    def view(self) -> View:
        return self.opened.document.view

    @property
    def index(self) -> int:
        return self.view.step - 1

    @property
    def step(self) -> Step:
        return self.trace.steps[self.index]

    @property
    def unsaved(self) -> bool:
        """Whether closing would lose work. Looking around is not work, nor is picking an instruction."""
        now, saved = (with_view(each, step=1, time=None, select=None) for each in (self.document, self._saved))
        if self.opened.path:
            return now != saved
        bare = Document(
            format=now.format,
            instruction=now.instruction,
            block=now.block,
            arch=now.arch,
            compare=now.compare,
            layout=now.layout,
            view=now.view,
        )
        return now != bare and any(
            getattr(now, key) != getattr(saved, key)
            for key in now.__struct_fields__
            if key not in ("view", "arch", "compare")
        )

    def open(self, opened: Opened) -> None:
        self.history.clear()
        self._saved = opened.document
        self._set(opened)

    def mark_saved(self, path: Path) -> None:
        self._saved = self.document
        self._set(replace(self.opened, path=path))

    def look(self, **view: Any) -> None:
        """Move in time or select. Neither is undone."""
        self._set(replace(self.opened, document=with_view(self.document, **view)))

    def restyle(self, what: str, **view: Any) -> None:
        if (document := with_view(self.document, **view)) != self.document:
            self.history.push(_Edit(self, what, document, self.run, typing=False))

    def edit(self, what: str, document: Document, typing: bool = False) -> bool:
        """Run the changed document and show it, or say why not. Consecutive `typing` is undone as one."""
        try:
            run = build(with_view(document, step=1, select=None))
        except Error as error:
            self.refuse(str(error) if typing else f"The {what} is unchanged. {error}" if what.islower() else str(error))
            return False
        try:
            check_view(document.view, run.trace)
        except Error:
            document = with_view(document, step=min(document.view.step, len(run.trace.steps)), select=None)
        if document == self.document:
            self._set(self.opened)
        else:
            self.history.push(_Edit(self, what, with_view(document, time=None), run, typing))
        return True

    def refuse(self, problem: str) -> None:
        self.problem = problem
        self.changed.emit()

    def restore(self, document: Document, run: Run) -> None:
        self._set(replace(self.opened, document=document, run=run))

    def _set(self, opened: Opened) -> None:
        self.opened, self.problem = opened, None
        self.changed.emit()


class _Edit(QUndoCommand):
    def __init__(self, session: Session, what: str, document: Document, run: Run, typing: bool) -> None:
        super().__init__(what)
        self.session, self.typing = session, typing
        self.before, self.after = (session.document, session.run), (document, run)

    def redo(self) -> None:
        self.session.restore(*self.after)

    def undo(self) -> None:
        self.session.restore(*self.before)

    def id(self) -> int:
        return 1 if self.typing else -1

    def mergeWith(self, other: QUndoCommand, /) -> bool:
        if isinstance(other, _Edit) and other.text() == self.text():
            self.after = other.after
            return True
        return False
