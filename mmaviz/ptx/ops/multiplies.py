"""`mma`, `wmma.mma` and `wgmma`: their operands become matrices, which `machine.multiply` multiplies."""

from functools import lru_cache

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.isa.descriptor import PIECE, REACH, Descriptor, operand_slots
from mmaviz.isa.mma import Mma
from mmaviz.isa.spelling import find
from mmaviz.isa.wgmma import Wgmma
from mmaviz.layout.fragment import WARP
from mmaviz.machine import formats
from mmaviz.machine.data import NOTHING
from mmaviz.machine.multiply import multiply
from mmaviz.machine.sparse import kept_columns
from mmaviz.ptx import transfers
from mmaviz.ptx.batch import Batch
from mmaviz.ptx.checks.accumulators import InFlight
from mmaviz.ptx.checks.clocks import Agent
from mmaviz.ptx.checks.races import Manner
from mmaviz.ptx.lanes import Lanes
from mmaviz.ptx.locate import locate
from mmaviz.ptx.operands import Operand, Register, Vector, items_of
from mmaviz.ptx.ops.base import Op, Site, Unmodelled, Wait, constant, reader
from mmaviz.ptx.ops.control import group_op
from mmaviz.ptx.ops.fragments import read_matrix, registers_of, write_matrix
from mmaviz.ptx.ops.together import agreed, gathers, in_full
from mmaviz.ptx.tags import matrix_product


def build(site: Site) -> Op:
    if site.words[0] == "wgmma" and site.has("fence", "commit_group", "wait_group"):
        return _ordering(site)
    form = find(site.opcode, site.arch)
    if not isinstance(form, Mma):
        raise Unmodelled
    given = _named_operands(site, form)
    named = {name: given[name] for name in immediate_names(form) if name in given}
    # The ids that select scale factors may be in registers.
    ids = {name: reader(each, 16) for name, each in named.items() if "_id_" in name and isinstance(each, Register)}
    immediates = form.settle({name: constant(each) for name, each in named.items() if name not in ids})
    held = {role: registers_of(form, role, given[role]) for role in form.operands_with(immediates) if role in given}
    described = {role: reader(given[name], 64) for role in "ab" if (name := f"{role}_descriptor") in given}
    keeps_c = reader(given["scale_d"], 1) if "scale_d" in given else None

    def run(batch: Batch, lanes: Lanes) -> None:
        if not ids:
            return execute(batch, lanes, immediates)
        table = np.stack([agreed(batch, lanes, WARP, read(batch, lanes), name) for name, read in ids.items()], axis=1)
        for row in np.unique(table, axis=0):
            alike = lanes.only((table == row).all(axis=1).repeat(WARP))
            execute(batch, alike, form.settle(immediates | dict(zip(ids, row.tolist(), strict=True))))
        return None

    def execute(batch: Batch, lanes: Lanes, immediates: dict[str, int]) -> None:
        operands = form.operands_with(immediates)
        read = {role: read_matrix(batch, lanes, held[role], operands[role]) for role in held if role != "d"}
        for role, descriptors in described.items():
            values = agreed(batch, lanes, form.threads, descriptors(batch, lanes), f"{role.upper()}'s descriptor")
            read[role] = _described(batch, lanes, form, role, values, bool(immediates.get(f"transpose_{role}")))
        if keeps_c and not (kept := agreed(batch, lanes, form.threads, keeps_c(batch, lanes), "scale-d")).all():
            kept = kept[:, None, None, None]
            read["c"] = read["c"][0] * kept, np.where(kept, read["c"][1], NOTHING)
        patterns = {role: each[0] for role, each in read.items()}
        result = multiply(form, site.arch, patterns, immediates)
        a, b, c = (read[role][1] for role in "abc")
        if form.sparse:
            a, packed = np.full((*a.shape[:-1], form.k), NOTHING, np.int32), a
            np.put_along_axis(a, kept_columns(form, patterns["metadata"]), packed, axis=-1)
        write_matrix(batch, lanes, held["d"], operands["d"], result, matrix_product(a, b, c))
        if described and batch.launch.checks:
            batch.unit(InFlight).issue(lanes, site.instruction.results)

    checked, roles = in_full(form.short_name, form.threads, run), {name: items_of(each) for name, each in given.items()}
    return Op(checked, "multiply", gathers(form.threads), Wait.WARP, form=form, roles=roles)


def _ordering(site: Site) -> Op:
    if site.arch != 90:
        raise Error(f"sm_{site.arch} does not have {site.opcode}: it runs on sm_90.")
    group = _fence if site.has("fence") else group_op(site, Agent.WGMMA)

    def run(batch: Batch, lanes: Lanes) -> None:
        group(batch, lanes)
        if site.has("wait_group"):
            batch.unit(InFlight).settle()

    return Op(in_full(".".join(site.words[:2]), WARP, run), "barrier", gathers(WARP), Wait.WARP)


def _fence(batch: Batch, lanes: Lanes) -> None:
    batch.unit(InFlight).has_fenced[lanes.warps] = True


def immediate_names(form: Mma) -> list[str]:
    """wgmma's scale-d is a predicate."""
    return [name for name in form.immediates if name != "scale_d"]


def _named_operands(site: Site, form: Mma) -> dict[str, Operand]:
    given, sparse = site.instruction.operands, ["metadata", "selector"] * bool(form.sparse)
    if isinstance(form, Wgmma):
        in_registers = len(given) > 1 and isinstance(given[1], Vector)
        last = [name for name in immediate_names(form) if name != "selector"]
        names = ["d", "a" if in_registers else "a_descriptor", "b_descriptor", *sparse, "scale_d"]
        names += [name for name in last if name != "transpose_a" or not in_registers]
        named = dict(zip(names, site.operands(len(names)), strict=True))
        return named | {"c": named["d"]}
    names = [*"dabc", *sparse, *["sfa", "id_a", "sfb", "id_b"] * bool(form.scale)]
    named = dict(zip(names, site.operands(len(names)), strict=True))
    for role in "ab" * bool(form.scale):
        pair = items_of(named.pop(f"id_{role}"))
        if len(pair) != 2:
            raise Error(f"The scale factors of {role} need a {{byte id, thread id}} pair.")
        named[f"byte_id_{role}"], named[f"thread_id_{role}"] = pair
    return named


@lru_cache(maxsize=256)
def described_places(form: Mma, role: str, descriptor: int, mn_major: bool) -> tuple[Array, Array]:
    """The operand's slots [row, column], and the addresses of the 16-byte pieces that they lie in."""
    slots = operand_slots(form, role, Descriptor.decode(descriptor), mn_major, REACH)
    return slots, np.flatnonzero(np.bincount(slots.ravel() * getattr(form, role).bits // 8 // PIECE)) * PIECE


def _described(batch: Batch, lanes: Lanes, form: Mma, role: str, values: Array, mn_major: bool) -> tuple[Array, Array]:
    """Patterns and tags [group, 1, row, column]."""
    places = [described_places(form, role, value, mn_major) for value in values.tolist()]
    memory, bits, leaders = batch.memory, getattr(form, role).bits, lanes.threads[:: form.threads]
    threads = leaders.repeat([len(pieces) for _, pieces in places])
    found = locate(batch, "shared", threads, np.concatenate([pieces for _, pieces in places]), PIECE, False)
    transfers.note_read(batch, found, Manner(Agent.WGMMA))
    starts = memory.shared(0).start + leaders // lanes.block_threads * memory.shared_stride
    slots = np.stack([slots for slots, _ in places])[:, None]
    in_bytes = (slots * bits >> 3) + starts[:, None, None, None]
    if bits < 8:
        patterns = (memory.raw.take(in_bytes, mode="clip") >> slots * bits % 8 & (1 << bits) - 1).astype(np.uint8)
    else:
        patterns = memory.raw.view(formats.unsigned(bits)).take(in_bytes // (bits // 8), mode="clip")
    tags = memory.tags.take(in_bytes, mode="clip")
    transfers.blamed(batch, tags)
    return patterns, tags
