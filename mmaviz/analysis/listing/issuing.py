"""The issue model's results as the timeline of a run."""

from collections import Counter
from dataclasses import dataclass

from mmaviz.analysis.listing.shown import Row, Shown, address
from mmaviz.analysis.listing.waiting import NO_ENCODINGS
from mmaviz.analysis.verdict import Verdict
from mmaviz.sass.instruction import Instruction
from mmaviz.sass.issues import Delay, Issue
from mmaviz.sass.timing import evidence
from mmaviz.words import count, listed

_MOST_BEATS = 48


@dataclass(eq=False, kw_only=True)
class Timeline(Shown):
    issues: list[Issue]


def lost(issues: list[Issue]) -> Counter[str]:
    """The idle cycles between the first issue and the last, by cause."""
    total: Counter[str] = Counter()
    for delay in (delay for each in issues[1:] for delay in each.delays):
        total[delay.cause] += delay.cycles
    return total


def delay_text(delay: Delay) -> str:
    return delay.cause + (f" ({address(delay.culprit)})" if delay.culprit and delay.cause != "stall count" else "")


def model_evidence(instruction: Instruction) -> str:
    return evidence(instruction.function.arch) + f" {NO_ENCODINGS}" * (instruction.control is None)


def timeline(instruction: Instruction, issues: list[Issue], latency: int) -> Timeline:
    first, last, idle = issues[0].instruction, issues[-1].instruction, lost(issues)
    is_loop = len(issues) > 1 and first.function.target(last) == first.index
    what = f"{count(len(issues), 'instruction')}, {address(first)} to {address(last)}"
    causes = listed([f"{cycles:,} to {cause}" for cause, cycles in idle.most_common()])
    detail = f"{'One turn of the loop' if is_loop else 'A straight run'}: {what}."
    detail += f" Idle cycles: {causes}." * bool(idle)
    detail += " No branch in it is taken." * any(each.instruction.name == "BRA" for each in issues[:-1])
    if any(each.instruction.known and each.instruction.known.unit == "global" for each in issues):
        detail += f" Global memory is taken to answer in {count(latency, 'cycle')}."
    headline = f"{count(issues[-1].cycle, 'cycle')} from the first issue to the last."
    stride = -(-len(issues) // _MOST_BEATS)
    return Timeline(
        instruction=instruction,
        said=Verdict("plain", headline, detail, model_evidence(instruction)),
        lines=[each.instruction for each in issues],
        issues=issues,
        captions=[_issue_caption(issues[min(at + stride, len(issues)) - 1]) for at in range(0, len(issues), stride)],
        columns=("address", "instruction", "issue cycle", "result cycle", "idle cycles before", "causes"),
        make_rows=lambda: list(map(_row, issues)),
    )


def _row(issue: Issue) -> Row:
    idle = sum(each.cycles for each in issue.delays)
    return address(issue.instruction), issue.instruction.text, issue.cycle, issue.done, idle, _delays(issue)


def _delays(issue: Issue) -> str:
    return listed([f"{each.cycles:,} to {delay_text(each)}" for each in issue.delays]) if issue.delays else ""


def _issue_caption(issue: Issue) -> str:
    after = f", after losing {_delays(issue)}" * bool(issue.delays)
    return f"Cycle {issue.cycle:,}: {issue.instruction.name} at {address(issue.instruction)} issues{after}."
