"""Zoom and pan, kept relative to the picture as it fits the canvas."""

from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from mmaviz.figure.draw import Camera
from mmaviz.figure.sheet import Sheet

_MARGIN = 12
_LARGEST_FIT = 1.6
_LARGEST_ZOOM = 64.0


class Viewport(Struct, frozen=True):
    zoom: float = 1.0
    center: tuple[float, float] = (0.5, 0.5)
    """The point of the sheet at the middle of the canvas, as fractions of the sheet's size."""

    def camera(self, sheet: Sheet, width: int, height: int, ratio: float) -> Camera:
        fit = min((width - 2 * _MARGIN) / sheet.width, (height - _MARGIN) / sheet.height, _LARGEST_FIT)
        scale = max(fit, 0.05) * self.zoom
        x, y = (
            _origin(extent, size * scale, center)
            for extent, size, center in zip((width, height), (sheet.width, sheet.height), self.center, strict=True)
        )
        return Camera(scale, x, y, width, height, ratio)

    def moved(self, sheet: Sheet, camera: Camera, dx: float, dy: float, factor: float = 1.0) -> Self:
        """Zoomed about the middle of the canvas, then shifted by so many pixels."""
        zoom = min(max(self.zoom * factor, 1.0), _LARGEST_ZOOM)
        scale = camera.scale * zoom / self.zoom
        x, y = camera.to_sheet(camera.width / 2, camera.height / 2)
        return replace(self, zoom=zoom, center=((x - dx / scale) / sheet.width, (y - dy / scale) / sheet.height))

    def zoomed(self, sheet: Sheet, camera: Camera, factor: float, x: float, y: float) -> Self:
        """The pixel (x, y) keeps showing the same point."""
        change = 1 - min(max(self.zoom * factor, 1.0), _LARGEST_ZOOM) / self.zoom
        return self.moved(sheet, camera, (x - camera.width / 2) * change, (y - camera.height / 2) * change, factor)


def _origin(extent: int, size: float, center: float) -> int:
    """Centred where the sheet fits; otherwise never dragged out of sight."""
    if size <= extent - _MARGIN:
        return round((extent - size) / 2)
    return round(min(max(extent / 2 - center * size, extent - size - _MARGIN), _MARGIN))
