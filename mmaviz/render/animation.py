"""Saves a scene's steps, or its tour, as a GIF or an MP4."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from mmaviz.arrays import Array
from mmaviz.errors import Error, unknown
from mmaviz.figure.page import Page
from mmaviz.figure.timeline import Moment, Part, timeline
from mmaviz.files import write_atomically
from mmaviz.render.options import Options
from mmaviz.render.qt import painting
from mmaviz.render.sequence import NUMBER, common_size, lay_out, sequence
from mmaviz.scene.build import Run
from mmaviz.scene.schema import Document
from mmaviz.scene.tour import hold_seconds
lazy from mmaviz.render.gif import Gif
lazy from mmaviz.render.mp4 import recording
lazy from mmaviz.render.palette import Palette
lazy from mmaviz.render.reel import Reel

ANIMATIONS = ("gif", "mp4")
_STEP_REST = 1.5
_LONGEST_SIDE = 8192

type Work = Generator[float]
"""A long job that pauses often, each time giving the part done."""


def export_animation(
    document: Document, run: Run, path: Path, options: Options, progress: Callable[[float], None] | None = None
) -> None:
    """`progress` is told the part done, from 0 to 1. If it raises, nothing is written."""
    with painting(), closing(animation_work(document, run, path, options)) as work:
        for done in work:
            if progress:
                progress(done)
    if progress:
        progress(1.0)


def animation_work(document: Document, run: Run, path: Path, options: Options) -> Work:
    """Writes the file after its last pause, so closing it early leaves the file as it was. Needs a Qt application."""
    if (kind := path.suffix[1:].lower()) not in ANIMATIONS:
        raise unknown("animation format", kind, ANIMATIONS)
    if NUMBER in path.name:
        raise Error(f"{NUMBER} in a name numbers still frames; an animation is one file.")
    if options.transparent:
        raise Error(f"{kind.upper()} cannot have a transparent background. Numbered PNG or SVG frames can.")
    pages = []
    for view in sequence(document, run):
        pages.append(lay_out(document, run, view, options, options.scale))
        yield 0
    parts = [_part(page, bool(document.shots)) for page in pages]
    moments = timeline(parts, options.seconds, options.fps)
    size = common_size(pages, moments)
    if max(size) * options.scale > _LONGEST_SIDE:
        raise Error(f"An animation is at most {_LONGEST_SIDE} pixels each way. Choose a smaller scale.")
    content = yield from (_gif if kind == "gif" else _mp4)(Reel(pages, size, options.scale), moments, options.fps)
    write_atomically(path, content)


def _part(page: Page, tour: bool) -> Part:
    """A shot that plays stops at its own time, if it has one."""
    beats = len(page.story.captions) * (page.view.play or not tour)
    return Part(
        min(beats, beats if page.view.time is None else page.view.time),
        hold_seconds(page.view) if tour else _STEP_REST,
        page.view.time,
    )


def _gif(reel: Reel, moments: Sequence[Moment], fps: int) -> Generator[float, None, bytes]:
    palette = Palette()
    for index in range(len(reel.pages)):
        own = [moment for moment in moments if moment.page == index]
        for sample in dict.fromkeys([own[len(own) // 3], own[-1]]):
            pixels = reel.frame(sample)
            yield 0
            palette.show(pixels)
            yield 0
    yield from (0 for _ in palette.choose())
    gif = Gif(reel.width, reel.height, fps, palette)
    yield from _played(reel, moments, gif.add)
    return gif.content()


def _mp4(reel: Reel, moments: Sequence[Moment], fps: int) -> Generator[float, None, bytes]:
    with recording(reel.width, reel.height, fps) as video:
        yield from _played(reel, moments, video.add)
        yield from (0.99 for _ in video.finish())
        return video.content()


def _played(reel: Reel, moments: Sequence[Moment], add: Callable[[Array, int], Iterator[None]]) -> Work:
    for number, moment in enumerate(moments):
        done = 0.99 * number / len(moments)
        if number + 1 < len(moments) and moments[number + 1].page == moment.page:
            yield from (done for _ in reel.prepare(moment.page))
        pixels = reel.frame(moment)
        yield done
        yield from (done for _ in add(pixels, moment.ticks))
