"""How the results of two runs differ."""

from typing import Literal

import numpy as np

from mmaviz.analysis.fixes import WRITER_TOO, accesses_of, describe_mode, hardware_mode
from mmaviz.analysis.verdict import Verdict
from mmaviz.arrays import Array
from mmaviz.machine import formats
from mmaviz.machine.trace import MultiplyStep, Step, Trace
from mmaviz.words import count


def _agree(first: Array, second: Array) -> Array:
    return np.asarray((first == second) | ((first != first) & (second != second)))


def differing(step: Step, other: Step) -> Array | None:
    """The elements of this step's D that have another value in the other's. None where they are not the same
    product.
    """
    if not (isinstance(step, MultiplyStep) and isinstance(other, MultiplyStep)) or step.mma.k != other.mma.k:
        return None
    rows, columns = (min(pair) for pair in zip(step.result.shape, other.result.shape, strict=True))
    mine, theirs = (formats.decode(each.result.patterns[:rows, :columns], each.mma.d) for each in (step, other))
    return np.asarray(step.result.ids[:rows, :columns][~_agree(mine, theirs)])


def fix_verdict(before: Trace, after: Trace, name: str) -> Verdict:
    """Over all the loads and stores of the tile."""
    old, new = before.tiles[name], after.tiles[name]
    accesses = accesses_of(after, new)
    was, now = (sum(access.wavefronts for access in each) for each in (accesses_of(before, old), accesses))
    ideal = sum(access.ideal for access in accesses)
    left = "No conflicts" if now == ideal else f"{ideal:,} would do"
    memory = "no more memory" if new.size <= old.size else f"{count(new.size - old.size, 'byte')} more"
    mode = describe_mode(hardware_mode(new.layout, new.dtype.bits))
    tone: Literal["good", "plain"] = "good" if now == ideal else "plain"
    return Verdict(
        tone,
        f"{count(was, 'wavefront')} before, {now:,} after.",
        f"Summed over {len(accesses):,} accesses. " * (len(accesses) > 1) + f"{left}; {memory}; {mode}.",
        WRITER_TOO,
    )


def comparison_verdict(step: Step, arch: int, other: Step, other_arch: int) -> Verdict:
    names = [
        f"sm_{each}" if step.form == other.form else f"{own.form.short_name} on sm_{each}"
        for own, each in ((step, arch), (other, other_arch))
    ]
    sides = f"Left: {names[0]}. Right: {names[1]}."
    different = differing(step, other)
    if different is None or not isinstance(step, MultiplyStep) or not isinstance(other, MultiplyStep):
        return Verdict("plain", "Side by side.", f"{sides} A selection lights the same element in both.")
    shared = min(step.result.shape[0], other.result.shape[0]) * min(step.mma.n, other.mma.n)
    if not len(different):
        return Verdict("good", f"All {shared:,} results agree.", sides)
    return Verdict("bad", f"{len(different):,} of {shared:,} results differ.", sides)
