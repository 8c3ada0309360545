"""Puts a figure on the clipboard."""

from PySide6.QtGui import QGuiApplication, QImage

from mmaviz.errors import Error


def copy_picture(png: bytes) -> None:
    image = QImage.fromData(png)
    if image.isNull():
        raise Error("The picture is too large for the clipboard. Lower the scale or the width.")
    # Not setMimeData: an object made in Python and left on the clipboard can crash the process as it exits.
    QGuiApplication.clipboard().setImage(image)


def copy_text(text: bytes) -> None:
    QGuiApplication.clipboard().setText(text.decode())
