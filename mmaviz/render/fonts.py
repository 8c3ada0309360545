"""The figures' two typefaces. They come from packages, so that exports look the same on every machine."""

from functools import cache, lru_cache
from importlib.util import find_spec
from math import ceil
from pathlib import Path

import numpy as np
from msgspec import Struct
from PySide6.QtCore import QLoggingCategory, QPointF, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QFontMetricsF, QImage, QPainter, QPixmap

from mmaviz.arrays import Array
from mmaviz.figure.shapes import CAP_HEIGHT, MONO_ADVANCE, Font

SANS, MONO = "IBM Plex Sans", "IBM Plex Mono"
_FILES = {"fontpkg_ibm_plex_sans": "IBMPlexSans[wdth,wght].ttf", "fontpkg_ibm_plex_mono": "IBMPlexMono-Regular.ttf"}
REFERENCE_SIZE = 64
_GLYPHS = "".join(map(chr, range(32, 127))) + "–…×·"


@cache
def install() -> None:
    # Qt would log a line for every font that it tries a non-Latin script on.
    QLoggingCategory.setFilterRules("qt.text.font.db.info=false\nqt.text.font.db.warning=false")
    for package, name in _FILES.items():
        if (spec := find_spec(package)) and spec.origin:
            QFontDatabase.addApplicationFont(str(Path(spec.origin).with_name("files") / name))


@cache
def qt_font(pixels: int, bold: bool, mono: bool) -> QFont:
    install()
    font = QFont(MONO if mono else SANS)
    font.setPixelSize(pixels)
    if bold:
        font.setVariableAxis(QFont.Tag("wght"), 600)
    # Unhinted widths scale with the size, so one layout holds at every zoom.
    font.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    return font


@lru_cache(maxsize=4096)
def measure(text: str, font: Font) -> float:
    return _metrics(font.bold, font.mono).horizontalAdvance(text) * font.size / REFERENCE_SIZE


@cache
def _metrics(bold: bool, mono: bool) -> QFontMetricsF:
    return QFontMetricsF(qt_font(REFERENCE_SIZE, bold, mono))


class Atlas(Struct, frozen=True):
    """Every glyph of a label, drawn once, in a row of equal slots with the capitals centred in each."""

    pixmap: QPixmap
    width: int
    height: int
    advance: int


@cache
def glyph_slots() -> Array:
    """[code point]: its slot in an atlas."""
    slots = np.zeros(max(map(ord, _GLYPHS)) + 2, np.int32)
    slots[[ord(glyph) for glyph in _GLYPHS]] = np.arange(len(_GLYPHS))
    return slots


@lru_cache(maxsize=128)
def atlas(pixels: int, color: int) -> Atlas:
    advance = int(pixels * MONO_ADVANCE + 0.35)
    width, height = advance + 2, 2 * ceil(pixels * 0.7)
    image = QImage(width * len(_GLYPHS), height, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        painter.setFont(qt_font(pixels, False, True))
        painter.setPen(QColor(color))
        for slot, glyph in enumerate(_GLYPHS):
            painter.drawText(QPointF(slot * width + 1, height // 2 + round(pixels * CAP_HEIGHT / 2)), glyph)
    return Atlas(QPixmap.fromImage(image), width, height, advance)


def forget() -> None:
    """Qt objects must not outlive their application."""
    for cached in (install, qt_font, _metrics, atlas):
        cached.cache_clear()
