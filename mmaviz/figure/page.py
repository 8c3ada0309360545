"""Composes a figure for a document: title, verdict, picture, caption and how its facts are known."""

from typing import NamedTuple

from msgspec.structs import replace

from mmaviz.analysis.selection import find_selection
from mmaviz.figure.draw import Camera, moving_shapes, still_shapes
from mmaviz.figure.frame import Animation, Frame, caption_at
from mmaviz.figure.highlight import Highlight, highlight
from mmaviz.figure.run_verdict import run_verdict
from mmaviz.figure.shapes import Font, Measure, Picture, Shape
from mmaviz.figure.sheet import Sheet
from mmaviz.figure.sides import side_sheet
from mmaviz.figure.story import Story, story
from mmaviz.figure.theme import Theme
from mmaviz.figure.wrap import Flow
from mmaviz.scene.build import Run
from mmaviz.scene.schema import Document, View
lazy from mmaviz.figure.callouts import Band
lazy from mmaviz.figure.clip import framed
lazy from mmaviz.figure.closeup import Closeup
lazy from mmaviz.figure.viewport import Viewport
lazy from mmaviz.figure.zoom import whole_panels, zoomed_sheets

NARROWEST, WIDEST = 800, 1600
LEAST_LEGIBLE = 0.75
"""The scale below which cells lose their labels."""
_MARGIN, _BETWEEN = 24, 56
_ROOM, _HEIGHT = 1760, 740
_LARGEST = 2.5


def step_caption(run: Run, index: int, time: float | None, told: Story) -> str:
    """The author's caption for the step at rest, else the derived one."""
    return (time is None and run.expanded.steps[index].caption) or caption_at(time, told)


def _titles(document: Document, run: Run, index: int, operand: str | None) -> tuple[str, str]:
    form, steps = run.trace.steps[index].form, run.trace.steps
    if run.shown:
        return document.title or run.shown.title, run.shown.place
    position = f" · step {index + 1} of {len(steps)}" * (len(document.steps) > 1)
    position += f" · {run.moment.place}" if run.moment else ""
    name = f"{form.short_name}, operand {operand.upper()}" if operand else form.short_name
    title = run.kernel.title(run.moment) if run.kernel else name
    return document.title or title, f"{form.name} · sm_{run.trace.arch}{position}"


def _across(sheets: list[Sheet]) -> float:
    return sum(each.width for each in sheets) + _BETWEEN * (len(sheets) - 1)


def _largest_scale(document: Document, view: View, sheets: list[Sheet]) -> float:
    """On a page of its natural width."""
    height = _HEIGHT * (1 if len(document.shots) > 1 else 1.5)
    return min(_LARGEST, height / max(each.height for each in sheets)) if view.zoom else 1.25


class Side(NamedTuple):
    """A sheet in its place on the page."""

    sheet: Sheet
    camera: Camera
    animation: Animation
    highlight: Highlight | None
    corner: tuple[int, int] | None = None
    """Of the frame that a zoomed sheet is cut to. Its camera counts from there."""
    closeup: "Closeup | None" = None  # noqa: UP037, since the class would import it

    def frame(self, time: float | None) -> Frame:
        return self.animation.frame(time, self.highlight)


class Page:
    """Laid out once, then drawn at any time within its step."""

    def __init__(
        self,
        document: Document,
        run: Run,
        view: View,
        theme: Theme,
        measure: Measure,
        ratio: float = 1.0,
        width: int | None = None,
    ) -> None:
        self.run, self.view, self.theme, self.measure, self._ratio = run.at(view), view, theme, measure, ratio
        sheets, closeups = self._sheets(min(_ROOM, (width - 2 * _MARGIN) / LEAST_LEGIBLE) if width else _ROOM)
        self.width: int = width or self._natural_width(document, sheets, closeups)
        self.index = self.run.trace.steps.index(sheets[0].step)
        self.verdict, self.story = run_verdict(self.run, self.index), story(sheets[0].step, self.run.trace)
        self.title, subtitle = _titles(document, self.run, self.index, view.operand)
        self._heading = self._headed(subtitle)
        top, largest = self._heading.y + 18, _LARGEST if width else _largest_scale(document, view, sheets)
        self.sides, self.bottom = self._placed(sheets, top, min(largest, (self.width - 2 * _MARGIN) / _across(sheets)))
        if closeups:
            self._zoom(closeups, round(top))
        self._callouts = self._called_out() if view.callouts else []

    def _natural_width(self, document: Document, sheets: list[Sheet], closeups: dict[Sheet, Closeup]) -> int:
        if self.view.zoom and len(document.shots) > 1:
            # A tour's frames have one size, so a zoomed shot is centred in the width of the others.
            return Page(document, self.run, replace(self.view, zoom=None), self.theme, self.measure).width
        wanted = max((each.width + _MARGIN for each in closeups.values()), default=0) * len(sheets) or _across(sheets)
        return min(WIDEST, max(NARROWEST, round(wanted) + 2 * _MARGIN))

    def _placed(self, sheets: list[Sheet], top: float, scale: float) -> tuple[list[Side], float]:
        """Side by side, and where they end below."""
        sides, x = [], (self.width - _across(sheets) * scale) / 2
        bottom = top + max(each.height for each in sheets) * scale + 12
        for each in sheets[::-1] if self.run.before else sheets:
            camera = Camera(scale, round(x), round(top), self.width, bottom, self._ratio)
            selection = find_selection(self.view.select, each.trace)
            animation = Animation(each, story(each.step, each.trace))
            sides.append(Side(each, camera, animation, highlight(each, selection) if selection else None))
            x += (each.width + _BETWEEN) * scale
        return sides, bottom

    def _called_out(self) -> list[Shape]:
        """In a band that is added below."""
        own, band = self.sides[-1 if self.run.before else 0], Band(self.view.callouts, self.width, self.measure)
        self.bottom += band.height + 6
        windows = own.closeup.windows if own.closeup else []
        return list(band.shapes(own.sheet, own.camera, own.corner or (0, 0), windows))

    def _sheets(self, width: float) -> tuple[list[Sheet], dict[Sheet, Closeup]]:
        sides = 1 + (self.run.other is not None)
        room = width / sides, _HEIGHT

        def sheets_of(view: View) -> list[Sheet]:
            return [side_sheet(self.run, view, side, self.theme, self.measure, room) for side in range(sides)]

        if not self.view.zoom:
            return sheets_of(self.view), {}
        sheets = zoomed_sheets(self.view, sheets_of)
        closeups = [] if whole_panels(self.view) else [Closeup(each, self.view, self.measure) for each in sheets]
        return sheets, {each.sheet: each for each in closeups if each.parts}

    def _zoom(self, closeups: dict[Sheet, Closeup], top: int) -> None:
        """A side that has nothing of what is named stays whole."""
        pitch, ratio = (self.width - _MARGIN) // len(self.sides), self._ratio
        cameras = {sheet: each.place(pitch - _MARGIN, ratio) for sheet, each in closeups.items()}
        height = int(max(camera.height for camera in cameras.values()))
        for at, side in enumerate(self.sides):
            camera = cameras.get(side.sheet) or Viewport().camera(side.sheet, pitch - _MARGIN, height, ratio)
            self.sides[at] = side._replace(
                camera=replace(camera, height=height),
                corner=(_MARGIN + at * pitch, top),
                closeup=closeups.get(side.sheet),
            )
        self.bottom = top + height + 12

    def picture(self, time: float | None) -> Picture:
        shapes: list[Shape] = []
        for side in self.sides:
            frame = side.frame(time)
            camera = side.camera
            if side.closeup:
                own = list(side.closeup.shapes(camera, frame))
            else:
                own = [*still_shapes(side.sheet, camera, frame.states), *moving_shapes(side.sheet, camera, frame)]
            if side.corner:
                own = list(framed(own, (*side.corner, int(camera.width), int(camera.height)), self.measure))
            shapes += own
        around = self.surround(time)
        return replace(around, shapes=shapes + around.shapes)

    def surround(self, time: float | None) -> Picture:
        """All that is not a sheet. It changes only from one beat to the next."""
        view, theme = self.view, self.theme
        flow = Flow(self.measure, _MARGIN, self.width - _MARGIN, self.bottom)
        if view.caption:
            flow.paragraph((view.caption, Font(15), theme.ink))
        elif not view.operand and (not view.explain or self.run.expanded.steps[view.step - 1].caption):
            flow.paragraph((step_caption(self.run, self.index, time, self.story), Font(14), theme.ink))
        selected = f"Selected: {view.select}. " * bool(view.select)
        flow.paragraph((selected + self.verdict.evidence, Font(11.5), theme.muted))
        shapes = self._heading.shapes + self._callouts + flow.shapes
        return Picture(self.width, round(flow.y) + _MARGIN - 4, theme.paper, shapes, self.title)

    def _headed(self, subtitle: str) -> Flow:
        said, theme = self.verdict, self.theme
        flow = Flow(self.measure, _MARGIN, self.width - _MARGIN, _MARGIN - 8)
        flow.paragraph((self.title, Font(21, bold=True), theme.ink))
        flow.paragraph((subtitle, Font(12.5, mono=True), theme.muted))
        if not self.view.operand:
            flow.y += 4
            headline = said.headline, Font(14, bold=True), theme.tone(said.tone)
            flow.paragraph(headline, (said.detail, Font(14), theme.ink))
        return flow


def page(document: Document, run: Run, view: View, theme: Theme, measure: Measure, ratio: float = 1.0) -> Picture:
    return Page(document, run, view, theme, measure, ratio).picture(view.time)
