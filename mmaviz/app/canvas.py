"""The picture, under the pointer and the keyboard."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QNativeGestureEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from mmaviz.analysis.selection import find_selection
from mmaviz.app.guard import guarded
from mmaviz.app.session import Session
from mmaviz.app.viewport import Viewport
from mmaviz.figure.draw import Camera, moving_shapes
from mmaviz.figure.frame import Animation
from mmaviz.figure.grid import Grid
from mmaviz.figure.highlight import Highlight, highlight
from mmaviz.figure.shapes import Outlines
from mmaviz.figure.sheet import Sheet
from mmaviz.figure.sides import side_sheet
from mmaviz.figure.story import story
from mmaviz.figure.theme import Theme
from mmaviz.machine.trace import MultiplyStep
from mmaviz.render import fonts, raster
from mmaviz.render.layers import Layers
from mmaviz.scene.edits import with_nonzero_toggled

_SMALLEST_GOOD_SCALE = 0.73
_ARROWS = {Qt.Key.Key_Left: (0, -1), Qt.Key.Key_Right: (0, 1), Qt.Key.Key_Up: (-1, 0), Qt.Key.Key_Down: (1, 0)}
_NEXT_GRID = {Qt.Key.Key_BracketLeft: -1, Qt.Key.Key_BracketRight: 1}
_WIDER = {Qt.Key.Key_L: "lane", Qt.Key.Key_R: "register", Qt.Key.Key_B: "bank", Qt.Key.Key_W: "wavefront"}


@guarded
class Canvas(QWidget):
    hovered = Signal()
    edit_requested = Signal()
    painted = Signal()

    def __init__(self, session: Session, theme: Theme, side: int = 0) -> None:
        """`side` 1 shows what the scene is compared with."""
        super().__init__()
        self.session, self.theme, self.side = session, theme, side
        self.hover: str | None = None
        self.viewport = Viewport()
        self._animation: Animation | None = None
        self._composed_for: object = None
        self._form: object = None
        self._layers: Layers | None = None
        self._highlight: tuple[object, Highlight | None] = None, None
        self._cursor = 0, 0, 0
        self._pressed_at: QPointF | None = None
        self._dragged = self._keyboard_focus = False
        self._idle = QTimer(self, singleShot=True)
        self._idle.timeout.connect(self._prepare_layer)
        self.setAccessibleName("Picture")
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(320, 200)

    @property
    def animation(self) -> Animation:
        session, view = self.session, self.session.view
        width = round(self.width() / _SMALLEST_GOOD_SCALE, -1)
        room = width, min(max(round(self.height() * (760 if session.run.other else 1400) / self.width(), -1), 620), 820)
        key = (
            session.run,
            view.step,
            view.color,
            view.label,
            view.panels,
            view.operand,
            view.explain and (view.select or "first"),
            self.theme,
            room,
        )
        if self._animation is None or key != self._composed_for:
            if self._animation is None or self._form != (session.step.form, view.explain):
                self.viewport, self._cursor, self._form = Viewport(), (0, 0, 0), (session.step.form, view.explain)
            sheet = side_sheet(session.run, view, self.side, self.theme, fonts.measure, room)
            self._animation, self._composed_for = Animation(sheet, story(sheet.step, sheet.trace)), key
        return self._animation

    @property
    def sheet(self) -> Sheet:
        return self.animation.sheet

    @property
    def camera(self) -> Camera:
        sheet = self.sheet
        return self.viewport.camera(sheet, self.width(), self.height(), self.devicePixelRatioF())

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        at = about or QPointF(self.rect().center())
        self._look_through(self.viewport.zoomed(self.sheet, self.camera, factor, at.x(), at.y()))

    def fit(self) -> None:
        self._look_through(Viewport())

    def set_hover(self, selection: str | None) -> None:
        if selection != self.hover:
            self.hover = selection
            self.update()
            self.hovered.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        animation, camera = self.animation, self.camera
        sheet = animation.sheet
        if self._layers is None or (self._layers.sheet, self._layers.camera) != (sheet, camera):
            self._layers = Layers(sheet, camera)
            self._idle.start(60)
        if self._highlight[0] != (key := (sheet, self.hover or self.session.view.select)):
            selection = find_selection(key[1], sheet.trace)
            self._highlight = key, highlight(sheet, selection) if selection else None
        frame = animation.frame(self.session.view.time, self._highlight[1])
        shapes = list(moving_shapes(sheet, camera, frame))
        if self._keyboard_focus:
            grid, row, column = self._cursor_cell()
            shapes.append(
                Outlines(
                    camera.rects(sheet.grids[grid].rects(np.array([row]), np.array([column]))), self.theme.accent, 3
                )
            )
        with QPainter(self) as painter:
            painter.scale(1 / camera.ratio, 1 / camera.ratio)
            self._layers.paint(painter, frame)
            raster.paint(painter, shapes, camera.ratio)
        self.painted.emit()

    def _prepare_layer(self) -> None:
        if self._layers and self._layers.prepare_one():
            self._idle.start(0)

    def _look_through(self, viewport: Viewport) -> None:
        self.viewport = viewport
        self.update()

    def _pan(self, dx: float, dy: float) -> None:
        self._look_through(self.viewport.moved(self.sheet, self.camera, dx, dy))

    def _point(self, event: QMouseEvent) -> tuple[float, float]:
        return self.camera.to_sheet(event.position().x(), event.position().y())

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
        if not (30 < x < self.width() - 30 and 30 < y < self.height() - 30):
            self._pan(self.width() / 2 - x, self.height() / 2 - y)

    def _select(self, selection: str | None) -> None:
        self._keyboard_focus, self.hover = True, None
        self._choose(selection)
