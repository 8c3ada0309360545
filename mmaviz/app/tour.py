"""Goes from shot to shot, by request or by the clock, and edits the list of shots."""

from PySide6.QtCore import QObject, QTimer, Signal

from mmaviz.app.player import Player
from mmaviz.errors import Error
from mmaviz.scene.schema import View
from mmaviz.scene.tour import hold_seconds, with_shots


class Tour(QObject):
    toggled = Signal()

    def __init__(self, player: Player) -> None:
        super().__init__(player)
        self.player, self.session = player, player.session
        self.playing = False
        self._hold = QTimer(self, singleShot=True)
        self._hold.timeout.connect(self._go_on)
        self._resting: View | None = None
        player.toggled.connect(self._player_toggled)
        player.finished.connect(self._rest)

    def move(self, by: int) -> None:
        """A scene without shots is gone through by its steps."""
        if not self.session.document.shots:
            self.player.seek(self.session.index + by, None)
        elif 0 <= self.session.shot + by < len(self.session.document.shots):
            self.show(self.session.shot + by)

    def show(self, index: int) -> None:
        self.stop()
        self._enter(index)

    def toggle(self) -> None:
        """Play through, from the shot on view; from the last, start again."""
        shots = self.session.document.shots
        if not shots:
            self.player.toggle()
        elif self.playing:
            self.stop()
        else:
            self.stop()
            self.playing = True
            self._enter(self.session.shot if self.session.shot + 1 < len(shots) else 0)
            self.toggled.emit()

    def stop(self) -> None:
        self.playing = False
        self._hold.stop()
        self.player.pause()
        self.toggled.emit()

    def add(self, view: View) -> None:
        at = self.session.shot + 1 if self.session.document.shots else 0
        self._edit("new shot", at, at, view)

    def update(self, view: View) -> None:
        self._edit("shot", self.session.shot, self.session.shot + 1, view)

    def remove(self) -> None:
        if self.session.document.shots:
            self._edit("removal of a shot", self.session.shot, self.session.shot + 1)

    def shift(self, by: int) -> None:
        """The shot on view changes places with its neighbour."""
        shots, to = self.session.document.shots, self.session.shot + by
        if 0 <= to < len(shots):
            first = min(self.session.shot, to)
            self._edit("order of the shots", first, first + 2, shots[first + 1], shots[first])
            self.session.show_shot(to)

    def _edit(self, what: str, start: int, stop: int, *views: View) -> None:
        self.stop()
        try:
            document = with_shots(self.session.document, start, stop, *views)
        except Error as error:
            self.session.refuse(str(error))
            return
        self.session.rewrite(what, document)
        if document.shots:
            self.session.show_shot(min(start, len(document.shots) - 1))

    def _enter(self, index: int) -> None:
        self.session.show_shot(index)
        if self.session.view.play:
            self.player.play_step()
        else:
            self._rest()

    def _player_toggled(self) -> None:
        """Pausing or seeking by hand takes over from the tour."""
        if self.playing and not self.player.playing and not self._hold.isActive():
            self.stop()

    def _rest(self) -> None:
        if self.playing:
            self._resting = self.session.view
            self._hold.start(round(1000 * hold_seconds(self._resting) / self.player.speed))

    def _go_on(self) -> None:
        if self.session.view == self._resting and self.session.shot + 1 < len(self.session.document.shots):
            self._enter(self.session.shot + 1)
        else:
            self.stop()
