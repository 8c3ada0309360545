"""`wmma.load` and `wmma.store`, as the accesses that the compiler makes of them."""

from functools import cache, lru_cache

import numpy as np

from mmaviz.arrays import Array
from mmaviz.isa.moves import MatrixMove, SharedMove
from mmaviz.isa.spelling import find
from mmaviz.isa.targets import since
from mmaviz.isa.wmma import WmmaMove
from mmaviz.layout.fragment import WARP
from mmaviz.machine.wmma import ALIGNMENT, matrix_slots
from mmaviz.ptx import transfers
from mmaviz.ptx.addresses import SHARED
from mmaviz.ptx.batch import Batch
from mmaviz.ptx.findings import Severity, Stopped
from mmaviz.ptx.lanes import Lanes
from mmaviz.ptx.locate import Located, locate
from mmaviz.ptx.operands import Constant
from mmaviz.ptx.ops.base import Op, Site, Unmodelled, Wait, address_reader, reader
from mmaviz.ptx.ops.fragments import registers_of
from mmaviz.ptx.ops.loads import count_global, count_shared, lane_move
from mmaviz.ptx.ops.together import agreed, gathers, in_full
from mmaviz.ptx.tags import parts


def build(site: Site) -> Op:
    form = find(site.opcode, site.arch)
    if not isinstance(form, WmmaMove):
        raise Unmodelled
    *pair, stride = site.operands(2, 3)
    address, held = pair[:: 1 if form.store else -1]
    data, (addresses, space) = registers_of(form, form.role, held), address_reader(address, site.space)
    strides = reader(Constant(form.line) if stride is None else stride, 32)
    size = max(1, form.dtype.bits // 8)

    def run(batch: Batch, lanes: Lanes) -> None:
        starts = agreed(batch, lanes, WARP, addresses(batch, lanes), "the matrix's address").astype(np.int64)
        pitches = agreed(batch, lanes, WARP, strides(batch, lanes), "the stride")
        places = np.stack([held_bytes(form, pitch) for pitch in pitches.tolist()]) + starts[:, None, None]
        found = locate(batch, space, lanes.threads.repeat(places.shape[-1]), places.ravel(), size, form.store)
        _check_alignment(batch, lanes, form, starts, pitches, space == "shared")
        _count(batch, lanes, form, found, space == "shared")
        if form.store:
            tags = parts(data.tags(batch, lanes), data.width, lanes.count)
            transfers.store(batch, found, data.values(batch, lanes).reshape(-1, size), tags.reshape(-1, size))
        else:
            raw, loaded = transfers.fetch(batch, found)
            data.write(batch, lanes, raw.reshape(lanes.count, -1), loaded)

    checked, kind = in_full(form.short_name, WARP, run), "store" if form.store else "load"
    return Op(checked, kind, gathers(WARP), Wait.WARP, form=form, roles={form.role: data.items})


@lru_cache(maxsize=256)
def held_bytes(form: WmmaMove, stride: int) -> Array:
    """[lane, element or, if they are smaller, byte]: its distance from the matrix's address."""
    packed = form.operands[form.role].fragment.scatter(matrix_slots(form, 0, form.line)[None])
    lines, within = np.divmod(packed, form.line)
    return np.asarray((lines * stride + within)[:, :: max(1, 8 // form.dtype.bits)] * form.dtype.bits // 8)


def _check_alignment(
    batch: Batch, lanes: Lanes, form: WmmaMove, starts: Array, pitches: Array, is_shared: bool
) -> None:
    """A GPU faults only where the accesses that the compiler makes are misaligned. PTX and CUDA ask for more."""
    operand, bits = form.operands[form.role], form.dtype.bits
    line, pitch_bits = form.line * bits // 8, pitches.astype(np.int64) * bits
    needed = max(move.width for move, _ in machine_accesses(form, is_shared))
    of_address, of_stride = min(line, operand.registers * operand.register_bits // 8), min(line, ALIGNMENT)

    def report(wrong: Array, severity: Severity, outcome: str) -> bool:
        def message(first: int) -> str:
            warp = np.flatnonzero(wrong)[first]
            if starts[warp] % (unit := max(needed, of_address)):
                rule = f"The address of {form.short_name} must be a multiple of {unit} bytes"
                return f"{rule}, but it is {starts[warp] % unit} past one. {outcome}"
            rule = f"at least {form.line} elements and a multiple of {8 * max(needed, of_stride) // bits}"
            return f"The stride of {form.short_name} must be {rule}, not {pitches[warp]:,}. {outcome}"

        if wrong.any():
            batch.report("alignment", lanes.threads[::WARP][wrong], message, severity)
        return bool(wrong.any())

    if report((starts % needed | pitch_bits % (8 * needed)) != 0, "error", "A GPU faults."):
        raise Stopped
    is_undefined = (starts % of_address | pitch_bits % (8 * of_stride) != 0) | (pitches < form.line)
    report(is_undefined, "warning", "An H200 runs it, but the result is undefined.")


def _count(batch: Batch, lanes: Lanes, form: WmmaMove, found: Located, is_shared: bool) -> None:
    offsets = found.offsets.reshape(len(lanes.warps), WARP, -1)
    valid = {
        region: None if rows is None else np.asarray(rows.reshape(lanes.count, -1).all(axis=1))
        for region, rows in found.regions.items()
    }
    for move, firsts in machine_accesses(form, is_shared):
        chosen = offsets.reshape(len(offsets), -1)[:, firsts]
        if SHARED in valid:
            count_shared(batch, lanes, move, chosen, lanes.active & (np.arange(WARP) < move.suppliers))
        count_global(batch, lanes, Located(lanes.threads, chosen.ravel(), move.width, valid))


@cache
def machine_accesses(form: WmmaMove, is_shared: bool) -> list[tuple[SharedMove, Array]]:
    """Each with the place in `held_bytes` that gives each lane's address.

    A register of A or B that ldmatrix can fill is loaded so. Otherwise a lane moves its neighbouring bytes together.
    """
    places, size = held_bytes(form, 256), max(1, form.dtype.bits // 8)
    distinct = len(set(places[0].tolist()))
    run = next(
        n for n in (4, 2, 1) if n <= distinct and (np.diff(places[:, :distinct].reshape(WARP, -1, n)) == size).all()
    )
    if is_shared and form.matrix in "ab" and (size == 2 or run * size == 4):
        firsts = np.flatnonzero(places.ravel() % 16 == 0)
        _, once = np.unique(places.ravel()[firsts], return_index=True)
        rows = firsts[once]
        rows = rows[np.argsort(rows % places.shape[1] * size // 4, kind="stable")].reshape(-1, 8)
        move = MatrixMove(store=False, matrices=1, trans=False, targets=since(75))
        return [(move, np.tile(each, 4)) for each in rows]
    plain = lane_move(form.store, f"b{8 * size * run}", 1)
    return [(plain, np.arange(WARP) * places.shape[1] + first) for first in range(0, distinct, run)]
