"""What can be undone: an edit of the scene, and a change to another."""

from typing import TYPE_CHECKING

from PySide6.QtGui import QUndoCommand

from mmaviz.scene.build import Run
from mmaviz.scene.opening import Opened
from mmaviz.scene.schema import Document

if TYPE_CHECKING:
    from mmaviz.app.session import Session


class Swap(QUndoCommand):
    def __init__(self, session: Session, what: str, other: tuple[Opened, Document]) -> None:
        super().__init__(what)
        self.session, self.other = session, other

    def redo(self) -> None:
        self.other = self.session.swap(*self.other)

    def undo(self) -> None:
        self.redo()


class Edit(QUndoCommand):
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
        if isinstance(other, Edit) and other.text() == self.text():
            self.after = other.after
            return True
        return False
