"""Composes a figure for a document: title, verdict, picture, caption and how its facts are known."""

from mmaviz.analysis.selection import find_selection
from mmaviz.figure.draw import Camera, moving_shapes, still_shapes
from mmaviz.figure.frame import Animation, caption_at
from mmaviz.figure.highlight import highlight
from mmaviz.figure.shapes import Font, Measure, Picture, Shape, Text
from mmaviz.figure.sides import run_verdict, side_sheet
from mmaviz.figure.story import Story, story
from mmaviz.figure.theme import Theme
from mmaviz.scene.build import Run
from mmaviz.scene.schema import Document, View

NARROWEST, WIDEST = 800, 1600
_MARGIN, _BETWEEN = 24, 56
_ROOM, _HEIGHT = 1760, 740


def step_caption(run: Run, index: int, time: float | None, told: Story) -> str:
    """The author's caption for the step at rest, else the derived one."""
    return (time is None and run.expanded.steps[index].caption) or caption_at(time, told)


def page(document: Document, run: Run, view: View, theme: Theme, measure: Measure, ratio: float = 1.0) -> Picture:
    trace = run.trace
    sides = 1 + (run.other is not None)
    sheets = [side_sheet(run, view, side, theme, measure, (_ROOM / sides, _HEIGHT)) for side in range(sides)]
    sheet, across = sheets[0], sum(each.width for each in sheets) + _BETWEEN * (sides - 1)
    width = min(WIDEST, max(NARROWEST, round(across) + 2 * _MARGIN))
    scale = min(1.25, (width - 2 * _MARGIN) / across)
    flow = _Flow(measure, width - _MARGIN)
    said, told = run_verdict(run, trace.steps.index(sheet.step)), story(sheet.step, trace)
    title = document.title or sheet.step.form.short_name + f", operand {(view.operand or '').upper()}" * bool(
        view.operand
    )
    flow.paragraph((title, Font(21, bold=True), theme.ink))
    position = f" · step {trace.steps.index(sheet.step) + 1} of {len(trace.steps)}" * (len(document.steps) > 1)
    flow.paragraph((f"{sheet.step.form.name} · sm_{trace.arch}{position}", Font(12.5, mono=True), theme.muted))
    if not view.operand:
        flow.y += 4
        flow.paragraph((said.headline, Font(14, bold=True), theme.tone(said.tone)), (said.detail, Font(14), theme.ink))
    top = flow.y + 18
    flow.y = top + max(each.height for each in sheets) * scale + 12
    shapes: list[Shape] = []
    x = (width - across * scale) / 2
    for each in sheets[::-1] if run.before else sheets:
        camera = Camera(scale, round(x), round(top), width, flow.y, ratio)
        selection = find_selection(view.select, each.trace)
        frame = Animation(each, story(each.step, each.trace)).frame(
            view.time, highlight(each, selection) if selection else None
        )
        shapes += [*still_shapes(each, camera, frame.states), *moving_shapes(each, camera, frame)]
        x += (each.width + _BETWEEN) * scale
    if not view.operand and (not view.explain or run.expanded.steps[view.step - 1].caption):
        flow.paragraph((step_caption(run, trace.steps.index(sheet.step), view.time, told), Font(14), theme.ink))
    flow.paragraph((f"Selected: {view.select}. " * bool(view.select) + said.evidence, Font(11.5), theme.muted))
    return Picture(width, round(flow.y) + _MARGIN - 4, theme.paper, flow.shapes + shapes, title)


class _Flow:
    """Sets paragraphs one under the other, wrapped at the right margin."""

    def __init__(self, measure: Measure, right: float) -> None:
        self.measure, self.right = measure, right
        self.y = _MARGIN - 8.0
        self.shapes: list[Shape] = []

    def paragraph(self, *runs: tuple[str, Font, int]) -> None:
        leading = max(font.size for _, font, _ in runs) * 1.45
        x = float(_MARGIN)
        for text, font, color in runs:
            rest = " ".join(text.split())
            while rest:
                line = self._longest(rest, font, self.right - x, must_fit=x == _MARGIN)
                if line:
                    self.shapes.append(Text(x, self.y + leading * 0.8, line, font, color, follows=x > _MARGIN))
                rest = rest[len(line) :].lstrip()
                x, self.y = (_MARGIN, self.y + leading) if rest else (x + self.measure(line, font) + 10, self.y)
        self.y += leading

    def _longest(self, text: str, font: Font, room: float, must_fit: bool) -> str:
        """Whole words where any fit; a text with no spaces breaks between characters."""
        if self.measure(text, font) <= room:
            return text
        low, high = 0, len(text)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if self.measure(text[:middle], font) <= room else (low, middle)
        return text[: low + 1].rpartition(" ")[0] or text[: max(1, low)] * must_fit
