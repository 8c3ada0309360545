"""Saves a scene's picture to a file."""

from pathlib import Path
from typing import Any

from mmaviz.errors import unknown
from mmaviz.figure.page import page
from mmaviz.figure.theme import load_theme
from mmaviz.files import write_atomically
from mmaviz.render.options import Options as Options
from mmaviz.render.qt import painting
from mmaviz.scene.build import Run
from mmaviz.scene.schema import Document

FORMATS = ("png", "svg")
ANIMATIONS = ("gif", "mp4")


def figure_bytes(document: Document, run: Run, kind: str, **keywords: Any) -> bytes:
    """The keywords are the fields of `Options`."""
    options = Options(**keywords)
    if kind not in FORMATS:
        raise unknown("figure format", kind, FORMATS)
    with painting():
        from mmaviz.render import fonts, raster, svg

        ratio = options.scale if kind == "png" else 1
        picture = page(document, run, document.view, load_theme(options.theme), fonts.measure, ratio)
        return raster.png(picture, ratio) if kind == "png" else svg.svg(picture)


def export(document: Document, run: Run, path: Path, **keywords: Any) -> None:
    """The file's ending gives the format. The keywords are the fields of `Options`."""
    if (kind := path.suffix[1:].lower()) in ANIMATIONS:
        from mmaviz.render.animation import export_animation

        export_animation(document, run, path, Options(**keywords))
    else:
        write_atomically(path, figure_bytes(document, run, kind, **keywords))
