"""What to draw for a run: one sheet, or one for each side of a comparison."""

from copy import replace
from typing import TYPE_CHECKING

import numpy as np

from mmaviz.figure.shapes import Measure
from mmaviz.figure.sheet import Framing, Sheet, compose
from mmaviz.figure.theme import Theme
from mmaviz.machine.data import NOTHING
from mmaviz.machine.trace import LaneStep, MoveStep, MultiplyStep, Step, Trace
from mmaviz.scene.build import Run
from mmaviz.scene.schema import PANELS, View
from mmaviz.scene.views import shown_step
from mmaviz.words import count
lazy from mmaviz.analysis.comparison import differing
lazy from mmaviz.figure.spots import shows_spots

if TYPE_CHECKING:
    from mmaviz.analysis.kernel.moments import Moment

_ROOM_FOR_TWO = 820


def side_sheet(run: Run, view: View, side: int, theme: Theme, measure: Measure, room: tuple[float, float]) -> Sheet:
    sheet = _sized_sheet(run, view, side, theme, measure, room)
    # A panel that is pointed at stays, even where it would not fit.
    if (view.zoom or view.callouts) and not view.panels and run.other is None and not shows_spots(sheet, view):
        return _sized_sheet(run, replace(view, panels=PANELS), side, theme, measure, room)
    return sheet


def _sized_sheet(run: Run, view: View, side: int, theme: Theme, measure: Measure, room: tuple[float, float]) -> Sheet:
    if not (run.before or (run.other and view.explain)):
        return _own_sheet(run, view, side, theme, measure, room)
    # Of one size, the two sides get one scale and line up.
    both = [_own_sheet(run, view, each, theme, measure, room) for each in range(2)]
    return replace(both[side], width=max(each.width for each in both), height=max(each.height for each in both))


def _is_short(step: Step) -> bool:
    return not isinstance(step, MoveStep) or step.access.wavefronts <= 16


def _own_sheet(run: Run, view: View, side: int, theme: Theme, measure: Measure, room: tuple[float, float]) -> Sheet:
    if run.shown:
        shown = run.trace, view, Framing(run.shown.marked)
    elif run.moment and not run.other and _reads_unwritten(run.moment):
        shown = run.trace, view, Framing(np.array([NOTHING]), "never written")
    elif run.other is None:
        wrong = [each for found in run.findings if found.concerns(shown_step(run.trace, view)) for each in found.wrong]
        shown = run.trace, view, Framing(np.array(wrong, int), "misplaced")
    elif run.moment and run.other.moment:
        shown = _moment_side(run, view, side, room[0])
    else:
        shown = _compared_side(run, view, side)
    return compose(shown[0], shown[1], theme, measure, room, shown[2])


def _reads_unwritten(moment: Moment) -> bool:
    return isinstance(moment.trace.steps[0], MoveStep) and any(each.kind == "uninitialized" for each in moment.findings)


def _compared_side(run: Run, view: View, side: int) -> tuple[Trace, View, Framing]:
    assert run.other
    index = shown_step(run.trace, view)
    sides = [(run.trace, index), (run.other.trace, run.counterpart(index))]
    (trace, own), (other_trace, other) = sides[::-1] if side else sides
    step = trace.steps[own]
    # With half the width each, a multiply shows its tiles alone.
    panels = view.panels or (("tiles",) if isinstance(step, MultiplyStep) else ("memory", "banks", "registers"))
    title = f"{step.form.short_name} · sm_{trace.arch}"
    if run.before:
        title = "Before" if side else "After"
        if isinstance(step, MoveStep):
            panels = view.panels or ("memory", "banks")
            title += f" · {step.form.short_name}: {count(step.access.wavefronts, 'wavefront')}"
    operand = view.operand if view.operand in step.roles else None
    # Before and after come out alike: side by side within each, if either is too tall to stack.
    stacks = not run.before or all(_is_short(each.steps[at]) for each, at in sides)
    framing = Framing(differing(step, other_trace.steps[other]), "differs", title, stacks)
    return trace, replace(view, step=own + 1, panels=panels, operand=operand), framing


def _moment_side(run: Run, view: View, side: int, room: float) -> tuple[Trace, View, Framing]:
    """An access of a kernel beside its fix, or beside the one that it races with."""
    own = (run.other or run) if side else run
    assert own.moment
    is_short = room < _ROOM_FOR_TWO and isinstance(own.trace.steps[0], MoveStep)
    panels = view.panels or (("banks",) if is_short else ("memory", "banks"))
    title = f"{'Before' if side else 'After'} · {own.moment.said.headline}"
    if run.before:
        return own.trace, replace(view, panels=panels, operand=None), Framing(title=title, stacks=False)
    assert run.moment and run.other and run.other.moment
    step, place = own.trace.steps[0], own.moment.run.line(own.moment.index)
    panels = view.panels or (("memory",) if isinstance(step, MoveStep) or step.stored else ("registers",))
    title = f"{'The other' if side else 'This access'}: {place}, warp {own.moment.warp}"
    trace = own.trace
    if isinstance(step, LaneStep) and step.stored:
        trace = replace(trace, steps=[replace(step, excerpts={})])
    marked = own.moment.elements_at(np.intersect1d(run.moment.shared_bytes, run.other.moment.shared_bytes))
    return trace, replace(view, panels=panels, operand=None), Framing(marked, "touched by both", title)
