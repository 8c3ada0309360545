"""Keeps a sheet painted in each of its three looks, so that a frame is only a few copies of pixels."""

import numpy as np
from PySide6.QtGui import QColor, QPainter, QPixmap

from mmaviz.figure.draw import Camera, still_shapes
from mmaviz.figure.frame import Frame
from mmaviz.figure.sheet import Sheet
from mmaviz.figure.story import EMPTY, FADED, LIT
from mmaviz.render import raster


class Layers:
    def __init__(self, sheet: Sheet, camera: Camera) -> None:
        self.sheet, self.camera = sheet, camera
        self._pixmaps: dict[int, QPixmap] = {}

    def prepare_one(self) -> bool:
        """Paint a look that is still missing. Returns whether there was one."""
        look = next((look for look in (LIT, FADED, EMPTY) if look not in self._pixmaps), None)
        if look is not None:
            camera = self.camera
            pixmap = QPixmap(int(camera.width * camera.ratio) + 1, int(camera.height * camera.ratio) + 1)
            pixmap.fill(QColor(self.sheet.theme.paper))
            with QPainter(pixmap) as painter:
                raster.paint(painter, still_shapes(self.sheet, camera, look), camera.ratio)
            self._pixmaps[look] = pixmap
        return look is not None

    def paint(self, painter: QPainter, frame: Frame) -> None:
        """While the camera moves no look is ready, and the cells are painted directly."""
        camera = self.camera
        covers = {
            look: [cover for grid, state in frame.states.items() if len(cover := grid.cover(state == look))]
            for look in (FADED, EMPTY)
        }
        if LIT not in self._pixmaps or any(rects and look not in self._pixmaps for look, rects in covers.items()):
            painter.fillRect(
                0,
                0,
                int(camera.width * camera.ratio) + 1,
                int(camera.height * camera.ratio) + 1,
                QColor(self.sheet.theme.paper),
            )
            raster.paint(painter, still_shapes(self.sheet, camera, frame.states), camera.ratio)
            return
        painter.drawPixmap(0, 0, self._pixmaps[LIT])
        for look, rects in covers.items():
            if rects:
                pixmap = self._pixmaps[look]
                pixels = np.rint(camera.rects(np.concatenate(rects)) * camera.ratio)
                start = pixels[:, :2].clip(0)
                size = (pixels[:, :2] + pixels[:, 2:]).clip(0, (pixmap.width(), pixmap.height())) - start
                sources = np.concatenate([start, size], axis=1)[(size > 0).all(axis=1)]
                raster.copy_rects(painter, pixmap, sources, sources[:, :2])
