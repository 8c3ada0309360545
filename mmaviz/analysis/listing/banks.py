"""The register banks, cycle by cycle, for a page of a run."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from mmaviz.analysis.listing.issuing import lost, model_evidence
from mmaviz.analysis.listing.shown import Row, Shown, address
from mmaviz.analysis.verdict import Verdict
from mmaviz.sass.instruction import Instruction
from mmaviz.sass.issues import Delay, Issue, Read
from mmaviz.words import count, listed

BANKS = 2
_MOST_LINES, _MOST_CYCLES, _LONGEST_UNFOLDED = 12, 24, 3
_COLUMNS = "address, instruction, issue cycle, slot, register, bank, read cycle, reuse hit, kept, bubbles"


class Cycle(NamedTuple):
    """Or a stretch of cycles in which nothing happens."""

    number: int
    length: int
    line: int | None
    """The one that issues."""
    delay: Delay | None
    reads: list[tuple[int, int, Read]]
    """What the banks deliver: the line, which of its reads, and that read."""


@dataclass(eq=False, kw_only=True)
class Banks(Shown):
    issues: list[Issue]
    cycles: list[Cycle]
    earlier: list[Issue]
    later: list[Issue]
    """The rest of the run."""


def banks(instruction: Instruction, run: list[Issue]) -> Banks:
    """Of the page of the run that has the instruction."""
    at = instruction.index - run[0].instruction.index
    start, end = _page(run, at)
    issues, cycles = run[start:end], _cycles(run[start:end])
    return Banks(
        instruction=instruction,
        said=_verdict(run[at], run),
        lines=[each.instruction for each in issues],
        beyond=[each.instruction for each in run[:start][-1:] + run[end:][:1]],
        issues=issues,
        cycles=cycles,
        earlier=run[:start],
        later=run[end:],
        captions=[_cycle_caption(each, issues) for each in cycles],
        columns=tuple(_COLUMNS.split(", ")),
        make_rows=lambda: [_row(each, read) for each in issues for read in each.reads],
    )


def _page(run: list[Issue], at: int) -> tuple[int, int]:
    """The same for each line in it, so that the picture holds still until a line of another page is chosen."""
    end = at - at % _MOST_LINES
    limit = min(len(run), end + _MOST_LINES)
    while True:
        start, end = end, limit
        while end - start > 1 and len(_cycles(run[start:end])) > _MOST_CYCLES:
            end -= 1
        if at < end:
            return start, end


def _row(issue: Issue, read: Read) -> Row:
    line = address(issue.instruction), issue.instruction.text, issue.cycle
    return (
        *line,
        read.slot,
        read.register,
        read.bank,
        read.cycle,
        int(read.cycle is None),
        int(read.is_kept),
        issue.bubbles,
    )


def _cycles(issues: list[Issue]) -> list[Cycle]:
    issued = {each.cycle: line for line, each in enumerate(issues)}
    reads: dict[int, list[tuple[int, int, Read]]] = {}
    for line, each in enumerate(issues):
        for part, read in enumerate(each.reads):
            if read.cycle is not None:
                reads.setdefault(read.cycle, []).append((line, part, read))
    delays: dict[int, Delay] = {}
    for each in issues[1:]:
        start = each.cycle - sum(own.cycles for own in each.delays)
        for own in each.delays:
            delays[start], start = own, start + own.cycles
    starts = sorted({*issued, *reads, *delays, *(each + 1 for each in (*issued, *reads))})
    found: list[Cycle] = []
    delay: Delay | None = None
    for number, end in pairwise(starts):
        delay = None if number in issued else delays.get(number, delay)
        pieces = (
            [(each, 1) for each in range(number, end)] if end - number < _LONGEST_UNFOLDED else [(number, end - number)]
        )
        found += [Cycle(each, length, issued.get(each), delay, reads.get(each, [])) for each, length in pieces]
    return found


def _cycle_caption(cycle: Cycle, issues: list[Issue]) -> str:
    facts = [f"bank {read.bank} delivers {read.register}" for _, _, read in cycle.reads]
    if cycle.line is not None:
        issue = issues[cycle.line]
        hits = [each.register for each in issue.reads if each.cycle is None]
        facts.insert(
            0, f"{issue.instruction.name} issues" + (f", with {listed(hits)} from the reuse cache" if hits else "")
        )
    elif cycle.delay:
        facts.insert(0, f"nothing issues ({cycle.delay.cause})")
    when = (
        f"Cycle {cycle.number:,}"
        if cycle.length == 1
        else f"Cycles {cycle.number:,}–{cycle.number + cycle.length - 1:,}"
    )
    return f"{when}: {'; '.join(facts) or 'nothing happens'}."


def _verdict(issue: Issue, run: list[Issue]) -> Verdict:
    bubbles, reads = lost(run)["bank conflict"], [read for each in run for read in each.reads]
    hits = sum(each.cycle is None for each in reads)
    whole = f"In its {count(len(run), 'instruction')}, {hits:,} of {count(len(reads), 'read')} hit the reuse cache"
    whole += f", and the warp issues in {(len(run) - 1) / run[-1].cycle:.0%} of the cycles." if run[-1].cycle else "."
    origins: dict[str, list[str]] = {}
    for read in sorted(issue.reads, key=lambda each: BANKS if each.cycle is None else each.bank):
        origins.setdefault("the reuse cache" if read.cycle is None else f"bank {read.bank}", []).append(read.register)
    own = ", and ".join(f"{listed(names)} from {origin}" for origin, names in origins.items())
    detail = f"{whole} {address(issue.instruction)} reads {own or 'no general register'}."
    evidence = model_evidence(issue.instruction)
    if bubbles:
        return Verdict("bad", f"Bank conflicts cost this run {count(bubbles, 'cycle')}.", detail, evidence)
    return Verdict("good", "No cycle of this run is lost to the banks.", detail, evidence)
