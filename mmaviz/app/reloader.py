"""Shows the scene's file again when it changes on disk."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject

from mmaviz.app.background import Background
from mmaviz.app.file_watch import FileWatch
from mmaviz.app.session import Session
from mmaviz.errors import Error
from mmaviz.scene.kept import stamp
from mmaviz.scene.opening import Opened, open_file


class Reloader(QObject):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self._complaint: str | None = None
        self.watch, self.loading = FileWatch(self), Background(self)
        self.watch.changed.connect(self._load)
        session.changed.connect(self._follow)
        self._follow()

    def reload(self) -> None:
        """Even over unsaved edits, which Undo brings back."""
        self._load(asked=True)

    def _follow(self) -> None:
        opened = self.session.opened
        if (paths := [opened.path] if opened.path else []) != list(self.watch.stamps):
            self.loading.drop()
            self.watch.follow({path: stamp(path) if _holds(path, opened.original) else None for path in paths})

    def _load(self, asked: bool = False) -> None:
        if path := self.session.opened.path:
            self.loading.start(lambda _: open_file(path, wait=False), partial(self._show, path, asked), self._complain)

    def _show(self, path: Path, asked: bool, opened: Opened) -> None:
        session = self.session
        if opened.document == session.saved and not asked:
            session.keep_text(opened.original)
            if session.problem and session.problem == self._complaint:
                session.look()
        elif session.unsaved and not asked:
            self._complain(
                f"{path.name} changed on disk, and you have unsaved edits. F5 loads the file; Save replaces it."
            )
        else:
            session.reload(opened)

    def _complain(self, complaint: str | Error) -> None:
        self._complaint = str(complaint)
        self.session.refuse(self._complaint)


def _holds(path: Path, content: bytes | None) -> bool:
    try:
        return content is not None and path.stat().st_size == len(content) and path.read_bytes() == content
    except OSError:
        return False
