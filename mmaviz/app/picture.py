"""The step on view, composed for the room that it has and painted through a camera."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import QWidget

from mmaviz.analysis.selection import find_selection
from mmaviz.app.guard import guarded
from mmaviz.app.session import Session
from mmaviz.figure.draw import Camera, moving_shapes
from mmaviz.figure.frame import Animation
from mmaviz.figure.highlight import Highlight, highlight
from mmaviz.figure.shapes import Shape
from mmaviz.figure.sheet import Sheet
from mmaviz.figure.sides import side_sheet
from mmaviz.figure.story import story
from mmaviz.figure.theme import Theme
from mmaviz.figure.viewport import Viewport
from mmaviz.machine.trace import ListingStep
from mmaviz.render import fonts, raster
from mmaviz.render.layers import Layers
lazy from mmaviz.figure.callouts import Band
lazy from mmaviz.figure.zoom import aimed, zoom_names

_SMALLEST_GOOD_SCALE, _SMALLEST_TEXT_SCALE, _SMALLEST_LABELLED_SCALE = 0.73, 0.8, 0.62


@guarded
class Picture(QWidget):
    hovered = Signal()
    painted = Signal()
    restarted = Signal()
    """It shows another instruction."""

    def __init__(self, session: Session, theme: Theme, side: int = 0, callout_size: int = 14) -> None:
        """`side` 1 shows what the scene is compared with."""
        super().__init__()
        self.session, self.theme, self.side = session, theme, side
        self.hover: str | None = None
        self.viewport = Viewport()
        self._zoom: object = None
        """The view's zoom that the viewport stands for."""
        self._asked_zoom: object = None
        """The last that did not come from this canvas. It may have brought in a panel."""
        self._aimed_at: object = None
        self._by_hand = self._unnamed = False
        self._callout_size = callout_size
        self._band: tuple[object, Band | None] = None, None
        self._animation: Animation | None = None
        self._composed_for: object = None
        self._form: object = None
        self._layers: Layers | None = None
        self._highlight: tuple[object, Highlight | None] = None, None
        self._idle = QTimer(self, singleShot=True)
        self._idle.timeout.connect(self._prepare_layer)
        self._settled = QTimer(self, singleShot=True)
        self._settled.timeout.connect(self.keep_zoom)
        session.shot_shown.connect(self.follow_view)
        self.setAccessibleName("Picture")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(320, 200)

    @property
    def animation(self) -> Animation:
        session, view = self.session, self.session.view
        if view.zoom != self._zoom:
            self.follow_view()
        width = round(self.width() / _SMALLEST_GOOD_SCALE, -1)
        in_proportion = self.height() * (760 if session.run.other else 1400) / self.width()
        room = width, min(max(round(min(in_proportion, self.height() / _SMALLEST_LABELLED_SCALE), -1), 620), 820)
        if isinstance(session.step, ListingStep):  # all text, which cannot shrink as cells can
            room = round(self.width() / _SMALLEST_TEXT_SCALE, -1), round(self.height() / _SMALLEST_TEXT_SCALE, -1)
        key = (
            session.run,
            view.step,
            view.color,
            view.label,
            view.panels,
            view.operand,
            view.explain and (view.select or "first"),
            self._asked_zoom,
            view.callouts,
            self.theme,
            room,
        )
        if self._animation is None or key != self._composed_for:
            if self._animation is None or self._form != (session.step.form, view.explain):
                self.viewport, self._form = Viewport(), (session.step.form, view.explain)
                self._by_hand = self._unnamed = False
                self.restarted.emit()
            sheet = side_sheet(session.run, view, self.side, self.theme, fonts.measure, room)
            told = session.story(session.index) if sheet.step is session.step else story(sheet.step, sheet.trace)
            self._animation, self._composed_for = Animation(sheet, told), key
        return self._animation

    @property
    def sheet(self) -> Sheet:
        return self.animation.sheet

    @property
    def camera(self) -> Camera:
        sheet = self.sheet
        view, band = self.session.view, self.band
        size = self.width(), self.height() - (band.height if band else 0)
        if view.zoom and not self._by_hand and self._aimed_at != (aim := (sheet, view.zoom, size)):
            self.viewport, self._aimed_at = aimed(sheet, view, *size), aim
        return self.viewport.camera(sheet, *size, self.devicePixelRatioF())

    @property
    def band(self) -> Band | None:
        """The call-outs, which go with the scene's own side."""
        callouts = self.session.view.callouts
        if not callouts or self.side:
            return None
        if self._band[0] != (key := (callouts, self.size())):
            self._band = key, Band(callouts, self.width(), fonts.measure, self._callout_size, self.height() / 2)
        return self._band[1]

    def keep_zoom(self) -> None:
        """Put a zoom made by hand into the view, by the names of what it shows."""
        if self._unnamed:
            self._unnamed = False
            camera = self.camera
            self._zoom = zoom_names(self.sheet, camera) if self.viewport.zoom > 1 else None
            if self._zoom != self.session.view.zoom:
                self.session.look(zoom=self._zoom)

    def follow_view(self) -> None:
        """Drop what was zoomed by hand."""
        self.viewport, self._zoom, self._aimed_at = Viewport(), self.session.view.zoom, None
        self._asked_zoom, self._by_hand, self._unnamed = self._zoom, False, False
        self.update()

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        at = about or QPointF(self.rect().center())
        self._look_through(self.viewport.zoomed(self.sheet, self.camera, factor, at.x(), at.y()))

    def fit(self) -> None:
        if self.session.view.zoom:
            self.session.look(zoom=None)
        self.follow_view()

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
        shapes = [*moving_shapes(sheet, camera, frame), *self.marks(camera)]
        with QPainter(self) as painter:
            painter.scale(1 / camera.ratio, 1 / camera.ratio)
            self._layers.paint(painter, frame)
            raster.paint(painter, shapes, camera.ratio)
            if band := self.band:
                below = np.ceil(np.array([0, camera.height, camera.width, band.height + 1]) * camera.ratio)
                painter.fillRect(QRectF(*below.tolist()), QColor(self.theme.paper))
                raster.paint(painter, band.shapes(sheet, camera), camera.ratio)
        self.painted.emit()

    def marks(self, camera: Camera) -> list[Shape]:
        """What a subclass draws on top."""
        return []

    def _prepare_layer(self) -> None:
        if self._layers and self._layers.prepare_one():
            self._idle.start(0)

    def _look_through(self, viewport: Viewport) -> None:
        self.viewport, self._by_hand, self._unnamed = viewport, True, not self.side
        self._settled.start(250)
        self.update()

    def _pan(self, dx: float, dy: float) -> None:
        self._look_through(self.viewport.moved(self.sheet, self.camera, dx, dy))
