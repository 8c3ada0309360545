"""What to say of an instruction that is neither a multiply nor a plain access of shared memory."""

from msgspec.structs import replace

from mmaviz.analysis.costs import sectors_verdict, wavefronts_verdict
from mmaviz.analysis.kernel.shared_tiles import accesses
from mmaviz.analysis.kernel.stage import Stage
from mmaviz.analysis.verdict import Verdict
from mmaviz.isa.form import Form
from mmaviz.isa.wmma import WmmaMove
from mmaviz.layout.fragment import WARP
from mmaviz.machine.banks import Access
from mmaviz.ptx.recording import Stretch


def lane_verdict(stage: Stage, form: Form, in_global: list[Stretch], in_shared: list[Stretch]) -> Verdict:
    """From the warp's own part of what the instruction touches."""
    meaning, is_wmma = f"It {form.summary}." * bool(form.summary), isinstance(stage.op.form, WmmaMove)
    far = [(own.addresses, own.raw.shape[1]) for own in in_global]
    sectors = sectors_verdict(far) if far and not is_wmma else None
    if stage.executed.counts is None or not in_shared:
        return replace(sectors, detail=meaning) if sectors else Verdict("plain", f"{form.short_name}.", meaning)
    parts = [Access(move, addresses[0], used[0]) for move, addresses, used in accesses(stage.op, in_shared[0])]
    wavefronts, ideal = stage.executed.counts[:, stage.threads.start // WARP].tolist()
    if is_wmma and parts:  # the picture may be of a fix
        wavefronts = sum(each.wavefronts for each in parts)
    said = wavefronts_verdict(wavefronts, ideal, parts, stage.op.kind == "copy")
    return replace(said, detail=f"{said.detail or meaning} {sectors.headline if sectors else ''}".strip())
