"""The pages of an export: one for a still, several for an animation or numbered frames."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from mmaviz.figure.frame import beat_at
from mmaviz.figure.page import LEAST_LEGIBLE, Page
from mmaviz.figure.theme import load_theme
from mmaviz.figure.timeline import Moment
from mmaviz.machine.trace import MoveStep, MultiplyStep, Step
from mmaviz.render.options import Options
from mmaviz.scene.build import Run
from mmaviz.scene.schema import Document, PanelName, View
from mmaviz.scene.tour import shot_views
lazy from mmaviz.render import fonts

NUMBER = "{n}"
"""In a file's name, asks for a frame of each step or shot."""
_FEWER_PANELS: dict[type[Step], list[tuple[PanelName, ...]]] = {
    MoveStep: [("memory", "banks", "registers"), ("memory", "banks")],
    MultiplyStep: [("registers", "tiles"), ("tiles",)],
}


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


def lay_out(document: Document, run: Run, view: View, options: Options, ratio: float) -> Page:
    theme = replace(load_theme(options.theme), clear=options.transparent)
    page = Page(document, run, view, theme, fonts.measure, ratio, options.width)
    if options.width and not (view.panels or view.zoom or view.callouts or view.operand or view.explain):
        # A narrow page has fewer panels, with their labels, rather than all of them without.
        for panels in _FEWER_PANELS.get(type(page.sides[0].sheet.step), ()):
            if page.sides[0].camera.scale >= LEAST_LEGIBLE:
                break
            fewer = Page(document, run, replace(view, panels=panels), theme, fonts.measure, ratio, options.width)
            page = max(page, fewer, key=lambda each: each.sides[0].camera.scale)
    return page


def common_size(pages: Sequence[Page], moments: Iterable[Moment]) -> tuple[int, int]:
    """Large enough for every page with its longest caption."""
    times = {(at.page, beat_at(at.time, pages[at.page].story)): at.time for at in moments}
    height = max(pages[index].surround(time).height for (index, _), time in times.items())
    return max(page.width for page in pages), height
