"""What to say at a moment of a kernel."""

from typing import Literal

from msgspec.structs import replace

from mmaviz.analysis.fixes import WRITER_TOO, describe_mode
from mmaviz.analysis.kernel.moments import Moment
from mmaviz.analysis.verdict import Verdict
from mmaviz.words import count

_HEADLINES = {
    "layout": "Wrong layout",
    "race": "Race",
    "bounds": "Out of bounds",
    "alignment": "Misaligned",
    "uninitialized": "Uninitialized",
    "divergence": "Divergence",
    "deadlock": "Deadlock",
    "type": "Wrong type",
    "printf": "Not printed",
}
_EVIDENCE = {
    "layout": "Checked by the elements' identities, not by their values.",
    "race": "Decided by happens-before, whatever order the warps ran in.",
}


def moment_verdict(moment: Moment) -> Verdict:
    said, outcome = moment.said, moment.run.outcome
    if fix := moment.fix:
        left = "No conflict is left" if fix.wavefronts == fix.ideal else f"{fix.ideal:,} would be the ideal"
        mode = f"; {describe_mode(fix.mode)}" * bool(fix.mode)
        detail = f"{fix.title}. Summed over the block's loads and stores of {fix.tile.name}. {left}{mode}."
        headline = f"{count(fix.before, 'wavefront')} before, {fix.wavefronts:,} after."
        return Verdict("good", headline, detail, f"{WRITER_TOO} {said.evidence}")
    if moment.findings:
        first, others = moment.findings[0], len(outcome.findings) - 1
        headline, _, rest = (
            first.message.partition(": ") if first.kind == "layout" else (_HEADLINES[first.kind], "", first.message)
        )
        starts_with_name = "[" in rest.partition(" ")[0]
        detail = (
            rest if starts_with_name else rest[0].upper() + rest[1:]
        ) + f" {count(others, 'more finding')} in this kernel." * bool(others)
        tone: Literal["bad", "plain"] = "bad" if first.severity == "error" else "plain"
        return Verdict(
            tone, f"{headline}{' (a warning)' * (first.severity == 'warning')}.", detail, _EVIDENCE.get(first.kind, "")
        )
    if errors := [each for each in outcome.findings if each.severity == "error"]:
        pointer = f"There is an error at {errors[0].place}: {_HEADLINES[errors[0].kind].lower()}."
        return replace(said, tone="bad" if said.tone == "bad" else "plain", detail=f"{said.detail} {pointer}")
    return said
