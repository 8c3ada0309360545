"""Holds a kernel's load from shared memory against the addresses that its operand needs."""

import numpy as np
from msgspec.structs import replace

from mmaviz.analysis.causes import Cause, addressing
from mmaviz.analysis.kernel.blame import Fault
from mmaviz.analysis.kernel.moments import moment
from mmaviz.analysis.kernel.origins import Origin, origin
from mmaviz.analysis.links import positions
from mmaviz.arrays import Array
from mmaviz.isa.mma import Mma
from mmaviz.layout.formula import affine_formula
from mmaviz.layout.fragment import WARP
from mmaviz.machine.banks import Access
from mmaviz.machine.data import NOTHING
from mmaviz.machine.trace import MoveStep
from mmaviz.notation.c_index import evaluate
from mmaviz.ptx.tags import is_element


def load_cause(fault: Fault, source: Origin, tags: Array) -> tuple[Cause | None, bool]:
    """What the chain check makes of the load; and whether mending the load, not the store, is the likelier cure."""
    move = moment(fault.run, source.step, source.thread // WARP).trace.steps[0]
    if not isinstance(move, MoveStep) or not isinstance(fault.form, Mma):
        return None, True
    operand, tile = fault.form.operands[fault.role], move.tile
    if operand.dtype.bits != tile.dtype.bits or operand.per_register != move.held.per_register:
        return None, True
    memory = tags[tile.base : tile.base + tile.size : tile.dtype.bits // 8]
    slots = _slots(fault, source, move, fault.in_registers(positions(memory, fault.needs)))
    cause = addressing(0, move, slots, tile.layout)
    if cause and cause.kind in ("block-order", "addresses") and cause.remedies:
        cause = _in_elements(fault, cause, memory)
    if cause is None or cause.kind not in ("swizzle", "addresses") or move.access.conflicts:
        return cause, cause is not None or slots.max() < 0
    # A load with no conflicts, whose correction would have some, was meant as it is.
    return cause, _corrected(move, slots).wavefronts <= move.access.wavefronts


def _slots(fault: Fault, source: Origin, move: MoveStep, offsets: Array) -> Array:
    """From the offsets [thread, slot] that the operand needs, those [lane, slot] that the load should bring."""
    run, at = fault.run, fault.multiply
    registers, lanes = run.op(at.step).roles[fault.role], offsets[source.thread // WARP * WARP - at.thread :][:WARP]
    slots = np.full((WARP, len(move.held.names), move.held.per_register), NOTHING)
    for register, wanted in zip(registers, np.split(lanes, len(registers), axis=1), strict=True):
        if (own := origin(run, at.step, register, source.thread, 0)) and own.step == source.step:
            slots[:, own.register] = wanted
    return slots.reshape(WARP, -1)


def _corrected(move: MoveStep, slots: Array) -> Access:
    access, bound = move.access, (slots >= 0) & (move.slot_suppliers >= 0)
    starts, addresses = slots[bound] * move.tile.dtype.bits // 8 + move.tile.base, access.addresses.copy()
    addresses[move.slot_suppliers[bound]] = starts - starts % access.form.width
    return Access(access.form, addresses, access.active)


def _in_elements(fault: Fault, cause: Cause, memory: Array) -> Cause:
    """A swizzled index is easier to mend by the element that each lane must point at."""
    if "^" not in (index := cause.remedies[0].index or ""):
        return cause
    elements = memory[evaluate(index, {"lane": np.arange(WARP)}).clip(0, len(memory) - 1)]
    if not is_element(elements).all():
        return cause
    row, column = (
        affine_formula(each, ["lane"]) for each in fault.run.launch.arguments.matrices.coordinates(elements)[1:]
    )
    advice = (
        f"For this warp and turn, each lane must point at {fault.name}[{row}, {column}], through the tile's swizzle"
    )
    return replace(cause, advice=advice) if row and column else cause
