"""Work off the UI thread."""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Lock, Thread
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from mmaviz.errors import Error

_POLL_MS = 8
_SWITCH_SECONDS = 0.0005
"""Every call into Qt gives the interpreter up, and would wait 5 ms to get it back."""


class Job(Thread):
    """Its thread touches no Qt object."""

    _lock, _running, _before = Lock(), 0, (True, 0.005)

    def __init__(self, work: Callable[[Job], object]) -> None:
        super().__init__(daemon=True)
        self.cancelled = Event()
        self.progress: tuple[int, ...] = ()
        self.outcome: object = None
        """What the work returned or raised."""
        self._work = work

    def report(self, *progress: int) -> None:
        self.progress = progress
        if self.cancelled.is_set():
            raise Error("Cancelled.")

    def run(self) -> None:
        with self._beside_qt():
            try:
                self.outcome = self._work(self)
            except Exception as error:
                self.outcome = error

    @staticmethod
    @contextmanager
    def _beside_qt() -> Iterator[None]:
        with Job._lock:
            if not Job._running:
                Job._before = gc.isenabled(), sys.getswitchinterval()
                gc.disable()  # a collection that began in this thread would destroy Qt objects in it
                sys.setswitchinterval(_SWITCH_SECONDS)
            Job._running += 1
        yield
        with Job._lock:
            Job._running -= 1
            if not Job._running:
                sys.setswitchinterval(Job._before[1])
                if Job._before[0]:
                    gc.enable()


class Background(QObject):
    """Runs one job at a time, and answers only the latest, on the UI thread."""

    changed = Signal()
    """A job began, went on or ended."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.job: Job | None = None
        self._running: Job | None = None
        self._answers: tuple[Callable[[Any], None], Callable[[Error], None] | None] | None = None
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._advance)

    def start[Result](
        self,
        work: Callable[[Job], Result],
        then: Callable[[Result], None],
        failed: Callable[[Error], None] | None = None,
        after_ms: int = 0,
    ) -> None:
        self.drop()
        self.job, self._answers = Job(work), (then, failed)
        self._timer.start(after_ms)
        self.changed.emit()

    def drop(self) -> None:
        if self.job:
            self.job.cancelled.set()
        self.job = self._answers = None

    def _advance(self) -> None:
        if self._running and not self._running.is_alive():
            ended, self._running = self._running, None
            if ended is self.job and (answers := self._answers):
                self.job = self._answers = None
                _answer(ended.outcome, *answers)
        elif self.job and not self._running:
            self._running = self.job
            self.job.start()
        if (self.job or self._running) and not self._timer.isActive():
            self._timer.start(_POLL_MS)
        self.changed.emit()


def _answer(outcome: object, then: Callable[[object], None], failed: Callable[[Error], None] | None) -> None:
    if not isinstance(outcome, Exception):
        then(outcome)
    elif failed and isinstance(outcome, Error):
        failed(outcome)
    else:
        raise outcome
