"""The picture, under the pointer and the keyboard."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QWheelEvent,
)

from mmaviz.analysis.selection import find_selection
from mmaviz.app.guard import guarded
from mmaviz.app.picture import Picture
from mmaviz.app.session import Session
from mmaviz.figure.draw import Camera
from mmaviz.figure.grid import Grid
from mmaviz.figure.shapes import Outlines, Shape
from mmaviz.figure.theme import Theme
from mmaviz.machine.trace import MultiplyStep
from mmaviz.scene.edits import with_nonzero_toggled

_ARROWS = {Qt.Key.Key_Left: (0, -1), Qt.Key.Key_Right: (0, 1), Qt.Key.Key_Up: (-1, 0), Qt.Key.Key_Down: (1, 0)}
_NEXT_GRID = {Qt.Key.Key_BracketLeft: -1, Qt.Key.Key_BracketRight: 1}
_WIDER = {Qt.Key.Key_L: "lane", Qt.Key.Key_R: "register", Qt.Key.Key_B: "bank", Qt.Key.Key_W: "wavefront"}


@guarded
class Canvas(Picture):
    edit_requested = Signal()

    def __init__(self, session: Session, theme: Theme, side: int = 0, callout_size: int = 14) -> None:
        self._cursor = 0, 0, 0
        self._pressed_at: QPointF | None = None
        self._dragged = self._keyboard_focus = False
        super().__init__(session, theme, side, callout_size)
        self.restarted.connect(lambda: setattr(self, "_cursor", (0, 0, 0)))
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def marks(self, camera: Camera) -> list[Shape]:
        if not (self._keyboard_focus and self.sheet.grids):
            return []
        grid, row, column = self._cursor_cell()
        cell = self.sheet.grids[grid].rects(np.array([row]), np.array([column]))
        return [Outlines(camera.rects(cell), self.theme.accent, 3)]

    def _point(self, event: QMouseEvent) -> tuple[float, float]:
        camera, at = self.camera, event.position()
        return camera.to_sheet(at.x(), at.y()) if at.y() < camera.height or not self.band else (-np.inf, -np.inf)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at, self._dragged, self._keyboard_focus = event.position(), False, False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed_at is None:
            self.set_hover(self.sheet.selection_at(*self._point(event)))
        elif self._dragged or (event.position() - self._pressed_at).manhattanLength() > 4:
            shift, self._pressed_at, self._dragged = event.position() - self._pressed_at, event.position(), True
            self._pan(shift.x(), shift.y())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        clicked = self._pressed_at is not None and not self._dragged and event.button() == Qt.MouseButton.LeftButton
        self._pressed_at = None
        if clicked:
            if cell := self.sheet.cell_at(*self._point(event)):
                self._cursor = self.sheet.grids.index(cell[0]), cell[1], cell[2]
            self._choose(self.sheet.selection_at(*self._point(event)))
            if cell:
                self._toggle(*cell)

    def _choose(self, selection: str | None) -> None:
        """The saved selection must be one that the scene's own side has."""
        self.session.look(select=selection if find_selection(selection, self.session.trace) else None)

    def _toggle(self, grid: Grid, row: int, column: int) -> bool:
        """Where the cell is of a sparse A with its zeros, move a non-zero."""
        session, step = self.session, self.sheet.step
        if (
            self.side
            or grid.place != "tile a"
            or not isinstance(step, MultiplyStep)
            or not step.logical
            or session.view.operand
        ):
            return False
        element = int(grid.cells[row, column]["element"])
        return session.edit("non-zeros", with_nonzero_toggled(session.document, session.run, session.index, element))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.sheet.cell_at(*self._point(event)):
            self._choose(self.sheet.selection_at(*self._point(event)))
            self.edit_requested.emit()
        else:
            self.fit()

    def leaveEvent(self, event: QEvent) -> None:
        self.set_hover(None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(2 ** (event.angleDelta().y() / 360), event.position())

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.zoom_by(1 + event.value(), event.position())
            return True
        return super().event(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._keyboard_focus = event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        self.update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._keyboard_focus = False
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self.sheet.grids:
            super().keyPressEvent(event)
            return
        key, (grid, row, column) = Qt.Key(event.key()), self._cursor_cell()
        if key in _ARROWS and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._pan(-80 * _ARROWS[key][1], -80 * _ARROWS[key][0])
        elif key in _ARROWS:
            self._move_cursor(grid, row + _ARROWS[key][0], column + _ARROWS[key][1])
        elif key in _NEXT_GRID:
            self._move_cursor(grid + _NEXT_GRID[key], 0, 0)
        elif key in _WIDER:
            self._select(self.sheet.selection_of(self.sheet.grids[grid], row, column, _WIDER[key]))
        elif key == Qt.Key.Key_X:
            self._toggle(self.sheet.grids[grid], row, column)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.edit_requested.emit()
        else:
            super().keyPressEvent(event)

    def _cursor_cell(self) -> tuple[int, int, int]:
        grid = self._cursor[0] % len(self.sheet.grids)
        rows, columns = self.sheet.grids[grid].cells.shape
        return grid, min(max(self._cursor[1], 0), rows - 1), min(max(self._cursor[2], 0), columns - 1)

    def _move_cursor(self, grid: int, row: int, column: int) -> None:
        self._cursor = grid, row, column
        self._cursor = grid, row, column = self._cursor_cell()
        own = self.sheet.grids[grid]
        self._select(self.sheet.selection_of(own, row, column))
        x, y = self.camera.points(np.array([own.columns.centers[column], own.rows.centers[row]]))
        height = self.camera.height
        if not (30 < x < self.width() - 30 and 30 < y < height - 30):
            self._pan(self.width() / 2 - x, height / 2 - y)

    def _select(self, selection: str | None) -> None:
        self._keyboard_focus, self.hover = True, None
        self._choose(selection)
