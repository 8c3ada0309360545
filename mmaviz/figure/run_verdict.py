"""The verdict above a run's picture: of its step, its findings, its fix or its comparison."""

from msgspec.structs import replace

from mmaviz.analysis.links import related_multiply
from mmaviz.analysis.verdict import Verdict, verdict, with_finding
from mmaviz.machine.trace import MoveStep
from mmaviz.scene.build import Run
from mmaviz.scene.variables import value_of, values_of
lazy from mmaviz.analysis.comparison import comparison_verdict, fix_verdict
lazy from mmaviz.analysis.kernel.verdicts import moment_verdict
lazy from mmaviz.scene.remedies import tried


def _checked(said: Verdict, run: Run, index: int) -> Verdict:
    finding = next((each for each in run.findings if each.concerns(index)), None)
    errors = [each for each in run.findings if each.severity == "error"]
    if errors and finding not in errors:
        pointer = f"Step {errors[0].step + 1} has an error: {errors[0].headline}"
        return replace(said, tone="bad" if said.tone == "bad" else "plain", detail=f"{said.detail} {pointer}")
    if not run.findings and said.tone == "good" and _feeds_multiply(run, index):
        # Conflicts are counted over a free name's range, but identities only at its value.
        free = [f"{name} = {value_of(each)}" for name, each in run.expanded.variables.items() if values_of(each)[1:]]
        subject = f"With {', '.join(free)}, the mma" if free else "The mma"
        return replace(said, detail=f"{said.detail} {subject} gets the elements that it needs.")
    if finding and finding.remedies:
        finding = tried(run, finding)
    return with_finding(said, finding, len(errors[1:])) if finding else said


def _feeds_multiply(run: Run, index: int) -> bool:
    step = run.trace.steps[index]
    return isinstance(step, MoveStep) and not step.access.form.store and bool(related_multiply(run.trace, index))


def run_verdict(run: Run, index: int) -> Verdict:
    if run.expanded.listing:
        return run.shown.said if run.shown else Verdict("plain", "", "")
    if run.expanded.kernel:
        return moment_verdict(run.moment) if run.moment else Verdict("plain", "", "")
    own = verdict(run.trace.steps[index], run.trace)
    if run.other is None:
        return _checked(own, run, index)
    if run.before:
        said = fix_verdict(run.other.trace, run.trace, run.before.tile)
        return _checked(replace(said, evidence=f"{said.evidence} {own.evidence}"), run, index)
    other = run.other.trace.steps[run.counterpart(index)]
    evidence = dict.fromkeys(
        clause for each in (own, verdict(other, run.other.trace)) for clause in each.evidence.rstrip(".").split("; ")
    )
    said = comparison_verdict(run.trace.steps[index], run.trace.arch, other, run.other.trace.arch)
    return replace(said, evidence="; ".join(evidence) + ".")
