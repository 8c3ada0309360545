"""Saves a scene's picture to a file."""

from pathlib import Path

from mmaviz.errors import Error, unknown
from mmaviz.figure.page import page
from mmaviz.figure.theme import load_theme
from mmaviz.files import write_atomically
from mmaviz.render.qt import painting
from mmaviz.scene.build import Run
from mmaviz.scene.schema import Document

FORMATS = ("png", "svg")
LARGEST_SCALE = 8


def figure_bytes(document: Document, run: Run, kind: str, theme: str = "light", scale: float = 1.0) -> bytes:
    if kind not in FORMATS:
        raise unknown("figure format", kind, FORMATS)
    if not 0.25 <= scale <= LARGEST_SCALE:
        raise Error(f"The scale must be from 0.25 to {LARGEST_SCALE}, not {scale}.")
    with painting():
        from mmaviz.render import fonts, raster, svg

        picture = page(document, run, document.view, load_theme(theme), fonts.measure, scale if kind == "png" else 1)
        return raster.png(picture, scale) if kind == "png" else svg.svg(picture)


def export(document: Document, run: Run, path: Path, theme: str = "light", scale: float = 1.0) -> None:
    """The file's ending gives the format."""
    write_atomically(path, figure_bytes(document, run, path.suffix[1:].lower(), theme, scale))
