"""What one k step of a block tile reads, and what to say about it."""

from typing import cast

from msgspec import Struct

from mmaviz.analysis.links import first_k
from mmaviz.analysis.verdict import Verdict
from mmaviz.isa.tiled import BLOCK_REGISTERS, THREAD_REGISTERS, TiledMma
from mmaviz.machine.data import Matrix
from mmaviz.machine.multiply import arithmetic
from mmaviz.machine.trace import MultiplyStep, Trace
from mmaviz.words import count


class KStep(Struct, frozen=True):
    form: TiledMma
    whole: dict[str, Matrix]
    """A and B, of which the step multiplies one slice."""
    k: range


def k_step(step: MultiplyStep, trace: Trace) -> KStep:
    a, b = (trace.matrices.locate(step.registers[role].elements[0, 0])[0] for role in "ab")
    start = first_k(trace, step)
    return KStep(cast(TiledMma, step.form), {"a": a, "b": b}, range(start, start + step.mma.k))


def block_verdict(step: MultiplyStep, trace: Trace) -> Verdict:
    at = k_step(step, trace)
    form, depth = at.form, at.whole["a"].shape[1]
    down, across = form.repeats
    a, b, d = (form.operands[role].registers * form.operands[role].register_bits // 32 for role in "abd")
    headline = (
        f"Warp tile {form.warp_tile[0]}×{form.warp_tile[1]}: "
        f"{down}×{across} = {count(down * across, 'atom')} per warp and k step."
    )
    detail = (
        f"Block {form.m}×{form.n}×{depth} on {form.warps[0]}×{form.warps[1]} warps, in "
        f"{count(depth // form.k, 'k step')}. "
        f"Registers per thread: {d} for D, {a} for A, {b} for B, {a + b + d} in all."
    )
    crowded = ""
    if a + b + d > THREAD_REGISTERS:
        crowded = f" A thread has {THREAD_REGISTERS}, so they cannot all be held at once."
    elif (a + b + d) * form.threads > BLOCK_REGISTERS:
        crowded = f" A block has {BLOCK_REGISTERS:,}, too few for {form.threads:,} threads to hold them all at once."
    evidence = (
        f"The atom's layouts {form.layout_evidence}; arithmetic on sm_{trace.arch} "
        f"{arithmetic(form, trace.arch).evidence}. The order of warps and atoms is one that a kernel may choose."
    )
    return Verdict("bad" if crowded else "plain", headline, detail + crowded, evidence)
