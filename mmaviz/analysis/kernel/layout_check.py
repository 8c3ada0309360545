"""Explains an output that did not receive the products that it should, once each."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from mmaviz.analysis.kernel.blame import Blame, Explanation, Fault
from mmaviz.analysis.kernel.block_run import BlockRun
from mmaviz.analysis.kernel.misplaced import misplaced
from mmaviz.analysis.kernel.operand_faults import Multiply, Side, first_fault, multiplies
from mmaviz.analysis.kernel.product import Product, final_tags
from mmaviz.analysis.kernel.register_blame import first_mistake
from mmaviz.arrays import Array, distinct
from mmaviz.machine.data import NOTHING
from mmaviz.machine.trace import Mismatch
from mmaviz.ptx.addresses import FIRST_ARRAY
from mmaviz.ptx.findings import Severity, found
from mmaviz.ptx.recording import Shown, Stretch
from mmaviz.ptx.run import Outcome
from mmaviz.ptx.tags import SUM, UNSET
from mmaviz.words import count, numbered, ranges

_UNEXPLAINED = "Wrong sum"
"""Left out where another error accounts for it."""


def explain(outcome: Outcome, meant: Product, wrong: Array, record: Callable[[int], BlockRun]) -> BlockRun:
    """Adds a finding to the outcome. Returns the block that shows it. `wrong` says which elements of c are."""
    owners = outcome.tally.owners.get(meant.region, np.zeros(len(wrong), np.int32))
    written = wrong & (owners > 0)
    own = owners[written] - 1
    run = record(outcome.recording.block if outcome.recording.block in own or not len(own) else int(own[0]))
    case = _Case(run, meant, wrong, final_tags(outcome, meant.region)[:, 0])
    blame, text, mismatch = case.explain()
    if blame.mistake == _UNEXPLAINED and any(each.severity == "error" for each in outcome.findings):
        return run
    other = run.instruction(blame.other[0]) if blame.other else None
    if blame.other and (there := run.line(blame.other[0])) not in f"{run.line(blame.step)} {blame.advice}":
        verb = "stored" if any(each.writes for each in run.steps[blame.other[0]].stretches) else "read"
        text += f" (the tile is {verb} at {there})"
    total = f"all {wrong.size:,}" if wrong.all() else f"{wrong.sum():,} of the {wrong.size:,}"
    text = (
        f"if {meant} is meant, " * meant.is_inferred
        + f"{text}, and {total} elements of {meant.c.matrix.name} are wrong"
    )
    message = f"{blame.mistake}: {text}{'; ' * bool(blame.advice)}{blame.advice}."
    at, block = run.steps[blame.step].at, run.recording.block
    severity: Severity = "warning" if meant.is_inferred else "error"
    outcome.tally.add(found("layout", severity, message, block, at, run.instruction(blame.step), other))
    run.recording.marks["layout", at] = Shown(blame.step, blame.thread, blame.other, mismatch)
    return run


@dataclass(eq=False)
class _Case:
    run: BlockRun
    meant: Product
    wrong: Array
    final: Array

    def name(self, element: int) -> str:
        matrices = self.run.launch.arguments.matrices
        if 0 <= element < SUM:
            return matrices.name_of(element)
        return "a plain number" if element < 0 else "unwritten bytes" if element >= UNSET else "another sum"

    def stored(self, stretch: Stretch) -> tuple[Array, Array]:
        """[row, element]: the offsets in c, and the tags that go there."""
        size = self.meant.c.matrix.dtype.bits // 8
        offsets = (stretch.addresses[:, None] + np.arange(0, stretch.raw.shape[1], size)) // size
        return offsets.clip(max=len(self.wrong) - 1), stretch.tags[:, ::size]

    def explain(self) -> Explanation:
        meant, first = self.meant, self.meant.c.matrix.first
        stores = [
            (index, each)
            for index, step in enumerate(self.run.steps)
            for each in step.stretches
            if each.writes and each.region == meant.region
        ]
        faulty = [(index, each, bad) for index, each in stores if (bad := self._bad(each)).any()]
        if not faulty:
            return self._never_stored(stores)
        index, stretch, bad = faulty[0]
        offsets, tags = (np.concatenate([self.stored(each)[part][own] for _, each, own in faulty]) for part in range(2))
        homes = meant.places_of(tags)
        place = int(offsets[(homes < 0).argmax()]) + first
        chain = multiplies(self.run, meant, place)
        fault = first_fault(chain) if chain and all(each.is_aligned for each in chain) else None
        if homes.min() >= 0 and not (fault and self._sums_were_misdirected(chain, offsets, homes - first)):
            places, sums = self.stored(stretch)
            return misplaced(self.run, meant, index, stretch.threads, places + first, meant.places_of(sums))
        if fault:
            return self._wrong_operand(*fault)
        if chain and (coverage := self._coverage(chain, place)):
            return coverage
        row, column = np.argwhere(bad)[0]
        what = f"{self.name(int(offsets[0]) + first)} gets {self.name(int(self.stored(stretch)[1][row, column]))}"
        return (
            Blame(index, int(stretch.threads[row]), _UNEXPLAINED, ""),
            f"{what}, not the products of {meant.a} @ {meant.b}",
            None,
        )

    def _bad(self, stretch: Stretch) -> Array:
        offsets, tags = self.stored(stretch)
        return np.asarray((tags != self.meant.tags[offsets]) & self.wrong[offsets])

    def _sums_were_misdirected(self, chain: list[Multiply], offsets: Array, homes: Array) -> bool:
        """The sums are whole but in the wrong places: whether the loads are to blame for that, and not the store."""
        if not all(side.is_regular for each in chain for side in each.sides):
            return True
        made = [
            held.tags[step.active].ravel()
            for step in self.run.steps
            for held in step.results.values()
            if held.tags is not None
        ]
        is_missing = not np.isin(self.meant.tags[offsets], np.concatenate(made)).all()
        stored_twice = (
            len(distinct(self.final[self.wrong & (self.final >= SUM)])) < (self.wrong & (self.final >= SUM)).sum()
        )
        return is_missing and bool(stored_twice or (~self.wrong[homes]).any())

    def _wrong_operand(self, multiply: Multiply, side: Side, k: Array) -> Explanation:
        fault = Fault(self.run, multiply, side, k, self._is_starved(side, multiply.sides[side is multiply.sides[0]]))
        has, needs = (self.name(int(each[fault.first])) for each in (fault.has, fault.needs))
        operand = (
            f"operand {side.role.upper()} of the {'mma' if fault.form else 'product'} at {self.run.line(multiply.step)}"
        )
        numbers = np.arange(fault.has.shape[0]), np.arange(fault.has.shape[1])
        shown = Mismatch(operand, np.where(fault.has < SUM, fault.has, NOTHING), fault.needs, numbers)
        return first_mistake(fault), f"{operand} has {has} where it needs {needs}", shown

    def _is_starved(self, side: Side, other: Side) -> bool:
        """Over the lines of c that the block stores, and the k that it reads of the other array."""
        stretches = [each for step in self.run.steps for each in step.stretches if each.region >= FIRST_ARRAY]
        read = distinct(
            np.concatenate([each.tags.ravel() for each in stretches if not each.writes] or [side.has.ravel()])
        )
        places = [
            self.stored(each)[0].ravel() for each in stretches if each.writes and each.region == self.meant.region
        ]
        lines = self.meant.c.coordinates(np.concatenate(places) + self.meant.c.matrix.first)[[0, side.axis]]
        ks = distinct(other.term.coordinates(read)[3 - other.axis])
        needs = replace(side, lines=np.unique(lines, axis=1)).needs(ks[ks >= 0])
        return self.run.recording.is_complete and not np.isin(needs[needs >= 0], read).all()

    def _coverage(self, chain: list[Multiply], place: int) -> Explanation | None:
        """Every multiply is sound by itself, so k is not covered once."""
        ks = [np.where(each.sides[1].k >= 0, each.sides[0].k, NOTHING) for each in chain]
        times = np.bincount(np.concatenate(ks)[np.concatenate(ks) >= 0], minlength=self.meant.a.ids.shape[2])
        skipped, repeated = np.flatnonzero(times == 0), np.flatnonzero(times > 1)
        if not len(skipped) and not len(repeated):
            return None
        facts = [f"never gets k = {ranges(skipped)}"] * bool(len(skipped))
        facts += [f"gets k = {ranges(repeated)} {count(int(times.max()), 'time')}"] * bool(len(repeated))
        text, mistake = (
            f"{self.name(place)} {' and '.join(facts)}",
            f"A range of k is {'repeated' if len(repeated) else 'skipped'}",
        )
        culprit = [each for each, k in zip(chain, ks, strict=True) if np.isin(k, repeated).any()][1:2] or chain[-1:]
        advice = (
            "check the loop over k, and that it reads nothing left from an earlier turn"
            if len(repeated)
            else "check the loop over k, and that the accumulator is not reset inside it"
        )
        blame = Blame(culprit[0].step, culprit[0].thread, mistake, advice)
        side = culprit[0].sides[0]
        if len(repeated) and len(skipped) >= len(side.k) and side.wrong(skipped[: len(side.k)]).any():
            blame, _, shown = self._wrong_operand(culprit[0], side, skipped[: len(side.k)])
            return blame._replace(mistake=mistake), text, shown
        return blame, text, None

    def _never_stored(self, stores: list[tuple[int, Stretch]]) -> Explanation:
        rows, columns = np.divmod(np.flatnonzero(self.wrong), self.meant.c.matrix.shape[1])
        text = (
            f"nothing is stored in {self.name(int(self.wrong.argmax()) + self.meant.c.matrix.first)}, nor in others "
            f"of {numbered('row', distinct(rows))} and {numbered('column', distinct(columns))}"
        )
        step, thread = (
            (stores[0][0], int(stores[0][1].threads[0]))
            if stores
            else (len(self.run.steps) - 1, int(self.run.steps[-1].active.argmax()))
        )
        return Blame(step, thread, "Missing results", "check the grid, and the store's index and condition"), text, None
