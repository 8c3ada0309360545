"""Saves a scene's picture to a file."""

from collections.abc import Callable, Iterator
from functools import partial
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
lazy from mmaviz.render import svg, tables
lazy from mmaviz.render.pdf import pdf
lazy from mmaviz.render.raster import painted, png

if TYPE_CHECKING:
    from PySide6.QtGui import QImage

FORMATS = ("png", "svg", "pdf")
TABLES = ("csv", "json")

type Encoder = Callable[[], bytes]
"""The last part of making a file. It paints nothing, so it may run in any thread."""


def figure_bytes(document: Document, run: Run, kind: str, **keywords: Any) -> bytes:
    """The keywords are the fields of `Options`."""
    with painting():
        return next(_stills(document, run, [document.view], kind, Options(**keywords)))()


def figure_image(document: Document, run: Run, **keywords: Any) -> QImage:
    """The PNG's pixels, for a running window. Compressing them takes longer than painting them."""
    options, view = Options(**keywords), document.view
    [picture] = _pictures([lay_out(document, run, view, options, options.scale)], [view])
    return painted(picture, options.scale, options.transparent)


def still_files(document: Document, run: Run, path: Path, options: Options) -> Iterator[tuple[Path, Encoder]]:
    """With `{n}` in the name, one for each step or shot, all of one size. Needs a Qt application."""
    views = sequence(document, run) if NUMBER in path.name else [document.view]
    encoders = _stills(seen_from(document, path.parent), run, views, path.suffix[1:].lower(), options)
    for number, encoder in enumerate(encoders, 1):
        yield path.with_name(path.name.replace(NUMBER, f"{number:0{len(str(len(views)))}}")), encoder


def _stills(document: Document, run: Run, views: list[View], kind: str, options: Options) -> Iterator[Encoder]:
    if kind not in FORMATS + TABLES:
        raise unknown("figure format", kind, FORMATS + ANIMATIONS + TABLES)
    pages = [lay_out(document, run, view, options, options.scale if kind == "png" else 1) for view in views]
    if kind in TABLES:
        return (partial(_table, page, kind) for page in pages)
    pictures = zip(_pictures(pages, views), views, strict=True)
    return (_encoder(picture, replace(document, view=view), kind, options) for picture, view in pictures)


def _table(page: Page, kind: str) -> bytes:
    write = tables.as_csv if kind == "csv" else tables.as_json
    return write(page.title, tables.rows([side.sheet for side in page.sides]))


def _pictures(pages: list[Page], views: list[View]) -> Iterator[Picture]:
    width, height = common_size(pages, (Moment(index, view.time, 1) for index, view in enumerate(views)))
    return (replace(page.picture(page.view.time), width=width, height=height) for page in pages)


def _encoder(picture: Picture, document: Document, kind: str, options: Options) -> Encoder:
    clear = options.transparent
    if kind == "png":
        image = painted(picture, options.scale, clear)
        return lambda: with_scene(png(image), document)
    content = pdf(picture, clear) if kind == "pdf" else with_scene(svg.svg(picture, clear), document)
    return lambda: content


def export(document: Document, run: Run, path: Path, **keywords: Any) -> list[Path]:
    """The file's ending gives the format. The keywords are the fields of `Options`. Returns the files written."""
    if path.suffix[1:].lower() in ANIMATIONS:
        export_animation(document, run, path, Options(**keywords))
        return [path]
    with painting():
        contents = {each: encode() for each, encode in still_files(document, run, path, Options(**keywords))}
    for each, content in contents.items():
        write_atomically(each, content)
    return list(contents)
