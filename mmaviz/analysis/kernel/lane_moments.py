"""The step and the verdict for an instruction that is neither a multiply nor a plain access of shared memory."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from mmaviz.analysis.fixes import Fix
from mmaviz.analysis.kernel.arrivals import ArrivalStep, arrivals, is_stuck, refused
from mmaviz.analysis.kernel.lane_verdicts import lane_verdict
from mmaviz.analysis.kernel.names import PLAIN_TYPES
from mmaviz.analysis.kernel.plain_registers import plain_registers
from mmaviz.analysis.kernel.stage import Stage, register_name
from mmaviz.analysis.kernel.wording import meaning
from mmaviz.analysis.verdict import Verdict
from mmaviz.arrays import Array, distinct
from mmaviz.isa.form import Unlisted
from mmaviz.isa.moves import MatrixMove
from mmaviz.isa.wmma import WmmaMove
from mmaviz.layout.fragment import WARP
from mmaviz.machine import formats
from mmaviz.machine.banks import Access
from mmaviz.machine.data import NOTHING
from mmaviz.machine.trace import Excerpt, LaneStep, Registers, Stored, Tile
from mmaviz.ptx.addresses import FIRST_ARRAY
from mmaviz.ptx.costs import SECTOR
from mmaviz.ptx.ops.loads import lane_move
from mmaviz.ptx.recording import Stretch
from mmaviz.words import numbered

_MOST_ROWS, _MOST_COLUMNS, _FEW_LINES = 64, 256, 24


def lane_step(stage: Stage, fix: Fix | None) -> Verdict:
    form = Unlisted(
        text=stage.instruction.opcode, meaning=meaning(stage.instruction.opcode), targets=frozenset({stage.trace.arch})
    )
    by_lane = stage.op.kind != "copy" or "bulk" not in form.name
    if in_shared := stage.in_shared:
        stage.show_shared([tile for tile, _ in in_shared])
    if fix:
        own = in_shared[0][1]
        addresses = fix.addresses(Access(lane_move(False, "b8", 1), own.addresses, np.array(True)))
        in_shared = [(stage.relocate(fix), own._replace(addresses=addresses))]
    stored = {_role(own): _stored(stage, tile, own, by_lane) for tile, own in in_shared}
    far = [own for _, own in stage.stretches if own.region >= FIRST_ARRAY]
    excerpts = {_role(own): _excerpt(stage, own, by_lane) for own in far}
    registers = _registers(stage, in_shared, stored or excerpts)
    step = LaneStep(form=form, registers=registers, stored=stored, excerpts=excerpts, summary=_summary(stage))
    is_faulty = is_stuck(stage.run, stage.index) or refused(stage.run, stage.index).any()
    if is_faulty or not (stored or excerpts or (registers and stage.op.kind != "barrier")):
        kept = registers if ".red" in form.name and not is_faulty else {}
        met = arrivals(stage.run, stage.index, stage.warp)
        step = ArrivalStep(
            form=form, registers=kept, stored=stored, excerpts=excerpts, summary=step.summary, arrivals=met
        )
    stage.trace.steps.append(step)
    return lane_verdict(stage, form, far if by_lane else [], [own for _, own in in_shared])


def _registers(
    stage: Stage, in_shared: list[tuple[Tile, Stretch]], places: Mapping[str, Stored | Excerpt]
) -> dict[str, Registers]:
    is_own = len(stage.stretches) == 1 and not isinstance(stage.op.form, MatrixMove)  # which deals rows among lanes
    if places and is_own and (stage.op.roles.get("a") or stage.op.roles.get("d")):
        own = (in_shared or stage.stretches)[0][1]
        return {"a" if own.writes else "d": _moved_registers(stage, own, places[_role(own)])}
    return {} if places and stage.op.kind == "copy" else plain_registers(stage)


def _summary(stage: Stage) -> str:
    who = "The warp" if stage.active.all() else numbered("lane", np.flatnonzero(stage.active)).capitalize()
    text = " ".join(stage.run.program.lines[stage.instruction.line - 1].split("//")[0].split())[:200]
    text = stage.instruction.opcode if text.count(";") > 1 else text.removesuffix(";")
    summary = f"{who} {'execute' if who.startswith('Lanes') else 'executes'} {text}."
    lanes = np.flatnonzero(refused(stage.run, stage.index)[stage.threads])
    return summary + f" Left out, for a bad address: {numbered('lane', lanes)}." * bool(len(lanes))


def _role(own: Stretch) -> str:
    return "d" if own.writes else "a"


def _slots(own: Stretch, size: int) -> Array:
    """[row, element]."""
    return np.asarray((own.addresses[:, None] + np.arange(0, own.raw.shape[1], size)) // size)


def _stored(stage: Stage, tile: Tile, own: Stretch, by_lane: bool) -> Stored:
    slots = _slots(own, tile.dtype.bits // 8)
    if not by_lane:
        slots = slots.ravel()
        slots = slots.reshape(-1, tile.layout.shape[1]) if not len(slots) % tile.layout.shape[1] else slots[None]
    found = stage.machine.fetch("shared", slots, tile.dtype, tile)
    return replace(found, lanes=np.broadcast_to(own.threads[:, None] % WARP, slots.shape)) if by_lane else found


def _excerpt(stage: Stage, own: Stretch, by_lane: bool) -> Excerpt:
    outputs = stage.run.outputs
    matrix = stage.run.launch.arguments.matrices.all[own.region - FIRST_ARRAY]
    size, (height, width) = matrix.dtype.bits // 8, matrix.shape
    slots = _slots(own, size)
    inside = slots < matrix.patterns.size
    rows, columns = np.divmod(slots[inside], width)
    shown = _near(rows, height, 1, _MOST_ROWS), _near(columns, width, max(1, 2 * SECTOR // size), _MOST_COLUMNS)
    places = shown[0][:, None] * width + shown[1]
    named = outputs.written.get(own.region, matrix) if own.writes else matrix
    patterns, elements, lanes = named.patterns.ravel()[places], named.first + places, np.full(places.shape, NOTHING)
    at = [
        np.searchsorted(each, wanted).clip(max=len(each) - 1)
        for each, wanted in zip(shown, (rows, columns), strict=True)
    ]
    visible = places[at[0], at[1]] == slots[inside]
    cells = at[0][visible][::-1], at[1][visible][::-1]
    lanes[cells] = np.broadcast_to(own.threads[:, None] % WARP, slots.shape)[inside][visible][::-1] if by_lane else WARP
    if own.raw.shape[1] >= size:
        patterns[cells] = formats.unpack(own.raw, 8 * size)[inside][visible][::-1]
        identities = outputs.identities(own.tags[:, ::size])[inside][visible][::-1]
        elements[cells] = np.where(identities >= 0, identities, elements[cells])
    note = f"{height}×{width} {matrix.dtype}{', in part' * (places.size < matrix.patterns.size)}"
    return Excerpt(matrix.name, note, matrix.dtype, shown, patterns, elements, lanes)


def _near(touched: Array, size: int, unit: int, most: int) -> Array:
    """All lines where they are few, else whole units around those that are touched."""
    if size <= _FEW_LINES:
        return np.arange(size)
    lines = (distinct(touched // unit)[:, None] * unit + np.arange(unit)).ravel()
    if len(lines) > most:
        return distinct(touched)[:most]
    if unit == 1 and len(lines) < 8:
        lines = distinct(lines[:, None] // 8 * 8 + np.arange(8))
    return np.asarray(lines[lines < size])


def _moved_registers(stage: Stage, own: Stretch, place: Stored | Excerpt) -> Registers:
    """With the identities that the same bytes have in memory."""
    form, operands = stage.op.form, stage.op.roles["a" if own.writes else "d"]
    dtype = form.dtype if isinstance(form, WmmaMove) and form.dtype.bits >= 8 else place.dtype
    width = own.raw.size // len(distinct(own.threads))
    raw, tags = stage.bytes_of(operands, max(1, width // len(operands)), not own.writes)
    size = min(dtype.bits // 8, raw.shape[1] // len(operands))
    # A store's lanes hold their elements even where the address is refused.
    ids = np.where(stage.active[:, None] & own.writes, stage.run.outputs.identities(tags[:, ::size]), NOTHING)
    found = stage.run.outputs.identities(own.tags.reshape(-1, width)[:, ::size])
    slots = ((own.addresses[:, None] + np.arange(own.raw.shape[1])).reshape(-1, width)[:, ::size]) // (
        place.dtype.bits // 8
    )
    if isinstance(place, Stored):
        there = stage.machine.memories["shared"].elements(place.dtype.bits)[slots]
    else:
        matrix = stage.run.launch.arguments.matrices.all[own.region - FIRST_ARRAY]
        there = slots + (stage.run.outputs.written[own.region] if own.writes else matrix).first
    if found.shape[1] == ids.shape[1]:
        ids[distinct(own.threads)] = np.where(found >= 0, found, there)
    dtype = dtype if dtype.bits == 8 * size else PLAIN_TYPES[size]
    return Registers(tuple(map(register_name, operands)), stage.data(raw, ids), dtype)
