"""Puts a figure on the clipboard."""

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication, QImage

from mmaviz.errors import Error


def copy_picture(png: bytes, svg: bytes | None = None) -> None:
    """A program takes the form that it knows."""
    image = QImage.fromData(png)
    if image.isNull():
        raise Error("The picture is too large for the clipboard. Lower the scale or the width.")
    content = QMimeData()
    content.setData("image/png", png)
    if svg:
        content.setData("image/svg+xml", svg)
    content.setImageData(image)
    QGuiApplication.clipboard().setMimeData(content)


def copy_text(text: bytes) -> None:
    QGuiApplication.clipboard().setText(text.decode())
