"""Tells when files change, at no cost while they do not."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import cast

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal
from PySide6.QtGui import QGuiApplication

from mmaviz.scene.kept import stamp

_SETTLE_MS = 100


class FileWatch(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.stamps: dict[Path, object] = {}
        self._notices = QFileSystemWatcher(self)
        self._soon = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._soon.timeout.connect(self.check)
        # A network drive sends no notice of another machine's writes.
        returned = cast(QGuiApplication, QGuiApplication.instance()).focusWindowChanged
        for signal in (self._notices.fileChanged, self._notices.directoryChanged, returned):
            signal.connect(self._check_soon)

    def follow(self, stamps: Mapping[Path, object]) -> None:
        """From those stamps on, which may be out of date already."""
        self.stamps = dict(stamps)
        self._check_soon()

    def check(self) -> None:
        """A file that is away for a moment, as when an editor saves, has not changed yet."""
        self._subscribe()
        news = {path: now for path, was in self.stamps.items() if (now := stamp(path)) not in (None, was)}
        if news:
            self.stamps |= news
            self.changed.emit()

    def _check_soon(self) -> None:
        if not self._soon.isActive():
            self._soon.start()

    def _subscribe(self) -> None:
        """Afresh, and to folders too: an editor replaces the file, and a build may replace its folder."""
        if old := self._notices.files() + self._notices.directories():
            self._notices.removePaths(old)
        files = {Path(name(path)) for path in self.stamps for name in (os.path.abspath, os.path.realpath)}
        folders = {next(filter(os.path.isdir, each.parents), each) for each in files}
        if paths := [str(each) for each in files | folders if os.path.exists(each)]:
            self._notices.addPaths(paths)
