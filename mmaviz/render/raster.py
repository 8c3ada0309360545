"""Paints shapes with QPainter. Arrays go to Qt by address, so a batch costs one call however many it holds."""

from collections.abc import Iterable
from ctypes import c_double
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from PySide6.QtCore import QBuffer, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QImageWriter, QPainter, QPen, QPixmap, QPolygonF
from shiboken6 import Shiboken

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.figure.shapes import ANCHOR_SHIFT, Boxes, Labels, Outlines, Picture, Shape, Text, Trails
from mmaviz.render import fonts

_MOST_PIXELS = 250_000_000


def paint(painter: QPainter, shapes: Iterable[Shape], ratio: float) -> None:
    """The painter works in device pixels, `ratio` to each of the shapes' own."""
    for shape in shapes:
        match shape:
            case Boxes():
                _boxes(painter, shape, ratio)
            case Labels():
                _labels(painter, shape, ratio)
            case Text():
                _text(painter, shape, ratio)
            case Outlines():
                _outlines(painter, shape, ratio)
            case Trails():
                _trails(painter, shape, ratio)


def painted(picture: Picture, ratio: float, transparent: bool) -> QImage:
    width, height = round(picture.width * ratio), round(picture.height * ratio)
    if width * height > _MOST_PIXELS:
        raise Error(f"{width} × {height} pixels is too large a picture. Lower the scale or the width.")
    kind = QImage.Format.Format_ARGB32_Premultiplied if transparent else QImage.Format.Format_RGB32
    image = QImage(width, height, kind)
    image.fill(QColor(Qt.GlobalColor.transparent) if transparent else QColor(picture.background))
    with QPainter(image) as painter:
        paint(painter, picture.shapes, ratio)
    dots_per_meter = round(96 * ratio / 0.0254)
    image.setDotsPerMeterX(dots_per_meter)
    image.setDotsPerMeterY(dots_per_meter)
    return image


def png(image: QImage) -> bytes:
    buffer = QBuffer()
    QImageWriter(buffer, b"png").write(image)
    return bytes(buffer.data().data())


def copy_rects(painter: QPainter, pixmap: QPixmap, sources: Array, corners: Array) -> None:
    """Copy rectangles [n, 4] of the pixmap to those top-left corners."""
    fragments = np.empty((len(sources), 10))
    fragments[:, :2], fragments[:, 2:6], fragments[:, 6:] = corners + sources[:, 2:] / 2, sources, (1, 1, 0, 1)
    if len(fragments):
        painter.drawPixmapFragments(_at(fragments.ctypes.data, QPainter.PixmapFragment), len(fragments), pixmap)


def _at(address: int, kind: type) -> Any:
    """Doubles in an array, as the Qt type with the same fields. The caller keeps the array alive."""
    return Shiboken.wrapInstance(address, kind)


@lru_cache(maxsize=1024)
def _brush(color: int) -> QBrush:
    return QBrush(QColor(color))


def fill(painter: QPainter, rects: Array, color: int) -> None:
    painter.setBrush(_brush(color))
    painter.drawRects(_at(rects.ctypes.data, QRectF), len(rects))


def _boxes(painter: QPainter, boxes: Boxes, ratio: float) -> None:
    if not len(boxes.colors):
        return
    order = boxes.colors.argsort(kind="stable")
    rects, colors = np.rint(boxes.rects[order] * float(ratio)), boxes.colors[order]
    starts = [0, *((colors[1:] != colors[:-1]).nonzero()[0] + 1).tolist()]
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setOpacity(boxes.opacity)
    for start, end in pairwise([*starts, len(colors)]):
        fill(painter, rects[start:end], int(colors[start]))
    painter.setOpacity(1)


def _outlines(painter: QPainter, outlines: Outlines, ratio: float) -> None:
    """As four bars each, which keeps them on whole pixels."""
    x, y, width, height = (outlines.rects + np.array([-1, -1, 2, 2]) * outlines.width / 2).T
    bar = np.full(len(x), outlines.width)
    bars = [
        (x, y, width, bar),
        (x, y + height - bar, width, bar),
        (x, y, bar, height),
        (x + width - bar, y, bar, height),
    ]
    _boxes(painter, Boxes(np.concatenate(bars, axis=1).T, np.full(4 * len(x), outlines.color)), ratio)


def _labels(painter: QPainter, labels: Labels, ratio: float) -> None:
    texts = np.array(labels.texts, str)
    if not texts.size:
        return
    atlas = fonts.atlas(max(1, int(labels.size * ratio)), labels.color)
    codes = texts.view(np.uint32).reshape(len(texts), -1)
    label, position = np.nonzero(codes > 32)
    lengths = np.count_nonzero(codes, axis=1)
    left = np.rint(labels.points[:, 0] * ratio - lengths * atlas.advance * ANCHOR_SHIFT[labels.anchor])
    top = np.rint(labels.points[:, 1] * ratio) - atlas.height // 2
    sources = np.zeros((len(label), 4))
    sources[:, 0] = fonts.glyph_slots().take(codes[label, position], mode="clip") * atlas.width
    sources[:, 2:] = atlas.width, atlas.height
    copy_rects(
        painter, atlas.pixmap, sources, np.stack([left[label] + position * atlas.advance - 1, top[label]], axis=1)
    )


def _text(painter: QPainter, text: Text, ratio: float) -> None:
    pixels = max(1, int(text.font.size * ratio + 0.25))
    width = fonts.measure(text.text, text.font) * pixels / text.font.size if text.anchor != "start" else 0
    painter.setFont(fonts.qt_font(pixels, text.font.bold, text.font.mono))
    painter.setPen(QColor(text.color))
    painter.drawText(
        QPointF(round(text.x * ratio - width * ANCHOR_SHIFT[text.anchor]), round(text.y * ratio)), text.text
    )


def _trails(painter: QPainter, trails: Trails, ratio: float) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    count = trails.points.shape[1]
    line = QPolygonF([QPointF()] * count)
    doubles = (c_double * (2 * count)).from_address(Shiboken.getCppPointer(line.data())[0])
    inside = np.frombuffer(doubles).reshape(count, 2)
    for points, color in zip(trails.points * ratio, trails.colors.tolist(), strict=True):
        inside[:] = points
        painter.setPen(QPen(_brush(color), trails.width * ratio * (trails.width > 1)))
        painter.drawPolyline(line)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
