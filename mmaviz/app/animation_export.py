"""Exports an animation a little at a time, behind a progress dialog with Cancel."""

from contextlib import closing
from pathlib import Path

from PySide6.QtCore import QElapsedTimer, Qt, QTimer
from PySide6.QtWidgets import QLabel, QProgressBar, QProgressDialog, QWidget

from mmaviz.render.animation import Work, animation_work
from mmaviz.render.options import Options
from mmaviz.scene.build import Run
from mmaviz.scene.schema import Document

_NOTCHES = 1000
_SLICE_MS = 10


def run_with_progress(parent: QWidget, document: Document, run: Run, path: Path, options: Options) -> bool:
    """Returns whether the file was written, once it is or the user has cancelled. A failure is raised."""
    dialog = _Progress(parent, f"Writing {path.name}…", work := animation_work(document, run, path, options))
    with closing(work):
        dialog.exec()
        dialog.timer.stop()
    dialog.deleteLater()
    if dialog.failure:
        raise dialog.failure
    return dialog.written


class _Progress(QProgressDialog):
    def __init__(self, parent: QWidget, text: str, work: Work) -> None:
        super().__init__("", "Cancel", 0, _NOTCHES, parent)
        self.setWindowTitle("Export animation")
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
