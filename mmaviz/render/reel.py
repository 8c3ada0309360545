"""Paints moments of several pages as frames of one size."""

from collections.abc import Iterator, Sequence
from math import ceil

import numpy as np
from PySide6.QtGui import QColor, QImage, QPainter

from mmaviz.arrays import Array
from mmaviz.figure.draw import moving_shapes
from mmaviz.figure.page import Page
from mmaviz.figure.timeline import Moment
from mmaviz.render import raster
from mmaviz.render.layers import Layers

# A side paints its paper too, so each after the first begins only this far left of its sheet.
_GUTTER = 20


class Reel:
    def __init__(self, pages: Sequence[Page], size: tuple[int, int], ratio: float) -> None:
        self.pages, self.ratio = pages, ratio
        # Video needs even sides.
        self.width, self.height = (2 * ceil(side * ratio / 2) for side in size)
        self._image = QImage(self.width, self.height, QImage.Format.Format_RGB32)
        self._layers: tuple[int, list[Layers]] = -1, []

    def prepare(self, index: int) -> Iterator[None]:
        """Paint the looks of a page that is about to play, pausing after each."""
        for layers in self._layers_of(index):
            while layers.prepare_one():
                yield

    def frame(self, moment: Moment) -> Array:
        """[row, column] of 0xRRGGBB."""
        page = self.pages[moment.page]
        self._image.fill(QColor(page.theme.paper))
        with QPainter(self._image) as painter:
            if looks := self._layers_of(moment.page):
                self._compose(painter, page, looks, moment.time)
            else:
                raster.paint(painter, page.picture(moment.time).shapes, self.ratio)
        return np.frombuffer(self._image.constBits(), np.uint32).reshape(self.height, self.width) & 0xFFFFFF

    def _compose(self, painter: QPainter, page: Page, looks: list[Layers], time: float | None) -> None:
        for number, (side, layers) in enumerate(zip(page.sides, looks, strict=True)):
            frame = side.frame(time)
            left = round((side.camera.x - _GUTTER) * self.ratio) if number else 0
            painter.setClipRect(left, 0, self.width, self.height)
            layers.paint(painter, frame)
            raster.paint(painter, moving_shapes(side.sheet, side.camera, frame), self.ratio)
        painter.setClipping(False)
        raster.paint(painter, page.surround(time).shapes, self.ratio)

    def _layers_of(self, index: int) -> list[Layers]:
        """A zoomed page has none: copied pixels would cut the labels at its edges in two."""
        if self._layers[0] != index:
            sides = self.pages[index].sides
            self._layers = index, [Layers(side.sheet, side.camera) for side in sides if not side.corner]
        return self._layers[1]
