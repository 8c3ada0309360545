"""Runs the search for fixes off the UI thread."""

import gc
from collections.abc import Callable
from functools import partial
from threading import Thread

from PySide6.QtCore import QObject, QTimer, Signal

from mmaviz.analysis.fixes import Ranking
from mmaviz.machine.trace import Tile
from mmaviz.scene.build import Run
from mmaviz.scene.schema import Document

_PAUSE, _POLL = 60, 10
"""Milliseconds: of quiet before a search starts, so that it takes no time from typing; between looks for its end."""


class _Search(Thread):
    """Holds no Qt object, and calls none."""

    def __init__(self, work: Callable[[], Ranking]) -> None:
        super().__init__(daemon=True)
        self.work = work
        self.outcome: Ranking | Exception = Ranking()

    def run(self) -> None:
        # A collection that began in this thread would destroy Qt objects in it.
        collecting = gc.isenabled()
        gc.disable()
        try:
            self.outcome = self.work()
        except Exception as error:
            self.outcome = error
        finally:
            if collecting:
                gc.enable()


class FixFinder(QObject):
    """One search at a time. Only the latest request is answered."""

    found = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._wanted: tuple[Document, Run, Tile] | None = None
        self._running: tuple[_Search, object] | None = None
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._advance)

    @property
    def busy(self) -> bool:
        return self._wanted is not None

    def request(self, wanted: tuple[Document, Run, Tile] | None) -> None:
        self._wanted = wanted
        if wanted:
            self._timer.start(_PAUSE)

    def _advance(self) -> None:
        if self._running and not self._running[0].is_alive():
            (search, asked), self._running = self._running, None
            if asked is self._wanted:
                self._wanted = None
                if isinstance(search.outcome, Exception):
                    raise search.outcome
                self.found.emit(search.outcome)
        if self._wanted is None:
            return
        if self._running is None:
            from mmaviz.scene.fixing import scene_fixes

            self._running = _Search(partial(scene_fixes, *self._wanted)), self._wanted
            self._running[0].start()
        self._timer.start(_POLL)
