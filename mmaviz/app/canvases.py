"""The scene's picture, and beside it that of what it is compared with."""

from PySide6.QtWidgets import QBoxLayout, QWidget

from mmaviz.app import style
from mmaviz.app.canvas import Canvas
from mmaviz.app.session import Session
from mmaviz.figure.theme import Theme


class Canvases(QWidget):
    def __init__(self, session: Session, theme: Theme, callout_size: int = 14) -> None:
        super().__init__()
        self.session = session
        self.own, self.other = self.both = [Canvas(session, theme, side, callout_size) for side in range(2)]
        self._row = style.boxed(self, self.own, 1, self.other, 1, margins=(0, 0, 0, 0), spacing=0)
        self.own.hovered.connect(lambda: self.other.set_hover(self.own.hover))
        self.other.hovered.connect(lambda: self.own.set_hover(self.other.hover))

    def refresh(self, theme: Theme) -> None:
        """Before a fix lies left of after."""
        run, direction = self.session.run, QBoxLayout.Direction
        self.other.setVisible(run.other is not None)
        self._row.setDirection(direction.RightToLeft if run.before else direction.LeftToRight)
        for canvas in self.both:
            canvas.theme = theme
            canvas.update()

    def forget_pointer(self) -> None:
        self.own.hover = self.other.hover = None
