"""Exports a little at a time; if that takes long, behind a progress dialog with Cancel."""

from contextlib import closing
from pathlib import Path
from typing import cast

from PySide6.QtCore import QElapsedTimer, QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QLabel, QProgressBar, QProgressDialog, QWidget

from mmaviz.app.background import Job
from mmaviz.files import write_atomically
from mmaviz.render.animation import ANIMATIONS, Work, animation_work
from mmaviz.render.export import still_files
from mmaviz.render.options import Options
from mmaviz.scene.build import Run
from mmaviz.scene.schema import Document

_NOTCHES = 1000
_SLICE_MS = 10
_UNSEEN_MS = 250


def run_with_progress(parent: QWidget, document: Document, run: Run, path: Path, options: Options) -> bool:
    """Returns whether the file was written, once it is or the user has cancelled. A failure is raised."""
    is_still = path.suffix[1:].lower() not in ANIMATIONS
    work = (_still_work if is_still else animation_work)(document, run, path, options)
    dialog, unseen = _Progress(parent, f"Writing {path.name}…", work), QEventLoop()
    dialog.finished.connect(unseen.quit)
    QTimer.singleShot(_UNSEEN_MS, unseen, unseen.quit)
    with closing(work):
        if is_still:  # usually done before a dialog could be read
            unseen.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        if dialog.timer.isActive():
            dialog.exec()
        dialog.timer.stop()
    dialog.deleteLater()
    if dialog.failure:
        raise dialog.failure
    return dialog.written


def _still_work(document: Document, run: Run, path: Path, options: Options) -> Work:
    contents: dict[Path, bytes] = {}
    for each, encode in still_files(document, run, path, options):
        job = Job(lambda _: encode())  # noqa: B023, since it is waited for
        job.start()
        while job.is_alive():
            yield len(contents) / (len(contents) + 1)
            job.join(0.002)
        if not isinstance(job.outcome, bytes):
            raise cast(Exception, job.outcome)
        contents[each] = job.outcome
    for each, content in contents.items():
        write_atomically(each, content)


class _Progress(QProgressDialog):
    def __init__(self, parent: QWidget, text: str, work: Work) -> None:
        super().__init__("", "Cancel", 0, _NOTCHES, parent)
        self.setWindowTitle("Export")
        self.setLabel(QLabel(text, textFormat=Qt.TextFormat.PlainText))
        # Set through the bar, a value runs no event loop of its own, as the dialog's does.
        self._bar = QProgressBar(maximum=_NOTCHES, value=0)
        self.setBar(self._bar)
        self._work = work
        self.written = False
        self.failure: Exception | None = None
        self.timer = QTimer(self, interval=0)
        self.timer.timeout.connect(self._advance)
        self.canceled.connect(self.timer.stop)
        self.timer.start()

    def _advance(self) -> None:
        clock = QElapsedTimer()
        clock.start()
        try:
            for done in self._work:
                if clock.elapsed() >= _SLICE_MS:
                    self._bar.setValue(int(done * _NOTCHES))
                    return
            self.written = True
        except Exception as error:
            self.failure = error
        self.timer.stop()
        self.accept()
