"""Applies a finding's remedy to a scene, and tries it out before it is offered."""

from msgspec.structs import replace

from mmaviz.analysis.findings import Finding, Remedy
from mmaviz.errors import Error
from mmaviz.scene.build import Run, build
from mmaviz.scene.edits import with_declarations, with_formulas, with_step, with_tile
from mmaviz.scene.schema import Document, View


def with_remedy(document: Document, run: Run, remedy: Remedy) -> Document:
    keys = run.expanded.steps[remedy.step]
    if remedy.base is not None:
        return with_tile(document, keys.tile or "", base=remedy.base)
    if remedy.keys:
        document = with_step(document, run, remedy.step, **remedy.keys)
    if remedy.place and keys.row is not None:
        document = with_formulas(document, remedy.step, row=remedy.place[0], column=remedy.place[1])
    elif remedy.index:
        document = with_declarations(document, run, remedy.step)
        document = with_formulas(document, remedy.step, index=remedy.index, address=None, row=None, column=None)
    return document


def tried(run: Run, finding: Finding) -> Finding:
    """With only those remedies after which the chain runs and has fewer errors."""

    def errors(each: Run) -> int:
        return sum(found.severity == "error" for found in each.findings)

    def helps(remedy: Remedy) -> bool:
        try:
            after = build(with_remedy(replace(run.expanded, compare=None, view=View(), shots=()), run, remedy))
        except Error:
            return False
        return errors(after) < errors(run) and not any(
            (found.step, found.kind) == (finding.step, finding.kind) for found in after.findings
        )

    return replace(finding, remedies=tuple(filter(helps, finding.remedies)))
