"""What to say about a step, in one sentence."""

from functools import singledispatch
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from mmaviz.analysis.fixes import Fix, accesses_of, find_fixes
from mmaviz.arrays import distinct
from mmaviz.isa.moves import LaneMove
from mmaviz.machine.banks import Access
from mmaviz.machine.multiply import arithmetic
from mmaviz.machine.trace import CopyStep, MoveStep, MultiplyStep, Step, Trace
from mmaviz.words import count, numbered


class Verdict(Struct, frozen=True):
    tone: Literal["good", "bad", "plain"]
    headline: str
    detail: str
    evidence: str = ""
    """How the facts behind it are known."""
    fixes: tuple[Fix, ...] = ()


@singledispatch
def verdict(step: Step, trace: Trace) -> Verdict:
    summary = step.form.summary
    return Verdict(
        "plain", "No memory is touched.", f"{step.form.short_name} {summary}.", f"Layouts {step.form.layout_evidence}."
    )


@verdict.register
def _(step: MoveStep, trace: Trace) -> Verdict:
    fixes = find_fixes(step.tile, accesses_of(trace, step.tile), trace.arch) if step.access.conflicts else []
    said = access_verdict(step.access, trace.arch, tuple(fixes))
    if step.form.layout_evidence == "documented":
        return replace(said, evidence="Layouts documented; wavefront counts modelled on those of 16-bit matrices.")
    return said


@verdict.register
def _(step: CopyStep, trace: Trace) -> Verdict:
    moved = step.elements("d") >= 0 if "d" in step.registers else step.stored["d"].slots >= 0
    size = count(int(moved.sum()) * step.dtype("d").bits // 8, "byte")
    return Verdict(
        "plain",
        f"{size}, {place_name(step, 'a')} to {place_name(step, 'd')}.",
        step.facts,
        f"Layouts {step.form.layout_evidence}.",
    )


def place_name(step: Step, role: str) -> str:
    return f"{step.stored[role].space} memory" if role in step.stored else "registers"


@verdict.register
def _(step: MultiplyStep, trace: Trace) -> Verdict:
    form = step.mma
    products = len(step.elements("d"))
    work = products * form.m * form.n * form.stored_k
    operations = f"{2 * work:,} {'FLOP' if form.d.is_float else 'operations'}"
    headline = f"{'Four independent products: ' * (products > 1)}{work:,} multiply-adds, {operations}."
    rule = arithmetic(form, trace.arch)
    detail = f"On sm_{trace.arch}: {rule.description}."
    if form.sparse and "metadata" in step.registers:
        suppliers = np.flatnonzero((step.registers["metadata"].elements[:4] >= 0).any(axis=1))
        headline = (
            f"Of every four lanes, {numbered('lane', suppliers)} "
            f"suppl{'ies' if len(suppliers) == 1 else 'y'} the metadata."
        )
    elif "b" in step.stored:
        headline = f"B's descriptor is {step.stored['b'].descriptor}."
        detail = f"{work:,} multiply-adds. {detail}"
    return Verdict(
        "plain", headline, detail, f"Layouts {form.layout_evidence}; arithmetic on sm_{trace.arch} {rule.evidence}."
    )


def access_verdict(access: Access, arch: int, fixes: tuple[Fix, ...]) -> Verdict:
    elsewhere = f" and modelled for sm_{arch}" * (arch != 90)
    evidence = f"Wavefront counts measured on sm_90{elsewhere}; their order within a phase is illustrative."
    if not access.conflicts:
        detail = (
            "Within each phase, no bank is asked for two different words." if access.ideal else "No lane is active."
        )
        if len(distinct(access.addresses[access.active])) < access.active.sum():
            detail += (
                " Of lanes with one address, one wins."
                if access.form.store
                else " Lanes with one address share a broadcast."
            )
        return Verdict("good", f"No conflicts: {count(access.wavefronts, 'wavefront')}.", detail, evidence)
    detail = _cause(access) + " No padding or swizzle of the tile helps." * (not fixes)
    return Verdict("bad", f"{access.wavefronts} wavefronts, {access.ideal} would do.", detail, evidence, fixes)


def _cause(access: Access) -> str:
    phase = access.active & (access.phase == access.costs.argmax())
    first_banks = access.banks[:, 0]
    bank = first_banks[np.where(phase, access.turn, -1).argmax()]
    rivals = np.flatnonzero(phase & (first_banks == bank))
    lanes = numbered("lane", rivals)
    strides = distinct(np.abs(np.diff(access.addresses[phase]) / np.diff(np.flatnonzero(phase))))
    every = "both" if len(rivals) == 2 else "all"
    if len(strides) > 1 or strides[0] % 1:
        return f"{lanes.capitalize()} are served together and need {access.costs.max()} different words of bank {bank}."
    subject = "Neighbouring lanes" if isinstance(access.form, LaneMove) else "Rows"
    return f"{subject} are {strides[0]:.0f} bytes apart, so {lanes} {every} start in bank {bank}."
