"""What to say of a cost that is counted for a whole instruction: wavefronts of shared memory, sectors of global."""

from collections.abc import Sequence

from msgspec.structs import replace

from mmaviz.analysis.collision import explanation, worst_collision
from mmaviz.analysis.verdict import Verdict, wavefronts_headline
from mmaviz.arrays import Array, distinct
from mmaviz.isa.copies import AsyncCopy
from mmaviz.isa.moves import LaneMove
from mmaviz.machine.async_banks import async_wavefronts
from mmaviz.machine.banks import Access
from mmaviz.machine.trace import CopyStep
from mmaviz.ptx.costs import SECTOR
from mmaviz.words import count

_EVIDENCE = "Wavefronts as Nsight Compute's Source view counts them, measured on sm_90."
_COPY_COST = (
    "A wavefront of cp.async carries part of one 128-byte line of global memory to one line of shared memory, "
    "so short or padded rows cost more, with no bank conflict."
)


def sectors_verdict(accesses: Sequence[tuple[Array, int]]) -> Verdict:
    """Each access is the lanes' addresses in one array, and the bytes at each."""
    used = sum(len(distinct(addresses // SECTOR)) for addresses, _ in accesses)
    ideal = sum(-(-len(distinct(addresses)) * width // SECTOR) for addresses, width in accesses)
    headline = f"{count(used, 'sector')} of global memory, {'fully used' if used == ideal else f'{ideal} would do'}."
    return Verdict("good" if used == ideal else "plain", headline, "", "Sector counts measured on sm_90.")


def wavefronts_verdict(wavefronts: int, ideal: int, parts: Sequence[Access], is_copy: bool) -> Verdict:
    """`parts` are what the banks see of the instruction."""
    headline = wavefronts_headline(wavefronts, ideal)
    if wavefronts <= ideal:
        return Verdict("good", headline, "", _EVIDENCE)
    worst = max(parts, key=lambda each: each.conflicts, default=None)
    if worst and (collision := worst_collision(worst)):
        made_of = f"The compiler makes {len(parts)} accesses of it. " * (len(parts) > 1)
        return Verdict("bad", headline, made_of + explanation(worst, collision), _EVIDENCE)
    if is_copy:
        return Verdict("plain", headline, _COPY_COST, _EVIDENCE)
    return Verdict("bad", headline, "Lanes with one address, or with one bank, take turns.", _EVIDENCE)


def async_copy_verdict(step: CopyStep, form: AsyncCopy) -> Verdict:
    """Of a scene's cp.async, as a kernel's is counted."""
    size = step.dtype("d").bits // 8
    source, shared = (step.stored[role].slots[:, 0] * size for role in "ad")
    sizes, active = (step.stored["a"].slots >= 0).sum(axis=1) * size, shared >= 0
    lanes = (each[None] for each in (shared.clip(0), source.clip(0), sizes, active))
    wavefronts, ideal = (int(each[0]) for each in async_wavefronts(form, *lanes))
    store = LaneMove(store=True, type_name="b32", vector=form.width // 4, targets=form.targets)
    said = wavefronts_verdict(wavefronts, ideal, [Access(store, shared.clip(0), active)], is_copy=True)
    is_whole = bool((sizes[active] == form.width).all())
    sectors = sectors_verdict([(source[active], form.width)]).headline * is_whole
    # With a size in between, the count also takes the sources of lanes that read nothing, which a step does not keep.
    is_estimate = form.cache == "cg" and (sizes % form.width).any() and not sizes[active].all()
    detail = " ".join(filter(None, (said.detail, step.facts, sectors)))
    return replace(said, detail=detail, evidence="Wavefronts estimated." if is_estimate else said.evidence)
