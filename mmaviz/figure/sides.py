"""What to draw for a run: one sheet, or one for each side of a comparison."""

from msgspec.structs import replace

from mmaviz.analysis.comparison import comparison_verdict, differing
from mmaviz.analysis.verdict import Verdict, verdict
from mmaviz.figure.shapes import Measure
from mmaviz.figure.sheet import Sheet, compose, shown_step
from mmaviz.figure.theme import Theme
from mmaviz.machine.trace import MultiplyStep
from mmaviz.scene.build import Run
from mmaviz.scene.schema import View


def side_sheet(run: Run, view: View, side: int, theme: Theme, measure: Measure, room: tuple[float, float]) -> Sheet:
    if run.other is None:
        return compose(run.trace, view, theme, measure, room)
    index = shown_step(run.trace, view)
    sides = [(run.trace, index), (run.other.trace, run.counterpart(index))]
    (trace, own), (other_trace, other) = sides[::-1] if side else sides
    step = trace.steps[own]
    # With half the width each, a multiply shows its tiles alone.
    panels = view.panels or (("tiles",) if isinstance(step, MultiplyStep) else ("memory", "banks", "registers"))
    operand = view.operand if view.operand in step.roles else None
    marked = differing(step, other_trace.steps[other])
    return compose(
        trace,
        replace(view, step=own + 1, panels=panels, operand=operand),
        theme,
        measure,
        room,
        marked,
        f"{step.form.short_name} · sm_{trace.arch}",
    )


def run_verdict(run: Run, index: int) -> Verdict:
    own = verdict(run.trace.steps[index], run.trace)
    if run.other is None:
        return own
    other = run.other.trace.steps[run.counterpart(index)]
    evidence = dict.fromkeys(
        clause for each in (own, verdict(other, run.other.trace)) for clause in each.evidence.rstrip(".").split("; ")
    )
    said = comparison_verdict(run.trace.steps[index], run.trace.arch, other, run.other.trace.arch)
    return replace(said, evidence="; ".join(evidence) + ".")
