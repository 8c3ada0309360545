"""The pages that an animation or a set of numbered frames is made of."""

from collections.abc import Generator, Sequence
from typing import TypeAlias

from msgspec.structs import replace

from mmaviz.figure.frame import beat_at
from mmaviz.figure.page import Page
from mmaviz.figure.theme import load_theme
from mmaviz.figure.timeline import Moment
from mmaviz.render.options import Options
from mmaviz.scene.build import Run
from mmaviz.scene.schema import Document, View
from mmaviz.scene.tour import shot_views

Work: TypeAlias = Generator[float, None, None]
"""A long job that pauses often, each time giving the part done."""


def sequence(document: Document, run: Run) -> list[View]:
    """The shots of a tour; otherwise each step at rest. A view of one operand or one sum keeps to its own step."""
    if document.shots:
        return shot_views(document)
    view = replace(document.view, time=None)
    if view.operand or view.explain:
        return [view]
    # A zoom, a caption and call-outs were chosen for the step on view.
    plain = replace(view, zoom=None, caption=None, callouts=())
    return [view if step == view.step else replace(plain, step=step) for step in range(1, len(run.trace.steps) + 1)]


def laid_out(
    document: Document, run: Run, views: Sequence[View], options: Options, ratio: float
) -> Generator[float, None, list[Page]]:
    from mmaviz.render import fonts

    pages = []
    for view in views:
        pages.append(Page(document, run, view, load_theme(options.theme), fonts.measure, ratio))
        yield 0
    return pages


def common_size(pages: Sequence[Page], moments: Sequence[Moment]) -> Generator[float, None, tuple[int, int]]:
    """Large enough for every page with its longest caption."""
    height = 0
    for (index, _), time in {(at.page, beat_at(at.time, pages[at.page].story)): at.time for at in moments}.items():
        height = max(height, pages[index].surround(time).height)
        yield 0
    return max(page.width for page in pages), height
