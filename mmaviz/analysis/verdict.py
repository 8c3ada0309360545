"""What to say about a step, in one sentence."""

from functools import singledispatch
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from mmaviz.analysis.collision import explanation, worst_collision
from mmaviz.analysis.findings import Finding, Remedy
from mmaviz.analysis.naming import place_name
from mmaviz.arrays import distinct
from mmaviz.isa.copies import AsyncCopy
from mmaviz.machine.banks import Access, count_wavefronts
from mmaviz.machine.multiply import arithmetic
from mmaviz.machine.trace import CopyStep, LayoutStep, MoveStep, MultiplyStep, Step, Trace
from mmaviz.words import count, listed, numbered
lazy from mmaviz.analysis.block import block_verdict
lazy from mmaviz.analysis.costs import async_copy_verdict


class Verdict(Struct, frozen=True):
    tone: Literal["good", "bad", "plain"]
    headline: str
    detail: str
    evidence: str = ""
    """How the facts behind it are known."""
    remedies: tuple[Remedy, ...] = ()


def with_finding(said: Verdict, finding: Finding, others: int = 0) -> Verdict:
    """A wrong element outranks a slow access, and a slow access outranks a note. Neither hides the other."""
    if finding.severity == "error":
        slow = f" Also {said.headline}" * (said.tone == "bad")
        more = f" {count(others, 'more error')} in this scene." * bool(others)
        detail = f"{finding.example} {finding.detail}".strip() + more
        return Verdict("bad", finding.headline + slow, detail, said.evidence, finding.remedies)
    if said.tone == "bad" or not finding.headline:
        return replace(said, detail=f"{said.detail} {finding.message}")
    tone: Literal["good", "plain"] = "good" if finding.kind == "harmless" else "plain"
    return Verdict(tone, finding.headline, f"{finding.detail} {said.headline}", said.evidence)


@singledispatch
def verdict(step: Step, trace: Trace) -> Verdict:
    summary = step.form.summary
    return Verdict(
        "plain", "No memory is touched.", f"{step.form.short_name} {summary}.", f"Layouts {step.form.layout_evidence}."
    )


@verdict.register
def _(step: MoveStep, trace: Trace) -> Verdict:
    said = range_verdict(step.access, dict(zip(step.variant_names, step.variants, strict=True)), trace.arch)
    if step.form.layout_evidence == "documented":
        return replace(said, evidence="Layouts documented; wavefront counts modelled on those of 16-bit matrices.")
    return said


@verdict.register
def _(step: CopyStep, trace: Trace) -> Verdict:
    if isinstance(step.form, AsyncCopy):
        return async_copy_verdict(step, step.form)
    moved = step.elements("d") >= 0 if "d" in step.registers else step.stored["d"].slots >= 0
    size = count(int(moved.sum()) * step.dtype("d").bits // 8, "byte")
    return Verdict(
        "plain",
        f"{size}, {place_name(step, 'a')} to {place_name(step, 'd')}.",
        step.facts,
        f"Layouts {step.form.layout_evidence}.",
    )


@verdict.register
def _(step: LayoutStep, trace: Trace) -> Verdict:
    return Verdict("plain", step.headline, step.facts)


@verdict.register
def _(step: MultiplyStep, trace: Trace) -> Verdict:
    form = step.mma
    if form.is_tiled:
        return block_verdict(step, trace)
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


def range_verdict(access: Access, variants: dict[str, Access], arch: int) -> Verdict:
    """Of the worst access over the range of the free names, and of this one where there are none."""
    if not variants:
        return access_verdict(access, arch)
    addresses = np.stack([each.addresses for each in variants.values()])
    counts = count_wavefronts(access.form, addresses, np.stack([each.active for each in variants.values()]))
    name, worst = list(variants.items())[int(counts.argmax())]
    names = listed([part.partition(" =")[0] for part in name.split(", ")])
    if counts.min() == counts.max():
        said = access_verdict(access if access.ideal else worst, arch)
        return replace(said, headline=f"For every {names}: {said.headline[0].lower()}{said.headline[1:]}")
    said = access_verdict(worst, arch)
    here = f" Over the range it takes {counts.min()} to {counts.max()}; in the picture, {access.wavefronts}."
    return replace(
        said, headline=f"At {name}: {said.headline[0].lower()}{said.headline[1:]}", detail=said.detail + here
    )


def wavefronts_headline(wavefronts: int, ideal: int) -> str:
    if wavefronts <= ideal:
        return f"No conflicts: {count(wavefronts, 'wavefront')}."
    return f"{wavefronts} wavefronts, {ideal} would do."


def access_verdict(access: Access, arch: int) -> Verdict:
    elsewhere = f" and modelled for sm_{arch}" * (arch != 90)
    evidence = f"Wavefront counts measured on sm_90{elsewhere}; their order within a phase is illustrative."
    headline = wavefronts_headline(access.wavefronts, access.ideal)
    if not (collision := worst_collision(access)):
        detail = (
            "Within each phase, no bank is asked for two different words." if access.ideal else "No lane is active."
        )
        if len(distinct(access.addresses[access.active])) < access.active.sum():
            detail += (
                " Of lanes with one address, one wins."
                if access.form.store
                else " Lanes with one address share a broadcast."
            )
        return Verdict("good", headline, detail, evidence)
    return Verdict("bad", headline, explanation(access, collision), evidence)
