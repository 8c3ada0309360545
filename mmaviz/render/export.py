"""Saves a scene's picture to a file."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from mmaviz.errors import unknown
from mmaviz.figure.page import Page
from mmaviz.figure.shapes import Picture
from mmaviz.figure.timeline import Moment
from mmaviz.files import write_atomically
from mmaviz.render.animation import ANIMATIONS as ANIMATIONS
from mmaviz.render.animation import export_animation
from mmaviz.render.options import Options as Options
from mmaviz.render.qt import painting
from mmaviz.render.sequence import NUMBER, common_size, lay_out, sequence
from mmaviz.scene.build import Run
from mmaviz.scene.embedded import with_scene
from mmaviz.scene.paths import seen_from
from mmaviz.scene.schema import Document, View
lazy from mmaviz.render import raster, svg, tables
lazy from mmaviz.render.pdf import pdf
lazy from mmaviz.render.raster import painted

if TYPE_CHECKING:
    from PySide6.QtGui import QImage

FORMATS = ("png", "svg", "pdf")
TABLES = ("csv", "json")


def figure_bytes(document: Document, run: Run, kind: str, **keywords: Any) -> bytes:
    """The keywords are the fields of `Options`."""
    return _stills(document, run, [document.view], kind, Options(**keywords))[0]


def figure_image(document: Document, run: Run, **keywords: Any) -> QImage:
    """The PNG's pixels, for a running window. Compressing them takes longer than painting them."""
    options, view = Options(**keywords), document.view
    [picture] = _pictures([lay_out(document, run, view, options, options.scale)], [view])
    return painted(picture, options.scale, options.transparent)


def export_frames(document: Document, run: Run, path: Path, options: Options) -> list[Path]:
    """A file for each step or shot, all of one size. Its number, from 1, stands for `{n}` in the name."""
    contents = _stills(document, run, sequence(document, run), path.suffix[1:].lower(), options)
    digits = len(str(len(contents)))
    paths = [path.with_name(path.name.replace(NUMBER, f"{n + 1:0{digits}}")) for n in range(len(contents))]
    for each, content in zip(paths, contents, strict=True):
        write_atomically(each, content)
    return paths


def _stills(document: Document, run: Run, views: list[View], kind: str, options: Options) -> list[bytes]:
    if kind not in FORMATS + TABLES:
        raise unknown("figure format", kind, FORMATS + ANIMATIONS + TABLES)
    with painting():
        pages = [lay_out(document, run, view, options, options.scale if kind == "png" else 1) for view in views]
        if kind in TABLES:
            write = tables.as_csv if kind == "csv" else tables.as_json
            return [write(page.title, tables.rows([side.sheet for side in page.sides])) for page in pages]
        return [
            _encoded(picture, replace(document, view=view), kind, options)
            for picture, view in zip(_pictures(pages, views), views, strict=True)
        ]


def _pictures(pages: list[Page], views: list[View]) -> Iterator[Picture]:
    width, height = common_size(pages, (Moment(index, view.time, 1) for index, view in enumerate(views)))
    return (replace(page.picture(page.view.time), width=width, height=height) for page in pages)


def _encoded(picture: Picture, document: Document, kind: str, options: Options) -> bytes:
    if kind == "pdf":
        return pdf(picture, options.transparent)
    clear = options.transparent
    return with_scene(raster.png(picture, options.scale, clear) if kind == "png" else svg.svg(picture, clear), document)


def export(document: Document, run: Run, path: Path, **keywords: Any) -> list[Path]:
    """The file's ending gives the format. The keywords are the fields of `Options`. Returns the files written."""
    document = seen_from(document, path.parent)
    if (kind := path.suffix[1:].lower()) in ANIMATIONS:
        export_animation(document, run, path, Options(**keywords))
    elif NUMBER in path.name:
        return export_frames(document, run, path, Options(**keywords))
    else:
        write_atomically(path, figure_bytes(document, run, kind, **keywords))
    return [path]
