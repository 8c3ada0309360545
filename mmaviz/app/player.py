"""Moves the view through time: plays, steps by beat and seeks."""

from math import ceil, floor

from PySide6.QtCore import QElapsedTimer, QObject, Qt, QTimer, Signal

from mmaviz.app.session import Session
from mmaviz.figure.frame import beat_seconds
from mmaviz.figure.page import step_caption
from mmaviz.machine.trace import Trace
from mmaviz.scene.schema import View

SPEEDS = (0.25, 0.5, 1.0, 2.0, 4.0)


class Player(QObject):
    toggled = Signal()
    finished = Signal()
    """A shot has played its step."""
    overrun = Signal(int)
    """The direction, when asked to go past the steps of a kernel's moment, or of a listing's line."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.speed = 1.0
        self._clock = QElapsedTimer()
        self._timer = QTimer(self, interval=16, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._playing: Trace | None = None
        self._shot: View | None = None

    def beats(self, index: int) -> int:
        return len(self.session.story(index).captions)

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    @property
    def time(self) -> float:
        """Within the step on view. A step at rest is at its end."""
        end, time = self.beats(self.session.index), self.session.view.time
        return end if time is None else min(time, end)

    @property
    def caption(self) -> str:
        session, view = self.session, self.session.view
        text = view.caption or step_caption(session.run, session.index, view.time, session.story(session.index))
        return " ".join(text.split())

    def play_step(self) -> None:
        """From the start of the step up to the time on view."""
        shot = self.session.view
        self.session.look(time=0.0)
        self._start(shot)

    def toggle(self) -> None:
        if self.playing:
            self.pause()
            return
        if self.time >= self.beats(self.session.index):
            self.session.look(time=0.0)
        self._start(None)

    def _start(self, shot: View | None) -> None:
        self._playing, self._shot = self.session.trace, shot
        self._clock.start()
        self._timer.start()
        self.toggled.emit()

    def pause(self) -> None:
        if self.playing:
            self._timer.stop()
            self.toggled.emit()

    def seek(self, index: int, time: float | None) -> None:
        self.pause()
        if self.session.document.is_of_code and index:
            self.overrun.emit(1 if index > 0 else -1)
            return
        self.session.look(step=min(max(index, 0), len(self.session.trace.steps) - 1) + 1, time=time)

    def forward(self) -> None:
        """Each beat in turn, then the step at rest, then the next step."""
        index = self.session.index
        if self.time < self.beats(index):
            self.seek(index, floor(self.time) + 1.0)
        elif self.session.view.time is not None:
            self.seek(index, None)
        elif index + 1 < len(self.session.trace.steps) or self.session.document.is_of_code:
            self.seek(index + 1, 1.0)

    def back(self) -> None:
        index = self.session.index
        if self.session.view.time is None:
            self.seek(index, float(self.beats(index)))
        elif self.time > 1 or not index:
            self.seek(index, max(0.0, ceil(self.time) - 1.0))
        else:
            self.seek(index - 1, None)

    def _tick(self) -> None:
        if self.session.trace is not self._playing:
            self.pause()
            return
        index, beats = self.session.index, self.beats(self.session.index)
        seconds_a_beat = beat_seconds(beats) / self.speed
        time = self.time + min(self._clock.restart(), 100) / 1000 / seconds_a_beat
        if self._shot and time >= min(beats, beats if self._shot.time is None else self._shot.time):
            self.session.look(time=self._shot.time)
            self.finished.emit()
            self.pause()
        elif time < beats:
            self.session.look(time=round(time, 3))
        elif index + 1 < len(self.session.trace.steps):
            self.session.look(step=index + 2, time=0.0)
        else:
            self.seek(index, None)
