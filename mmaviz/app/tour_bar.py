"""The controls beside the timeline of a scene that has shots."""

from collections.abc import Callable

from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from mmaviz.app import style
from mmaviz.app.tour import Tour


class TourBar(QWidget):
    def __init__(
        self, tour: Tour, add: Callable[[], None], edit: Callable[[], None], present: Callable[[], None]
    ) -> None:
        super().__init__()
        self.tour = tour
        self.counter = style.choice("Shot", {})
        self.counter.activated.connect(tour.show)
        self.previous = _button("‹", "Previous shot (P)", lambda: tour.move(-1))
        self.next = _button("›", "Next shot (N)", lambda: tour.move(1))
        self.play = _button("Play tour", "Play through the shots, or stop (Shift+Space)", tour.toggle)
        self.play.setMinimumWidth(84)
        edits, menu = (
            style.button("Edit shots", "Type this shot's words, add a shot, move it or remove it"),
            QMenu(self),
        )
        menu.addAction("Caption and call-outs…\tF2", edit)
        menu.addAction("Add as shot\tCtrl+T", add)
        menu.addAction("Remove shot\tCtrl+Shift+T", tour.remove)
        menu.addAction("Move shot earlier\tCtrl+Shift+P", lambda: tour.shift(-1))
        menu.addAction("Move shot later\tCtrl+Shift+N", lambda: tour.shift(1))
        edits.setMenu(menu)
        style.boxed(
            self,
            self.previous,
            self.counter,
            self.next,
            self.play,
            _button("Full screen", "Present the tour; Esc returns (F11)", present),
            edits,
            margins=(12, 0, 0, 0),
            spacing=5,
        )
        tour.session.changed.connect(self.refresh)
        tour.toggled.connect(self.refresh)

    def refresh(self) -> None:
        shot, total = self.tour.session.shot, len(self.tour.session.document.shots)
        self.setVisible(total > 0)
        if self.counter.count() != total:
            self.counter.clear()
            self.counter.addItems([f"Shot {at + 1} of {total}" for at in range(total)])
        self.counter.setCurrentIndex(shot)
        self.previous.setEnabled(shot > 0)
        self.next.setEnabled(shot + 1 < total)
        self.play.setText("Stop" if self.tour.playing else "Play tour")


def _button(text: str, help_text: str, run: Callable[[], None]) -> QPushButton:
    button = style.button(text, help_text)
    style.described(button, help_text)
    button.clicked.connect(lambda: run())
    return button
